//! What stands between the program and Prometheus in these tests, and hears each request.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::os::unix::net::UnixListener;
use std::path::Path;
use std::sync::mpsc::{self, Receiver};

/// An HTTP server on loopback. Its thread lasts as long as the run.
pub struct Front {
    pub url: String,
    /// The head of each request, in lower case.
    pub heard: Receiver<String>,
}

impl Front {
    /// `serve` gets each connection, and the head of its first request.
    fn start(serve: impl Fn(TcpStream, String) + Send + 'static) -> Self {
        let socket = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).expect("a loopback port");
        let url = format!("http://{}", socket.local_addr().expect("a bound address"));
        let (tell, heard) = mpsc::channel();
        std::thread::spawn(move || {
            for client in socket.incoming().flatten() {
                let head = head(&client);
                let _ = tell.send(head.to_lowercase());
                serve(client, head);
            }
        });
        Self { url, heard }
    }

    pub fn of(connect: impl Fn() -> TcpStream + Send + 'static) -> Self {
        Self::start(move |client, head| pass_on(&head, connect(), client))
    }

    /// `status` may be followed by header lines. A `{path}` in it is the request's.
    pub fn answering(status: String) -> Self {
        Self::start(move |mut client, head| {
            let status = status.replace("{path}", head.split(' ').nth(1).unwrap_or_default());
            let _ = write!(client, "HTTP/1.1 {status}\r\nContent-Length: 0\r\nConnection: close\r\n\r\n");
        })
    }

    /// Never answers, and never hangs up.
    pub fn silent() -> Self {
        Self::start(|client, _| std::mem::forget(client))
    }
}

/// The API server's way into a pod network, as Konnectivity is. Every address leads to `connect`.
pub fn tunnel(socket: &Path, connect: impl Fn() -> TcpStream + Send + 'static) -> Receiver<String> {
    let socket = UnixListener::bind(socket).expect("a socket");
    let (tell, heard) = mpsc::channel();
    std::thread::spawn(move || {
        for mut client in socket.incoming().flatten() {
            head(&client);
            let _ = client.write_all(b"HTTP/1.1 200 OK\r\n\r\n");
            let (tell, server) = (tell.clone(), connect());
            // The server may open a connection before it has a request for it.
            std::thread::spawn(move || {
                let head = head(&client);
                let _ = tell.send(head.to_lowercase());
                pass_on(&head, server, client);
            });
        }
    });
    heard
}

/// These requests have no body, so nothing is read past the head.
fn head(client: impl Read) -> String {
    let lines = BufReader::new(client).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    lines.map(|line| line + "\r\n").collect()
}

/// One request for each connection, so that none goes unheard.
fn pass_on(head: &str, mut server: TcpStream, mut client: impl Write) {
    let _ = write!(server, "{head}Connection: close\r\n\r\n").and_then(|()| std::io::copy(&mut server, &mut client));
}

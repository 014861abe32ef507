//! Loopback HTTP servers for stand-ins. Each connection gets one answer, and is then closed.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::sync::Arc;

use serde_json::Value;

use super::listener::Listener;

pub struct Request {
    /// The path and the query.
    pub target: String,
    /// The request line, and then the headers.
    pub head: Vec<String>,
    pub body: Vec<u8>,
}

/// A whole HTTP reply. Each of `headers` is a line such as `Location: /`.
pub fn reply(status: &str, headers: &[&str], body: &str) -> String {
    let headers: String = headers.iter().map(|header| format!("{header}\r\n")).collect();
    format!("HTTP/1.1 {status}\r\n{headers}Content-Length: {}\r\nConnection: close\r\n\r\n{body}", body.len())
}

pub fn json_reply(body: &Value) -> String {
    reply("200 OK", &["Content-Type: application/json"], &body.to_string())
}

/// A client that goes away in mid-answer is its own affair, so errors are dropped.
pub fn serve(answer: impl Fn(Request) -> String + Send + Sync + 'static) -> Listener {
    Listener::start(move |mut stream| drop(exchange(&mut stream, &answer)))
}

pub fn serve_tls(
    tls: Arc<rustls::ServerConfig>,
    answer: impl Fn(Request) -> String + Send + Sync + 'static,
) -> Listener {
    Listener::start(move |stream| {
        let connection = rustls::ServerConnection::new(tls.clone()).expect("a usable TLS configuration");
        let mut stream = rustls::StreamOwned::new(connection, stream);
        if exchange(&mut stream, &answer).is_ok() {
            stream.conn.send_close_notify();
            let _ = stream.flush();
        }
    })
}

fn exchange(stream: &mut (impl Read + Write), answer: impl Fn(Request) -> String) -> io::Result<()> {
    let mut reader = BufReader::new(&mut *stream);
    let head: Vec<String> = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let target = head.first().and_then(|line| line.split(' ').nth(1)).ok_or(io::ErrorKind::UnexpectedEof)?.to_owned();
    let length = head.iter().find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut body)?;
    stream.write_all(answer(Request { target, head, body }).as_bytes())
}

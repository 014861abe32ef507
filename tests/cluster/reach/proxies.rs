//! Proxies on loopback. Each leads to one port, whatever it is asked for.

use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpStream};
use std::sync::Arc;
use std::time::Duration;

use base64::{Engine, engine::general_purpose::STANDARD};
use rustls::{ServerConfig, ServerConnection, StreamOwned};

use crate::lab::Listener;

/// With `login`, as `user:password`, it serves nobody else.
pub fn http(port: u16, login: Option<&'static str>) -> Listener {
    Listener::start(move |mut client| {
        if accept_connect(&mut client, login).is_ok() {
            let _ = splice(&client, port);
        }
    })
}

pub fn https(port: u16, tls: Arc<ServerConfig>) -> Listener {
    Listener::start(move |socket| {
        let mut client = StreamOwned::new(ServerConnection::new(tls.clone()).expect("a TLS server"), socket);
        let _ = accept_connect(&mut client, None).and_then(|()| take_turns(client, port));
    })
}

pub fn socks(port: u16, login: Option<&'static str>) -> Listener {
    Listener::start(move |mut client| {
        if accept_socks(&mut client, login).is_ok() {
            let _ = splice(&client, port);
        }
    })
}

/// Copies both ways until either end closes.
pub fn splice(client: &TcpStream, port: u16) -> io::Result<()> {
    let server = TcpStream::connect((Ipv4Addr::LOCALHOST, port))?;
    server.set_nodelay(true)?;
    let copy = |mut from: &TcpStream, mut to: &TcpStream| {
        let _ = io::copy(&mut from, &mut to);
        let _ = to.shutdown(Shutdown::Both);
    };
    std::thread::scope(|threads| {
        threads.spawn(|| copy(&server, client));
        copy(client, &server);
    });
    Ok(())
}

/// A TLS stream cannot be split between two threads, so one serves each direction in turn.
fn take_turns(mut client: StreamOwned<ServerConnection, TcpStream>, port: u16) -> io::Result<()> {
    fn turn(from: &mut impl Read, to: &mut impl Write) -> io::Result<()> {
        let mut buffer = [0; 16 * 1024];
        match from.read(&mut buffer) {
            Ok(0) => Err(io::ErrorKind::UnexpectedEof.into()),
            Ok(length) => to.write_all(&buffer[..length]),
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => Ok(()),
            Err(error) => Err(error),
        }
    }
    let mut server = TcpStream::connect((Ipv4Addr::LOCALHOST, port))?;
    for socket in [&server, &client.sock] {
        socket.set_read_timeout(Some(Duration::from_millis(2)))?;
    }
    loop {
        turn(&mut client, &mut server)?;
        turn(&mut server, &mut client)?;
    }
}

/// Reads no further than the blank line.
fn read_head(client: &mut impl Read) -> io::Result<String> {
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") {
        head.extend(take(client, 1)?);
    }
    Ok(String::from_utf8_lossy(&head).into_owned())
}

fn accept_connect(client: &mut (impl Read + Write), login: Option<&str>) -> io::Result<()> {
    let head = read_head(client)?;
    let known = login.is_none_or(|login| head.contains(&format!("Basic {}\r\n", STANDARD.encode(login))));
    if !(head.starts_with("CONNECT ") && known) {
        client.write_all(b"HTTP/1.1 407 Proxy Authentication Required\r\n\r\n")?;
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    client.write_all(b"HTTP/1.1 200 OK\r\n\r\n")
}

/// RFC 1928, with the passwords of RFC 1929.
fn accept_socks(client: &mut TcpStream, login: Option<&str>) -> io::Result<()> {
    take(client, 1)?;
    counted(client)?;
    client.write_all(&[5, if login.is_some() { 2 } else { 0 }])?;
    if let Some(login) = login {
        take(client, 1)?;
        if [counted(client)?, counted(client)?].join(&b':') != login.as_bytes() {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        client.write_all(&[1, 0])?;
    }
    match take(client, 4)?[3] {
        1 => take(client, 4)?,
        4 => take(client, 16)?,
        _ => counted(client)?,
    };
    take(client, 2)?;
    client.write_all(&[5, 0, 0, 1, 127, 0, 0, 1, 0, 0])
}

fn take(client: &mut impl Read, length: usize) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; length];
    client.read_exact(&mut bytes).map(|()| bytes)
}

/// A field that starts with its length.
fn counted(client: &mut impl Read) -> io::Result<Vec<u8>> {
    let length = take(client, 1)?[0];
    take(client, length.into())
}

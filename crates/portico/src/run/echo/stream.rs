//! The echo backend of TCP, TLS and UDP routes. It repeats each line or datagram after the Service's name.

use std::io;
use std::sync::{Arc, LazyLock};

use portico_api::Name;
use rustls::ServerConfig;
use rustls::crypto::aws_lc_rs;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream, UdpSocket};
use tokio_rustls::TlsAcceptor;

/// A longer line is repeated in parts.
const LONGEST_MESSAGE: u16 = u16::MAX;
const TLS_HANDSHAKE: u8 = 0x16;

static SELF_SIGNED: LazyLock<anyhow::Result<TlsAcceptor>> = LazyLock::new(|| {
    let pair = rcgen::generate_simple_self_signed(["localhost".to_owned()])?;
    let config = ServerConfig::builder_with_provider(aws_lc_rs::default_provider().into())
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(vec![pair.cert.into()], pair.signing_key.into())?;
    Ok(Arc::new(config).into())
});

pub(super) async fn serve_tcp(mut listener: TcpListener, service: Name) -> io::Result<()> {
    loop {
        // Unlike Tokio's own, this waits out a failure to accept.
        let (connection, _) = axum::serve::Listener::accept(&mut listener).await;
        let service = service.clone();
        tokio::spawn(async move {
            if let Err(error) = converse(connection, &service).await {
                tracing::debug!(%service, "the echo backend lost a connection: {error}");
            }
        });
    }
}

pub(super) async fn serve_udp(socket: UdpSocket, service: Name) -> io::Result<()> {
    let mut datagram = vec![0; LONGEST_MESSAGE.into()];
    loop {
        let (length, sender) = socket.recv_from(&mut datagram).await?;
        if let Err(error) = socket.send_to(&reply(&service, &datagram[..length]), sender).await {
            tracing::debug!(%service, "the echo backend lost a datagram: {error}");
        }
    }
}

/// Only the first byte tells whether the proxy has ended TLS or passed it through.
async fn converse(connection: TcpStream, service: &Name) -> io::Result<()> {
    let mut first = [0];
    connection.peek(&mut first).await?;
    if first != [TLS_HANDSHAKE] {
        return repeat_lines(connection, service).await;
    }
    let acceptor = SELF_SIGNED.as_ref().map_err(|error| io::Error::other(error.to_string()))?;
    repeat_lines(acceptor.accept(connection).await?, service).await
}

async fn repeat_lines(connection: impl AsyncRead + AsyncWrite + Unpin, service: &Name) -> io::Result<()> {
    let mut connection = BufReader::new(connection);
    let mut line = Vec::new();
    while (&mut connection).take(LONGEST_MESSAGE.into()).read_until(b'\n', &mut line).await? > 0 {
        connection.write_all(&reply(service, &line)).await?;
        connection.flush().await?;
        line.clear();
    }
    connection.shutdown().await
}

fn reply(service: &Name, message: &[u8]) -> Vec<u8> {
    [format!("{service}: ").as_bytes(), message].concat()
}

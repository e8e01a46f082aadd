//! A client of TCP, TLS and UDP routes, for the backend of `portico run --echo`.

use std::net::{Ipv4Addr, SocketAddr};

use anyhow::{Context, Result, ensure};
use rustls::HandshakeKind;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::net::{TcpStream, UdpSocket};
use tokio::time::timeout;

use crate::{DEADLINE, TlsClient, tls};

trait Duplex: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Duplex for T {}

/// One connection, or one UDP socket.
pub struct Stream {
    transport: Transport,
    /// The common name of the server's certificate.
    pub certificate: Option<String>,
    pub is_resumed: bool,
}

enum Transport {
    Bytes(BufReader<Box<dyn Duplex>>),
    Datagrams(UdpSocket),
}

impl Stream {
    pub async fn tcp(address: SocketAddr) -> Result<Self> {
        Ok(Self::over(TcpStream::connect(address).await?))
    }

    pub async fn tls(address: SocketAddr, server_name: &str, client: &TlsClient) -> Result<Self> {
        let stream = client.connect(TcpStream::connect(address).await?, server_name).await?;
        let (_, session) = stream.get_ref();
        let is_resumed = session.handshake_kind() == Some(HandshakeKind::Resumed);
        Ok(Self { certificate: Some(tls::common_name(session)?), is_resumed, ..Self::over(stream) })
    }

    pub async fn udp(address: SocketAddr) -> Result<Self> {
        let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        socket.connect(address).await?;
        Ok(Self { transport: Transport::Datagrams(socket), certificate: None, is_resumed: false })
    }

    fn over(stream: impl Duplex + 'static) -> Self {
        let transport = Transport::Bytes(BufReader::new(Box::new(stream)));
        Self { transport, certificate: None, is_resumed: false }
    }

    /// The name of the Service that repeats a line.
    pub async fn service(&mut self) -> Result<String> {
        self.service_repeating("hello\n").await
    }

    pub async fn service_repeating(&mut self, line: &str) -> Result<String> {
        let reply = self.exchange(line).await?;
        let service = reply.strip_suffix(&format!(": {line}")).and_then(|name| name.split_once('/'));
        Ok(service.with_context(|| format!("the reply is `{reply}`"))?.1.to_owned())
    }

    /// The next line or datagram that comes after `text` is sent.
    pub async fn exchange(&mut self, text: &str) -> Result<String> {
        let exchange = async {
            let mut reply = Vec::new();
            match &mut self.transport {
                Transport::Bytes(stream) => {
                    stream.write_all(text.as_bytes()).await?;
                    stream.flush().await?;
                    ensure!(stream.read_until(b'\n', &mut reply).await? > 0, "the connection was closed");
                }
                Transport::Datagrams(socket) => {
                    reply.reserve(u16::MAX.into());
                    socket.send(text.as_bytes()).await?;
                    socket.recv_buf(&mut reply).await?;
                }
            }
            Ok(String::from_utf8(reply)?)
        };
        timeout(DEADLINE, exchange).await.context("no reply")?
    }
}

//! A free port that stays free until Envoy listens on it.

use std::io;
use std::net::SocketAddr;

use tokio::net::TcpSocket;

use super::ANY_LOCAL_PORT;

pub(super) struct HeldPort {
    pub(super) address: SocketAddr,
    /// It does not listen, so Linux lets Envoy bind the port too, but gives it to nobody who asks for a free one.
    _socket: Option<TcpSocket>,
}

impl HeldPort {
    pub(super) fn new() -> io::Result<Self> {
        let socket = TcpSocket::new_v4()?;
        socket.set_reuseaddr(true)?;
        socket.bind(ANY_LOCAL_PORT.into())?;
        Ok(Self { address: socket.local_addr()?, _socket: cfg!(target_os = "linux").then_some(socket) })
    }
}

//! One local Envoy per Gateway.

use std::collections::BTreeMap;
use std::net::{SocketAddr, TcpStream};
use std::path::PathBuf;
use std::time::Duration;

use futures::future::join_all;
use itertools::Itertools;
use portico_launcher::{Envoy, Launch};
use portico_model::ProxyId;
use portico_xds::Server;
use tokio::runtime::Handle;

use super::ports::{Ports, Socket};
use super::reachable;
use crate::cli::ProxyArgs;

const CONNECT_TIMEOUT: Duration = Duration::from_millis(250);

/// Its methods block, and need a Tokio runtime to have been entered.
pub(super) struct Fleet {
    binary: PathBuf,
    args: ProxyArgs,
    xds: SocketAddr,
    server: Server,
    ports: Ports,
    members: BTreeMap<ProxyId, Member>,
}

struct Member {
    envoy: Envoy,
    /// The addresses that the user was last told of.
    announced: Vec<Socket>,
}

impl Fleet {
    pub(super) fn new(
        binary: PathBuf,
        args: ProxyArgs,
        xds: SocketAddr,
        server: Server,
        ports: Ports,
    ) -> Self {
        Self { binary, args, xds: reachable(xds), server, ports, members: BTreeMap::new() }
    }

    pub(super) fn update(&mut self, added: &[ProxyId], removed: &[ProxyId]) {
        stop_all(removed.iter().filter_map(|proxy| self.members.remove(proxy)));
        for proxy in added {
            let bootstrap = self.args.bootstrap(proxy.clone(), self.xds);
            let envoy =
                Envoy::start(Launch { gateway: proxy.to_string(), binary: self.binary.clone(), bootstrap });
            self.members.insert(proxy.clone(), Member { envoy, announced: Vec::new() });
        }
    }

    /// Whether every Envoy has the current config, and accepts connections on each new port. It
    /// acknowledges a listener before it opens it, but has bound a UDP port by then.
    pub(super) fn is_serving(&self) -> bool {
        let accepts = |socket: Socket| {
            socket.udp || TcpStream::connect_timeout(&reachable(socket.address), CONNECT_TIMEOUT).is_ok()
        };
        self.members.iter().all(|(proxy, member)| {
            let sockets = self.ports.sockets(proxy).into_iter();
            self.server.status(&proxy.to_string()).current > 0
                && sockets.filter(|socket| !member.announced.contains(socket)).all(accepts)
        })
    }

    /// A line for each Gateway whose addresses have changed since the last call.
    pub(super) fn newly_listening(&mut self) -> Vec<String> {
        let lines = self.members.iter_mut().filter_map(|(proxy, member)| {
            let before = std::mem::replace(&mut member.announced, self.ports.sockets(proxy));
            (member.announced != before && !member.announced.is_empty())
                .then(|| format!("Gateway {proxy} listens on {}", member.announced.iter().join(", ")))
        });
        lines.collect()
    }

    pub(super) fn stop(self) {
        stop_all(self.members.into_values());
    }
}

fn stop_all(members: impl Iterator<Item = Member>) {
    Handle::current().block_on(join_all(members.map(|member| member.envoy.stop())));
}

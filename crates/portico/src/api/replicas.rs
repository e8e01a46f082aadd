//! The proxies of the other controllers. A replica asks as any user would, with its own account.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;
use kube::{Client, Config};
use portico_admin::admin_client::AdminClient;
use portico_admin::{ListProxiesRequest, Proxy};
use portico_identity::{Connection, Installation};
use tokio::sync::{Mutex, watch};
use tokio::time::{Instant, timeout};

const PATIENCE: Duration = Duration::from_secs(2);
/// However many callers there are, the others are asked no more often.
const FRESH_FOR: Duration = Duration::from_millis(250);

pub(crate) struct Replicas {
    installation: Installation,
    client: Client,
    config: Config,
    authorities: watch::Receiver<Arc<str>>,
    server_name: String,
    own_name: String,
    memory: Mutex<Memory>,
}

#[derive(Default)]
struct Memory {
    connections: HashMap<SocketAddr, Connection>,
    last: Option<(Instant, Heard)>,
}

#[derive(Clone, Default, PartialEq)]
pub(super) struct Heard {
    pub(super) proxies: Vec<Proxy>,
    /// Why some may be missing.
    pub(super) gaps: Vec<String>,
}

impl Replicas {
    pub(crate) fn new(
        installation: Installation,
        client: Client,
        config: Config,
        authorities: watch::Receiver<Arc<str>>,
        server_name: String,
        own_name: String,
    ) -> Self {
        Self { installation, client, config, authorities, server_name, own_name, memory: Mutex::default() }
    }

    pub(super) fn own_name(&self) -> &str {
        &self.own_name
    }

    pub(super) async fn ask(&self) -> Heard {
        let mut memory = self.memory.lock().await;
        if let Some((_, heard)) = memory.last.as_ref().filter(|(at, _)| at.elapsed() < FRESH_FOR) {
            return heard.clone();
        }
        let mut heard = Heard::default();
        let mut others = timeout(PATIENCE, self.installation.replicas(self.client.clone()))
            .await
            .ok()
            .and_then(Result::ok)
            .unwrap_or_else(|| {
                heard
                    .gaps
                    .push("the other controllers cannot be listed, so their proxies are missing".to_owned());
                Vec::new()
            });
        others.retain(|(name, _)| *name != self.own_name);
        let mut known = std::mem::take(&mut memory.connections);
        let calls = others.iter().map(|(_, address)| self.call(*address, known.remove(address)));
        for ((name, address), answer) in others.iter().zip(join_all(Vec::from_iter(calls)).await) {
            match answer {
                Ok((connection, proxies)) => {
                    memory.connections.insert(*address, connection);
                    heard.proxies.extend(proxies);
                }
                Err(error) => {
                    tracing::debug!(replica = name, "no answer: {error:#}");
                    heard.gaps.push("a controller does not answer, so its proxies are missing".to_owned());
                }
            }
        }
        memory.last = Some((Instant::now(), heard.clone()));
        heard
    }

    async fn call(
        &self,
        address: SocketAddr,
        known: Option<Connection>,
    ) -> anyhow::Result<(Connection, Vec<Proxy>)> {
        let authorities = self.authorities.borrow().clone();
        let connection = known.map_or_else(
            || Installation::dial_replica(address, &self.config, &authorities, &self.server_name),
            Ok,
        )?;
        let answer =
            timeout(PATIENCE, AdminClient::new(connection.clone()).list_proxies(ListProxiesRequest {}))
                .await??;
        Ok((connection, answer.into_inner().proxies))
    }
}

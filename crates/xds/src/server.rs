//! The server as its owner sees it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::net::TcpListener;
use tokio::sync::{Notify, mpsc};
use tonic::transport::server::TcpIncoming;

use crate::groups::Groups;
use crate::stream::{IdentifyFn, Shared};
use crate::{AdsService, Event, GroupStatus, Identify, Options, Probe, ProxyStatus, Resource, Update};

/// How long a shutdown waits for proxies that have stopped reading.
const SHUTDOWN_WAIT: Duration = Duration::from_secs(1);

#[derive(Debug, thiserror::Error)]
#[error("the xDS server failed")]
pub struct ServeError(#[from] tonic::transport::Error);

/// A handle to an ADS server. A group is the proxies that share one configuration.
#[derive(Clone)]
pub struct Server {
    shared: Arc<Shared>,
}

impl Server {
    /// Events queue until they are read, so read them or drop the receiver.
    pub fn new(options: Options, identify: impl Identify) -> (Self, mpsc::UnboundedReceiver<Event>) {
        let (events, receiver) = mpsc::unbounded_channel();
        let identify = Arc::new(identify);
        let shared = Shared {
            options,
            groups: Arc::new(Groups::new(events)),
            authenticate: Box::new(move |call| {
                let identify = Arc::clone(&identify);
                Box::pin(async move {
                    let proof = identify.authenticate(call).await?;
                    Ok(Box::new(move |node: &_| identify.identify(proof, node)) as IdentifyFn)
                })
            }),
        };
        (Self { shared: Arc::new(shared) }, receiver)
    }

    /// Changes a group's resources. Its proxies are sent nothing before the first call, which may be empty.
    pub fn publish(&self, group: &str, update: Update) {
        self.publish_since(group, update, Instant::now());
    }

    /// The same, with the lag of [`Event::Synced`] counted from `since`, when the change's cause was heard of.
    pub fn publish_since(&self, group: &str, update: Update, since: Instant) {
        self.shared.groups.publish(group, update, since);
    }

    /// Forgets a group. The proxies that are connected lose all their resources, in the usual order.
    pub fn remove_group(&self, group: &str) {
        self.shared.groups.remove(group);
    }

    /// Asks one of a group's proxies whether it would take `listener`, and then withdraws it.
    ///
    /// The listener must bind no port, need no other resource, and have a name that no real one has.
    pub async fn probe(&self, group: &str, listener: Resource) -> Probe {
        self.shared.groups.probe(group, listener, self.shared.options.probe_timeout).await
    }

    pub fn status(&self, group: &str) -> GroupStatus {
        self.shared.groups.status(group)
    }

    /// Those of every group, in no order.
    pub fn proxies(&self) -> Vec<ProxyStatus> {
        self.shared.groups.proxies()
    }

    /// The service alone, for a tonic server with a transport of the caller's choosing.
    pub fn service(&self) -> AdsService {
        AdsService::new(Arc::clone(&self.shared))
    }

    /// Serves without TLS until `shutdown`. Proxies then keep what they have.
    pub async fn serve(
        &self,
        listener: TcpListener,
        shutdown: impl Future<Output = ()>,
    ) -> Result<(), ServeError> {
        let service = self.service();
        let keepalive = Some(self.shared.options.keepalive);
        let closed = Notify::new();
        let serving = tonic::transport::Server::builder()
            .http2_keepalive_interval(keepalive)
            .http2_keepalive_timeout(keepalive)
            .add_service(service.clone())
            .serve_with_incoming_shutdown(
                TcpIncoming::from(listener).with_nodelay(Some(true)),
                closed.notified(),
            );
        let closing = async {
            shutdown.await;
            service.close();
            closed.notify_one();
            tokio::time::sleep(SHUTDOWN_WAIT).await;
        };
        tokio::select! {
            result = serving => Ok(result?),
            () = closing => Ok(()),
        }
    }
}

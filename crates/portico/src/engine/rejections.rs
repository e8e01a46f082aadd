//! Follows up on a resource that a proxy has refused.
//!
//! An inquiry asks the proxy about parts of the resource until it knows the pieces at fault. The compiler
//! then reports them on their objects and leaves them out, so the rest is served, to new proxies too.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Sender;
use std::time::Duration;

use portico_api::{Kind, Str};
use portico_model::{ProxyId, Rejection};
use portico_pipeline::{Inquiry, Pipeline};
use portico_xds::{Probe, ResourceType, Server, Version};
use tokio::runtime::Handle;

/// Time for a proxy that has gone away to come back.
const ASK_AGAIN_AFTER: Duration = Duration::from_secs(2);
/// A port is mostly refused for being busy, which may pass with no edit.
const FORGIVE_PORT_AFTER: Duration = Duration::from_secs(10);

/// A proxy's refusal of one version of one resource.
pub(super) struct Refusal {
    pub(super) proxy: ProxyId,
    pub(super) r#type: ResourceType,
    pub(super) name: Str,
    pub(super) version: Version,
    pub(super) words: String,
}

pub(super) enum Message {
    Refused(Refusal),
    Concluded(Vec<Rejection>),
    Forgive(Rejection),
}

pub(super) struct Rejections {
    server: Server,
    runtime: Handle,
    driver: Sender<super::Message>,
}

impl Rejections {
    pub(super) fn new(server: Server, driver: Sender<super::Message>) -> Self {
        Self { server, runtime: Handle::current(), driver }
    }

    pub(super) fn handle(&self, message: Message, pipeline: &mut Pipeline) {
        match message {
            Message::Refused(refusal) => {
                let Refusal { proxy, r#type, name, version, words } = &refusal;
                if let Some(inquiry) = pipeline.suspects(proxy, *r#type, name, *version, words) {
                    self.post(inquire(inquiry, self.server.clone(), refusal));
                }
            }
            Message::Concluded(rejections) => {
                for rejection in rejections {
                    // Of all pieces, only ports have a Gateway as their origin.
                    if rejection.origin.kind == Kind::Gateway.as_str() {
                        self.forgive_later(rejection.clone());
                    }
                    pipeline.compiler_mut().reject(rejection);
                }
            }
            Message::Forgive(rejection) => pipeline.compiler_mut().forgive(&rejection),
        }
    }

    fn forgive_later(&self, rejection: Rejection) {
        self.post(async {
            tokio::time::sleep(FORGIVE_PORT_AFTER).await;
            Message::Forgive(rejection)
        });
    }

    /// Does `work` off the driver's thread, and brings its result back to [`Self::handle`].
    fn post(&self, work: impl Future<Output = Message> + Send + 'static) {
        let driver = self.driver.clone();
        self.runtime.spawn(async move { driver.send(super::Message::Rejections(work.await)).ok() });
    }
}

async fn inquire(inquiry: Inquiry, server: Server, refusal: Refusal) -> Message {
    let gateway = refusal.proxy.to_string();
    let unanswered = AtomicBool::new(false);
    let probe = |listener| async {
        let answer = server.probe(&gateway, listener).await;
        unanswered.fetch_or(matches!(answer, Probe::Unanswered), Ordering::Relaxed);
        answer
    };
    let rejections = inquiry.run(probe).await;
    if rejections.is_empty() {
        if unanswered.into_inner() {
            tokio::time::sleep(ASK_AGAIN_AFTER).await;
            return Message::Refused(refusal);
        }
        let Refusal { r#type, name, words, .. } = &refusal;
        tracing::error!(gateway, %r#type, %name, "Envoy rejected config, and no one object is at fault: {words}");
    }
    Message::Concluded(rejections)
}

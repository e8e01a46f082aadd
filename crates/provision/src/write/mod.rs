//! Brings one Gateway's objects to what is wanted. `apply` has the write itself, and `remove` the reverse.
//!
//! The watches say what needs a look. Each write is then decided on a fresh copy of the object, and names that
//! copy's version, so it fails rather than lands on an object that has changed hands.

mod apply;
mod remove;

use std::sync::Arc;
use std::time::Duration;

use kube::api::DynamicObject;
use kube::{Api, Client};
use portico_compiler::Infrastructure;
use portico_model::ProxyId;
use tokio::sync::watch;

use crate::Settings;
use crate::kind::{self, Kind};
use crate::plan::{Plan, uses_host_ports};
use crate::store::{Entry, SharedStore};

const FIRST_RETRY: Duration = Duration::from_millis(250);
/// Nothing tells of a change to someone else's object, so it is read again this often.
const LAST_RETRY: Duration = Duration::from_secs(15);
const LAST_RETRY_OF_REFUSED: Duration = Duration::from_secs(120);
/// A request that hangs must not hold up other Gateways for long.
const TIME_LIMIT: Duration = Duration::from_secs(60);

#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error("{0}")]
    Taken(String),
    #[error("{0}")]
    Refused(String),
    #[error(transparent)]
    Passing(#[from] kube::Error),
    #[error("{0}")]
    Waiting(&'static str),
}

pub(crate) struct Writer {
    pub(crate) client: Client,
    pub(crate) settings: Settings,
    /// This installation's value of the label.
    pub(crate) controller: String,
    pub(crate) store: SharedStore,
    pub(crate) trust_bundle: watch::Receiver<Arc<str>>,
}

impl Writer {
    pub(crate) async fn reconcile(&self, proxy: &ProxyId) {
        let Some(entry) = self.store.lock().entries.get(proxy).cloned() else { return };
        let attempt = async {
            match &entry.infrastructure {
                None => self.remove_all(proxy, &entry).await,
                Some(infrastructure) if infrastructure.is_frozen => self.renew_trust(proxy, &entry).await,
                Some(infrastructure) => self.provide(proxy, infrastructure, &entry).await,
            }
        };
        let outcome = tokio::time::timeout(TIME_LIMIT, attempt).await;
        let failure = outcome.unwrap_or(Err(Failure::Waiting("the API server does not answer"))).err();

        let refusal = match &failure {
            None => None,
            Some(Failure::Taken(message) | Failure::Refused(message)) => Some(message.into()),
            Some(_) => entry.refusal.clone(),
        };
        let mut store = self.store.lock();
        if let Some(failure) = &failure {
            let is_refused = matches!(failure, Failure::Refused(_));
            let limit = if is_refused { LAST_RETRY_OF_REFUSED } else { LAST_RETRY };
            let delay = FIRST_RETRY.saturating_mul(2_u32.saturating_pow(entry.failures)).min(limit);
            if refusal != entry.refusal || matches!(failure, Failure::Passing(_)) && delay == limit {
                tracing::warn!(gateway = %proxy, %failure, "cannot provide the proxies");
            } else {
                tracing::debug!(gateway = %proxy, %failure, "will try again");
            }
            store.schedule(proxy, delay);
        }
        store.edit(proxy, |entry| {
            entry.refusal = refusal;
            entry.failures = if failure.is_some() { entry.failures.saturating_add(1) } else { 0 };
        });
    }

    async fn provide(
        &self,
        proxy: &ProxyId,
        infrastructure: &Infrastructure,
        entry: &Entry,
    ) -> Result<(), Failure> {
        let trust_bundle = self.trust_bundle.borrow().clone();
        let mut plan = Plan::new(proxy, infrastructure, &self.settings, &trust_bundle);
        let mut service = Ok(());
        for kind in plan.kinds() {
            let known = entry.objects.get(&(kind, plan.name(kind)));
            match kind {
                Kind::ServiceAccount => plan.account_uid = self.apply(proxy, &plan, kind, known).await?,
                // A Service needs a port. One that exists stays, and with it the address.
                Kind::Service if infrastructure.ports.is_empty() => {}
                // Pods do not depend on it.
                Kind::Service => service = self.apply(proxy, &plan, kind, known).await.map(drop),
                // Pods would have nothing to do yet.
                _ if kind.is_workload() && !infrastructure.has_traffic && known.is_none() => break,
                _ => drop(self.apply(proxy, &plan, kind, known).await?),
            }
        }
        service?;

        // What is replaced goes once its successor is up, unless it holds the host ports that the other needs.
        let is_up = |kind| entry.objects.get(&(kind, plan.name(kind))).is_some_and(|seen| seen.is_up);
        for ((kind, name), seen) in &entry.objects {
            let is_wanted = plan.kinds().any(|wanted| wanted == *kind) && *name == plan.name(*kind);
            let may_go = match kind {
                Kind::Service => is_up(Kind::Service),
                _ if kind.is_workload() => {
                    is_up(plan.workload_kind()) || uses_host_ports(&infrastructure.settings)
                }
                _ => true,
            };
            if !is_wanted && may_go {
                self.remove(proxy, *kind, name, seen).await?;
            }
        }
        Ok(())
    }

    fn api(&self, proxy: &ProxyId, kind: Kind) -> Api<DynamicObject> {
        kind::api(&self.client, Some(&proxy.namespace), &kind.resource())
    }
}

//! What the admin API does differently for files and in a cluster.

use std::collections::BTreeSet;
use std::sync::Arc;

use futures::future::try_join_all;
use portico_api::{Kind, ObjectId, Str};
use portico_identity::{Gatekeeper, User};
use portico_insight::Viewer;
use portico_manifest::Manifests;
use tokio::sync::oneshot;
use tonic::{Request, Status};

use super::Replicas;

/// Runs where the files are held.
pub(crate) type FileQuestion = Box<dyn FnOnce(&Manifests) + Send>;

pub(crate) enum Habitat {
    /// Whoever reaches the address may read everything.
    Files(Box<dyn Fn(FileQuestion) + Send + Sync>),
    Cluster {
        gatekeeper: Arc<Gatekeeper>,
        replicas: Box<Replicas>,
    },
}

pub(super) struct Caller(Option<Arc<User>>);

impl Caller {
    pub(super) fn of<Message>(call: Request<Message>) -> (Self, Message) {
        (Self(call.extensions().get().cloned()), call.into_inner())
    }
}

impl Habitat {
    pub(super) fn replica(&self) -> &str {
        match self {
            Self::Files(_) => "",
            Self::Cluster { replicas, .. } => replicas.own_name(),
        }
    }

    /// Of `candidates`, those in which the caller may list routes.
    pub(super) async fn viewer(&self, caller: &Caller, candidates: BTreeSet<Str>) -> Result<Viewer, Status> {
        if self.may(caller, "list", Kind::HttpRoute, "", "").await? {
            return Ok(Viewer::Everything);
        }
        let rights = try_join_all(
            candidates.iter().map(|namespace| self.may(caller, "list", Kind::HttpRoute, namespace, "")),
        )
        .await?;
        Ok(Viewer::Namespaces(
            candidates
                .into_iter()
                .zip(rights)
                .filter_map(|(namespace, may)| may.then_some(namespace))
                .collect(),
        ))
    }

    pub(super) async fn may_get(&self, caller: &Caller, id: &ObjectId) -> Result<bool, Status> {
        // RBAC counts a Namespace as being in itself.
        let namespace = if id.kind == Kind::Namespace { &id.name.name } else { id.namespace() };
        Ok(self.may(caller, "get", id.kind, namespace, "").await?
            || self.may(caller, "get", id.kind, namespace, &id.name.name).await?)
    }

    async fn may(
        &self,
        caller: &Caller,
        verb: &str,
        kind: Kind,
        namespace: &str,
        name: &str,
    ) -> Result<bool, Status> {
        match (self, &caller.0) {
            (Self::Files(_), _) => Ok(true),
            (Self::Cluster { gatekeeper, .. }, Some(user)) => {
                gatekeeper.may(user, verb, (kind.group(), kind.plural()), namespace, name).await
            }
            (Self::Cluster { .. }, None) => Err(Status::unauthenticated("the call has no user")),
        }
    }

    /// Adds what the files know, if there are any.
    pub(super) async fn with_files<T: Send + 'static>(
        &self,
        mut answer: T,
        amend: fn(&mut T, &Manifests),
    ) -> Result<T, Status> {
        let Self::Files(ask) = self else { return Ok(answer) };
        let (sender, amended) = oneshot::channel();
        ask(Box::new(move |manifests| {
            amend(&mut answer, manifests);
            sender.send(answer).ok();
        }));
        amended.await.map_err(|_| Status::unavailable("Portico is stopping"))
    }
}

//! What the writer remembers of an object as the cluster stores it.

use std::sync::Arc;

use portico_api::{Diagnostic, Kind, ObjectId, Str};
use serde_json::Value;

use super::digest::Digest;
use super::merge::shared_conditions;
use crate::api::Served;

/// One sighting of an object.
#[derive(Debug)]
pub struct Observation {
    pub(crate) id: ObjectId,
    /// `None` if the object is gone, or if there is never anything to say of it.
    pub(super) stored: Option<Box<Stored>>,
}

#[derive(Clone, Debug)]
pub(super) struct Stored {
    pub(super) served: Served,
    pub(super) uid: Str,
    pub(super) resource_version: Str,
    /// `None` for the kinds of Ingress, whose reports name none, and whose annotations do not move it.
    pub(super) generation: Option<i64>,
    pub(super) digest: Digest,
    pub(super) status: StatusCopy,
    /// Portico has written its parents or ancestors for this generation.
    pub(super) is_judged: bool,
    /// Why the object cannot be decoded.
    pub(super) fault: Option<Box<Diagnostic>>,
    /// Announced only if the object turns out to be Portico's.
    pub(super) unknown_fields: Box<[Diagnostic]>,
}

/// A write needs the whole status, for its times and for what others have put there.
#[derive(Clone, Debug)]
pub(super) enum StatusCopy {
    Blank,
    /// Only where a write is likely to come: of a Gateway, and of an object that has changed since it was judged.
    Kept(Arc<Value>),
    /// It has to be fetched.
    Dropped,
}

/// Whether each controller has entries of its own in this kind's status.
pub(super) fn has_shared_status(kind: Kind) -> bool {
    kind.is_route() || kind.is_policy() || kind == Kind::BackendTlsPolicy
}

impl Observation {
    pub(crate) fn gone(id: ObjectId) -> Self {
        Self { id, stored: None }
    }

    pub(crate) fn of(
        id: ObjectId,
        served: &Served,
        document: &Value,
        fault: Option<Box<Diagnostic>>,
        controller_name: &str,
    ) -> Self {
        let is_reported = has_shared_status(id.kind)
            || id.kind.is_of_ingress()
            || matches!(id.kind, Kind::GatewayClass | Kind::Gateway | Kind::ListenerSet);
        let stored = (is_reported || fault.is_some()).then(|| {
            let unknown_fields = portico_manifest::unknown_fields(id.kind, document).into();
            Box::new(Stored { fault, unknown_fields, ..Stored::of(served, document, controller_name) })
        });
        Self { id, stored }
    }

    pub(crate) fn matters(&self) -> bool {
        self.stored.is_some()
    }
}

impl Stored {
    pub(super) fn of(served: &Served, document: &Value, controller_name: &str) -> Self {
        let (metadata, status) = (&document["metadata"], &document["status"]);
        let text = |field: &str| metadata[field].as_str().unwrap_or_default().into();
        let judged = || shared_conditions(status, controller_name).map(|it| &it["observedGeneration"]);
        let is_judged = judged().any(|generation| *generation == metadata["generation"]);
        // An Ingress's addresses are replaced whole.
        let copy = if status.is_null() || served.kind == Kind::Ingress {
            StatusCopy::Blank
        } else if served.kind == Kind::Gateway || (!is_judged && judged().next().is_some()) {
            StatusCopy::Kept(Arc::new(status.clone()))
        } else {
            StatusCopy::Dropped
        };
        Self {
            served: served.clone(),
            uid: text("uid"),
            resource_version: text("resourceVersion"),
            generation: metadata["generation"].as_i64().filter(|_| !served.kind.is_of_ingress()),
            digest: Digest::of(status, controller_name),
            status: copy,
            is_judged,
            fault: None,
            unknown_fields: Box::default(),
        }
    }
}

//! A ListenerSet, taken by itself.

use portico_api::{Kind, Name};
use portico_incremental::{Reads, Table};

use super::namespaces::NamespaceRule;
use super::{Admission, Listener, Owners, Protocol, Scope};
use crate::fault::{Fault, Place};

const NOT_ALLOWED: &str = "NotAllowed";

#[derive(PartialEq)]
pub(crate) struct ListenerSet {
    pub(crate) gateway: Name,
    /// Why its listeners are not among the Gateway's.
    pub(crate) refusal: Option<Fault>,
    pub(super) seniority: (i64, String, Kind),
    /// Before any conflict with others.
    pub(super) listeners: Vec<Listener>,
}

impl Scope<'_> {
    /// `None` if its Gateway is another controller's.
    pub(super) fn listener_set(
        &self,
        reads: &mut Reads,
        name: &Name,
        rules: &Table<Name, NamespaceRule>,
        owners: &Table<Name, Owners>,
    ) -> Option<ListenerSet> {
        let set = reads.get(&self.inputs.listener_sets, name)?;
        let parent =
            set.spec.parent_ref.parent(&name.namespace).filter(|parent| parent.kind == Kind::Gateway)?;
        let spec = Place::new(&set.meta.id, "spec");
        let place = spec.field("parentRef");
        let settings = &self.inputs.settings;

        let refusal = match reads.get(rules, &parent.name) {
            None if settings.is_partial() => Some(place.missing(settings, "ParentNotAccepted", &parent)),
            rule => {
                reads.get(self.parameters, &parent.name)?;
                match rule?.judge(self.inputs, reads, &name.namespace) {
                    Admission::Admitted => None,
                    Admission::Unknown(namespace) => Some(place.missing(settings, NOT_ALLOWED, &namespace)),
                    Admission::Refused => Some(place.fault(
                        NOT_ALLOWED,
                        "listener-set-not-allowed",
                        format!("{parent} takes no ListenerSet from namespace `{}`", name.namespace),
                        "ask the Gateway's owner to admit it in `allowedListeners.namespaces`",
                    )),
                }
            }
        };
        let mut listeners = self.listeners(reads, &parent.name, &set.spec.listeners, &spec);
        if let Some(owners) = reads.get(owners, &parent.name) {
            for listener in listeners.iter_mut().filter(|it| it.protocol.is_some_and(Protocol::has_hostnames))
            {
                let place = listener.place().field("hostname");
                // A wildcard would take the names within it from a wider listener.
                let mut taken = [&listener.hostname]
                    .into_iter()
                    .chain(owners.hostnames().filter(|it| listener.hostname.covers(it)));
                if let Err(fault) =
                    taken.try_for_each(|name| owners.require(self.inputs, reads, name, &place))
                {
                    drop(taken);
                    // With a protocol, it would keep the hostname from its owner though it served nothing.
                    (listener.protocol, listener.refusal) = (None, Some(fault.with_reason(NOT_ALLOWED)));
                }
            }
        }
        Some(ListenerSet { gateway: parent.name, refusal, seniority: set.meta.seniority(), listeners })
    }
}

//! Which namespaces a listener takes routes from, or a Gateway ListenerSets.

use portico_api::gateway::RouteNamespaces;
use portico_api::{Kind, LabelSelector, Labels, ObjectId, Str};
use portico_incremental::Reads;

use crate::inputs::Inputs;

/// The API server gives every namespace this label, with its name.
const NAME_LABEL: &str = "kubernetes.io/metadata.name";

#[derive(Clone, PartialEq)]
pub(crate) enum NamespaceRule {
    Only(Str),
    All,
    Selected(LabelSelector),
    None,
}

pub(crate) enum Admission {
    Admitted,
    Refused,
    /// Refused for want of this Namespace's labels.
    Unknown(ObjectId),
}

impl NamespaceRule {
    /// `home` is the namespace of the object that holds `spec`.
    pub(super) fn new(spec: &RouteNamespaces, default: &str, home: &Str) -> Self {
        match (spec.from.as_deref().unwrap_or(default), &spec.selector) {
            ("Same", _) => Self::Only(home.clone()),
            ("All", _) => Self::All,
            ("Selector", Some(selector)) => Self::Selected(selector.clone()),
            _ => Self::None,
        }
    }

    pub(crate) fn judge(&self, inputs: &Inputs, reads: &mut Reads, namespace: &Str) -> Admission {
        let selector = match self {
            Self::All => return Admission::Admitted,
            Self::Only(home) if home == namespace => return Admission::Admitted,
            Self::Only(_) | Self::None => return Admission::Refused,
            Self::Selected(selector) => selector,
        };
        let id = ObjectId::new(Kind::Namespace, "", namespace.clone());
        let found = reads.get(&inputs.namespaces, &id.name);
        let written = found.into_iter().flat_map(|found| found.meta.labels.iter());
        let labels: Labels = written.chain([(Str::new_static(NAME_LABEL), namespace.clone())]).collect();
        match (found, selector.selects(&labels)) {
            (Some(_), true) => Admission::Admitted,
            (Some(_), false) => Admission::Refused,
            // In a cluster the Namespace is about to arrive, and `NotIn` must not admit it meanwhile.
            (None, true) if inputs.settings.is_partial() => Admission::Admitted,
            (None, _) => Admission::Unknown(id),
        }
    }
}

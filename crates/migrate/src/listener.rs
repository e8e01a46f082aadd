//! One listener, of the input or of the result.

use std::collections::BTreeSet;

use itertools::Itertools;
use portico_api::gateway as api;
use portico_api::{Kind, Name, ObjectId, Str};
use portico_model::Hostname;
use serde_json::{Value, json};

use crate::output::Output;
use crate::value::{pruned, reference};

pub(crate) struct Listener {
    /// A Gateway or a ListenerSet.
    pub(crate) holder: ObjectId,
    /// `None` for those that a Gateway outside the input is taken to have.
    pub(crate) name: Option<Str>,
    pub(crate) protocol: Str,
    pub(crate) port: u16,
    pub(crate) hostname: Hostname,
    pub(crate) secrets: Vec<Name>,
    /// For a new one: the namespaces of its routes, or with none, all.
    pub(crate) admits: Option<BTreeSet<Str>>,
}

impl Listener {
    pub(crate) fn existing(holder: &ObjectId, spec: &api::Listener) -> Self {
        Self {
            holder: holder.clone(),
            name: Some(spec.name.clone()),
            protocol: spec.protocol.clone(),
            port: spec.port,
            hostname: spec.hostname.as_deref().map_or(Hostname::ANY, Hostname::new),
            secrets: spec.certificate_refs().iter().map(|it| it.resolve(holder.namespace())).collect(),
            admits: None,
        }
    }

    pub(crate) fn is_new_for(&self, host: &Hostname) -> bool {
        self.admits.is_some() && self.hostname == *host
    }

    /// For a route of this namespace.
    pub(crate) fn parent_ref(&self, namespace: &Str) -> Value {
        let mut parent = reference(&self.holder.name, namespace);
        parent["kind"] = json!((self.holder.kind != Kind::Gateway).then_some(self.holder.kind));
        parent["sectionName"] = json!(self.name);
        parent["port"] = json!(self.name.is_none().then_some(self.port));
        pruned(parent)
    }

    pub(crate) fn to_json(&self, out: &mut Output) -> Value {
        let home = self.holder.namespace();
        let secrets =
            self.secrets.iter().map(|it| out.refer(self.holder.kind, home, Kind::Secret, it)).collect_vec();
        json!({
            "name": self.name,
            "hostname": (!self.hostname.is_any()).then_some(self.hostname.as_str()),
            "protocol": self.protocol,
            "port": self.port,
            "tls": match self.protocol.as_str() {
                "HTTPS" => json!({"certificateRefs": secrets}),
                "TLS" => json!({"mode": "Passthrough"}),
                _ => Value::Null,
            },
            "allowedRoutes": self.admits.as_ref().and_then(|all| admitting(all, home)),
        })
    }
}

/// `None` for the default, which is `home` alone.
fn admitting(namespaces: &BTreeSet<Str>, home: &Str) -> Option<Value> {
    if namespaces.is_empty() {
        return Some(json!({"namespaces": {"from": "All"}}));
    }
    let expression = json!({"key": "kubernetes.io/metadata.name", "operator": "In", "values": namespaces});
    let selected =
        json!({"namespaces": {"from": "Selector", "selector": {"matchExpressions": [expression]}}});
    namespaces.iter().any(|it| it != home).then_some(selected)
}

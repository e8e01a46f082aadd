//! What is kept of an object in the cluster.

use kube::ResourceExt;
use kube::api::DynamicObject;
use portico_api::status::Address;
use portico_api::{Kind as ApiKind, Str};
use serde_json::Value;

use crate::kind::Kind;
use crate::names;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Seen {
    pub(crate) uid: Str,
    pub(crate) version: Str,
    /// The Gateway that Portico made or borrowed it for.
    pub(crate) gateway: Option<Str>,
    /// The UID of what owns it: the Gateway, or else an IngressClass or its parameters.
    pub(crate) owner: Option<Str>,
    /// It is one of those two.
    pub(crate) is_for_ingress: bool,
    pub(crate) lent_to: Option<Str>,
    pub(crate) is_borrowed: bool,
    /// The hash of what Portico last applied, and as JSON the fields that are still Portico's.
    pub(crate) applied: Option<(Str, Box<str>)>,
    pub(crate) is_terminating: bool,
    /// A pod is ready, a workload has a ready pod, or a Service can be reached.
    pub(crate) is_up: bool,
    /// Of a Service, or of a pod's node.
    pub(crate) addresses: Vec<Address>,
    pub(crate) service_type: Option<Str>,
    pub(crate) has_host_ports: bool,
    /// What keeps a pod or a workload from coming up.
    pub(crate) trouble: Option<Str>,
}

impl Seen {
    /// `controller` is this installation's value of the label.
    pub(crate) fn new(kind: Kind, object: &DynamicObject, controller: &str) -> Self {
        let annotation = |key: &str| object.annotations().get(key).map(Str::from);
        let owned_by = |kind: ApiKind| object.owner_references().iter().find(|it| it.kind == kind.as_str());
        let gateway = owned_by(ApiKind::Gateway);
        let owner = gateway.or(owned_by(ApiKind::IngressClassParameters)).or(owned_by(ApiKind::IngressClass));
        let fields = own_fields(object);
        // An object whose label was removed is still known by its field manager.
        let is_ours =
            object.labels().get(names::CONTROLLER).map_or(fields.is_some(), |label| label == controller);
        let is_borrowed = annotation(names::BORROWED).is_some();
        let owner_name = gateway.filter(|_| !is_borrowed).map(|owner| Str::from(&owner.name));
        let mut seen = Self {
            uid: object.uid().unwrap_or_default().into(),
            version: object.resource_version().unwrap_or_default().into(),
            gateway: owner_name.or(annotation(names::GATEWAY)).filter(|_| is_ours),
            owner: owner.map(|owner| Str::from(&owner.uid)),
            is_for_ingress: owner.is_some() && gateway.is_none(),
            lent_to: annotation(names::LEND_TO).filter(|_| kind == Kind::Service),
            is_borrowed,
            applied: annotation(names::APPLIED).zip(fields.map(|fields| fields.to_string().into())),
            is_terminating: object.metadata.deletion_timestamp.is_some(),
            ..Self::default()
        };
        match kind {
            Kind::Service => seen.read_service(&object.data),
            Kind::Deployment | Kind::DaemonSet => seen.read_workload(&object.data["status"]),
            Kind::Pod => seen.read_pod(&object.data["spec"], &object.data["status"]),
            _ => {}
        }
        seen
    }

    /// Whether it belongs to someone who let Portico use it, now or before.
    pub(crate) fn is_on_loan(&self) -> bool {
        self.is_borrowed || self.lent_to.is_some()
    }

    fn read_service(&mut self, service: &Value) {
        self.service_type = service["spec"]["type"].as_str().map(Str::from);
        self.addresses = if service["spec"]["type"] == "LoadBalancer" {
            let hostname =
                |entry: &Value| entry["hostname"].as_str().map(|name| Address::Hostname(name.into()));
            let ingress = items(&service["status"]["loadBalancer"]["ingress"]);
            ingress.filter_map(|entry| ip(&entry["ip"]).or_else(|| hostname(entry))).collect()
        } else {
            items(&service["spec"]["clusterIPs"]).filter_map(ip).collect()
        };
        self.is_up = !self.addresses.is_empty();
    }

    fn read_workload(&mut self, status: &Value) {
        self.is_up = ["readyReplicas", "numberReady"].iter().any(|count| status[count].as_u64() > Some(0));
        self.trouble = condition(status, "ReplicaFailure", "True").and_then(message);
    }

    fn read_pod(&mut self, spec: &Value, status: &Value) {
        let mut ports = items(&spec["containers"]).flat_map(|container| items(&container["ports"]));
        self.has_host_ports = ports.any(|port| port.get("hostPort").is_some());
        self.is_up = !self.is_terminating && condition(status, "Ready", "True").is_some();
        self.addresses = items(&status["hostIPs"]).filter_map(|entry| ip(&entry["ip"])).collect();
        if self.addresses.is_empty() {
            self.addresses.extend(ip(&status["hostIP"]));
        }
        // Only the reason is taken from a container: its message changes with every attempt.
        let mut waiting =
            items(&status["containerStatuses"]).filter_map(|it| it["state"]["waiting"]["reason"].as_str());
        let stuck = waiting.find(|reason| !["ContainerCreating", "PodInitializing"].contains(reason));
        self.trouble = (stuck.map(|reason| format!("a container is in {reason}").into()))
            .or_else(|| condition(status, "PodScheduled", "False").and_then(message));
    }
}

/// The fields that Portico has applied and nobody has changed since.
pub(crate) fn own_fields(object: &DynamicObject) -> Option<&Value> {
    let entry = object.managed_fields().iter().find(|entry| {
        entry.manager.as_deref() == Some(names::FIELD_MANAGER) && entry.operation.as_deref() == Some("Apply")
    });
    Some(&entry?.fields_v1.as_ref()?.0)
}

pub(crate) fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn ip(text: &Value) -> Option<Address> {
    text.as_str()?.parse().ok().map(Address::Ip)
}

fn condition<'a>(status: &'a Value, r#type: &str, holds: &str) -> Option<&'a Value> {
    items(&status["conditions"]).find(|condition| condition["type"] == r#type && condition["status"] == holds)
}

fn message(condition: &Value) -> Option<Str> {
    condition["message"].as_str().map(Str::from)
}

//! Envoy Gateway's manifests as Portico's, with the same policy on each route.
//!
//! There, a policy on a narrower target replaces those on wider ones. Here, settings merge and guards add up.

use std::collections::BTreeMap;

use portico_api::{
    CONTROLLER_NAME, Diagnostic, ENVOY_GATEWAY_GROUP, FieldPath, GROUP, Kind, Lacking, ObjectId, Severity,
};
use serde_json::Value;

const CONTROLLER: &str = "gateway.envoyproxy.io/gatewayclass-controller";
/// What Envoy Gateway fills in where a circuit breaker leaves a limit out.
const BREAKER_DEFAULT: u32 = 1024;
const BREAKER_LIMITS: [&str; 4] =
    ["maxConnections", "maxPendingRequests", "maxParallelRequests", "maxParallelRetries"];

/// Gives what did not carry over, less what a check of the result will find.
pub(super) fn migrate(documents: &mut Vec<Value>, is_beside: bool) -> Vec<Diagnostic> {
    let classes = documents.iter().filter(|it| kind_of(it) == Some(Kind::GatewayClass));
    let is_moving = |class: &Value| {
        (text(&class["metadata"]["name"]).to_owned(), class["spec"]["controllerName"] == CONTROLLER)
    };
    let mut migration =
        Migration { classes: classes.map(is_moving).collect(), losses: open_streams(documents), is_beside };
    documents.retain_mut(|document| migration.rewrite(document));
    migration.losses
}

/// Whether it is of Envoy Gateway's kinds, or its class.
pub(super) fn is_theirs(document: &Value) -> bool {
    group_of(document) == ENVOY_GATEWAY_GROUP || document["spec"]["controllerName"] == CONTROLLER
}

struct Migration {
    /// Whether each is Envoy Gateway's.
    classes: BTreeMap<String, bool>,
    losses: Vec<Diagnostic>,
    /// Whether the Gateways and routes are left out of the result.
    is_beside: bool,
}

/// There, the `authorization` of a Gateway or a ListenerSet also guards its TCP listeners.
fn open_streams(documents: &[Value]) -> Vec<Diagnostic> {
    let covers = |target: &Value, owner: &Value| {
        let names = |field: &str, name: &Value| target[field].is_null() || target[field] == *name;
        let mut listeners = owner["spec"]["listeners"].as_array().into_iter().flatten();
        target["kind"] == owner["kind"]
            && names("name", &owner["metadata"]["name"])
            && listeners.any(|it| it["protocol"] == "TCP" && names("sectionName", &it["name"]))
    };
    let opens_one = |policy: &&Value| {
        let mut owners = documents.iter().filter(|it| namespace_of(it) == namespace_of(policy));
        owners.any(|owner| targets(&policy["spec"]).any(|target| covers(target, owner)))
    };
    let policies = documents.iter().filter(|it| kind_of(it) == Some(Kind::SecurityPolicy));
    let loss = |policy: &Value| {
        let message =
            "Portico does not apply these rules to the target's TCP listeners, which would be open to all";
        let help = "limit their clients with a NetworkPolicy or `loadBalancerSourceRanges` before you move";
        Diagnostic::error("not-migrated", message, help)
            .at(&id_of(Kind::SecurityPolicy, policy), FieldPath::new("spec.authorization"))
    };
    policies.filter(|it| it["spec"]["authorization"].is_object()).filter(opens_one).map(loss).collect()
}

impl Migration {
    /// Whether the document stays.
    fn rewrite(&mut self, document: &mut Value) -> bool {
        let is_theirs = group_of(document) == ENVOY_GATEWAY_GROUP;
        let Some(kind) = kind_of(document) else {
            if is_theirs {
                let (kind, name) = (text(&document["kind"]), text(&document["metadata"]["name"]));
                let message = format!("{kind} `{name}` is left out, since Portico has no such kind");
                let help =
                    "for an EnvoyPatchPolicy, write `jsonPatches` in an EnvoyProxy against `portico render`";
                self.losses.push(Diagnostic::error("not-migrated", message, help));
            }
            return !is_theirs;
        };
        if !document["spec"].is_object() || !document["metadata"].is_object() {
            return true;
        }
        let id = id_of(kind, document);
        match kind {
            Kind::GatewayClass if self.classes.get(id.name.name.as_str()) == Some(&true) => {
                // A class's controller cannot be changed.
                document["metadata"] = serde_json::json!({"name": new_class(&id.name.name)});
                document["spec"]["controllerName"] = CONTROLLER_NAME.into();
            }
            Kind::Gateway => match self.classes.get(text(&document["spec"]["gatewayClassName"])) {
                Some(true) => {
                    document["spec"]["gatewayClassName"] =
                        new_class(text(&document["spec"]["gatewayClassName"])).into()
                }
                Some(false) => return true,
                None if self.is_beside => {}
                None => {
                    let message = "the class is not in the input, so the Gateway stays with a controller that cannot read Portico's kinds";
                    let loss =
                        Diagnostic::error("not-migrated", message, "add the GatewayClass to the input");
                    self.losses.push(loss.at(&id, FieldPath::new("spec.gatewayClassName")));
                }
            },
            _ if is_theirs => {
                document["apiVersion"] = kind.api_version().into();
                self.rewrite_own(&id, &mut document["spec"]);
            }
            _ => {}
        }
        regroup(&mut document["spec"]);
        true
    }

    fn rewrite_own(&mut self, id: &ObjectId, spec: &mut Value) {
        // The others stay, so that the object is refused until someone has looked at it.
        for field in Lacking::all(id.kind).filter(|field| field.severity == Severity::Warning) {
            for path in field.remove_from(spec) {
                self.note(
                    id,
                    path.as_str(),
                    &format!("`{path}` is left out, since Portico does not implement it"),
                    "do without it",
                );
            }
        }
        let merges = !spec["mergeType"].is_null();
        match id.kind {
            Kind::SecurityPolicy | Kind::EnvoyExtensionPolicy => {
                if !targets(spec).all(is_rule) {
                    spec["overridable"] = true.into();
                }
                if merges {
                    let message = "a request must pass this policy and the wider one, where Envoy Gateway merged their fields";
                    self.note(
                        id,
                        "spec.mergeType",
                        message,
                        "if both set the same feature, write one policy with all that holds",
                    );
                }
            }
            Kind::BackendTrafficPolicy | Kind::ClientTrafficPolicy => {
                if !merges && !targets(spec).all(is_whole_gateway) {
                    spec["mergeType"] = "Replace".into();
                }
                if let Some(breaker) = spec.get_mut("circuitBreaker").and_then(Value::as_object_mut) {
                    BREAKER_LIMITS
                        .into_iter()
                        .for_each(|limit| _ = breaker.entry(limit).or_insert(BREAKER_DEFAULT.into()));
                }
            }
            Kind::Backend => {
                for protocol in
                    spec.get_mut("appProtocols").and_then(Value::as_array_mut).into_iter().flatten()
                {
                    *protocol = text(protocol).replace(ENVOY_GATEWAY_GROUP, GROUP).into();
                }
                self.note(id, "spec", "Backends are off by default", "set `externalBackends` in the chart");
            }
            _ => {}
        }
    }

    fn note(&mut self, id: &ObjectId, field: &str, message: &str, help: &str) {
        self.losses.push(Diagnostic::warning("not-migrated", message, help).at(id, FieldPath::new(field)));
    }
}

fn new_class(name: &str) -> String {
    format!("{name}-portico")
}

/// In every reference to a kind that Portico has too.
fn regroup(value: &mut Value) {
    if value["group"] == ENVOY_GATEWAY_GROUP && Kind::find(GROUP, text(&value["kind"])).is_some() {
        value["group"] = GROUP.into();
    }
    match value {
        Value::Object(fields) => fields.values_mut().for_each(regroup),
        Value::Array(items) => items.iter_mut().for_each(regroup),
        _ => {}
    }
}

fn targets(spec: &Value) -> impl Iterator<Item = &Value> {
    let listed = ["targetRefs", "targetSelectors"].into_iter().filter_map(|field| spec[field].as_array());
    spec.get("targetRef").into_iter().chain(listed.flatten())
}

/// No target is narrower.
fn is_rule(target: &Value) -> bool {
    Kind::named(text(&target["kind"])).is_some_and(Kind::is_route) && !target["sectionName"].is_null()
}

/// No target is wider.
fn is_whole_gateway(target: &Value) -> bool {
    target["kind"] == Kind::Gateway.as_str() && target["sectionName"].is_null()
}

fn kind_of(document: &Value) -> Option<Kind> {
    Kind::find(group_of(document), text(&document["kind"]))
}

fn group_of(document: &Value) -> &str {
    text(&document["apiVersion"]).rsplit_once('/').map_or("", |(group, _)| group)
}

fn id_of(kind: Kind, document: &Value) -> ObjectId {
    ObjectId::new(
        kind,
        if kind.is_namespaced() { namespace_of(document) } else { "" },
        text(&document["metadata"]["name"]),
    )
}

fn namespace_of(document: &Value) -> &str {
    document["metadata"]["namespace"].as_str().unwrap_or("default")
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

//! Does to one manifest what the API server would: it becomes an object, or it is refused.

use portico_api::{Diagnostic, Kind, Object, ObjectId, Severity, ingress};
use serde_json::Value;

use crate::kinds;
use crate::limits::{self, MIB};
use crate::recognise::REMOVED_VERSION;
use crate::spelling::quote;
use crate::trail::Trail;
use crate::yaml::{DuplicateKey, Node, Span};

const TARGET_FIELDS: [&str; 3] = ["targetRef", "targetRefs", "targetSelectors"];

pub(crate) struct Admission {
    pub outcome: Outcome,
    /// Each with its place, where its field does not tell.
    pub diagnostics: Vec<(Diagnostic, Option<Span>)>,
}

pub(crate) enum Outcome {
    Admitted(Object),
    Refused {
        id: ObjectId,
        /// For a guard: closes the targets that can be made out.
        stand_in: Option<Object>,
        /// A guard that may have been meant for other targets too.
        is_aimless: bool,
    },
    /// Refused, and there is no telling which object it was.
    Nameless,
}

/// `slip` is what was wrong with the manifest's `apiVersion` or `kind`.
pub(crate) fn admit(kind: Kind, manifest: &Node, slip: Option<Diagnostic>) -> Admission {
    let mut duplicates = Vec::new();
    let mut value = manifest.to_json(&Trail::Root, &mut duplicates);
    let mut diagnostics: Vec<_> = duplicates.into_iter().map(duplicate_key).collect();
    let has_schema = slip.as_ref().is_none_or(|slip| slip.code != REMOVED_VERSION);
    let mut faults: Vec<_> = slip.into_iter().chain(too_large(manifest, &value)).collect();
    if has_schema {
        faults.extend(kinds::schema(kind).check(&mut value));
    }
    diagnostics.extend(faults.into_iter().map(|fault| (fault, None)));

    let mut object = None;
    if !diagnostics.iter().any(|(diagnostic, _)| diagnostic.is_error()) {
        object = Object::decode(kind, &value).map_err(|fault| diagnostics.push((*fault, None))).ok();
    }
    let id = object.as_ref().map(|object| object.id().clone()).or_else(|| identify(kind, &value));
    for (diagnostic, _) in &mut diagnostics {
        diagnostic.object.clone_from(&id);
    }
    let errors = || diagnostics.iter().map(|(diagnostic, _)| diagnostic).filter(|fault| fault.is_error());
    let outcome = match (object, id, errors().next()) {
        (Some(object), ..) => Outcome::Admitted(object),
        (None, Some(id), Some(fault)) => {
            let guards_ingresses = guards_ingresses(kind, &value);
            let stand_in = stand_in(&id, &mut value, fault);
            let is_aimless = kind.is_guard()
                && (errors().any(drops_targets)
                    || !stand_in.as_ref().is_some_and(|it| closes_all(it, &value)))
                || holds_guard_filter(&value)
                || guards_ingresses;
            Outcome::Refused { id, stand_in, is_aimless }
        }
        _ => Outcome::Nameless,
    };
    Admission { outcome, diagnostics }
}

fn duplicate_key(duplicate: DuplicateKey) -> (Diagnostic, Option<Span>) {
    let DuplicateKey { key, field, span, values_differ } = duplicate;
    let (severity, help) = if values_differ {
        (Severity::Error, "join the two, or remove one; kubectl would silently drop the first")
    } else {
        (Severity::Warning, "remove one; both have the same value")
    };
    let message = format!("the key {} is written twice", quote(&key));
    (Diagnostic { field, severity, ..Diagnostic::error("duplicate-key", message, help) }, Some(span))
}

fn too_large(manifest: &Node, value: &Value) -> Option<Diagnostic> {
    // Measuring costs a copy, which small manifests are spared.
    (manifest.span.len() > MIB && value.to_string().len() > limits::OBJECT_BYTES).then(|| {
        let message = format!("the object is larger than {} MiB", limits::OBJECT_BYTES / MIB);
        let help = "split it; the API server takes nothing larger";
        Diagnostic::error("limit-exceeded", message, help)
    })
}

fn identify(kind: Kind, manifest: &Value) -> Option<ObjectId> {
    let metadata = &manifest["metadata"];
    let namespace = match metadata.get("namespace") {
        _ if !kind.is_namespaced() => "",
        Some(namespace) => namespace.as_str()?,
        None => "default",
    };
    Some(ObjectId::new(kind, namespace, metadata["name"].as_str()?))
}

fn stand_in(id: &ObjectId, manifest: &mut Value, fault: &Diagnostic) -> Option<Object> {
    Object::refused(id.kind, manifest, fault).or_else(|| {
        // The mistake may be in the metadata, and must not cost the guard its stand-in.
        manifest["metadata"] = serde_json::json!(id.name);
        Object::refused(id.kind, manifest, fault)
    })
}

/// Whether the stand-in has every target that was written, each of a kind that it can close.
fn closes_all(stand_in: &Object, manifest: &Value) -> bool {
    let Object::Policy(policy) = stand_in else { return false };
    let targets = &policy.spec.targets;
    let named = targets.references().map(|(_, target)| &target.kind);
    let kinds = named.chain(targets.target_selectors.iter().map(|selector| &selector.kind));
    let closed =
        kinds.filter_map(|kind| Kind::named(kind)).filter(|&kind| policy.meta.id.kind.can_target(kind));
    let written = TARGET_FIELDS.iter().filter_map(|field| manifest["spec"].get(field));
    let written: usize = written.map(|targets| targets.as_array().map_or(1, Vec::len)).sum();
    written > 0 && closed.count() == written
}

/// Without such a route, its requests could go on to a wider one that has no guard.
fn holds_guard_filter(route: &Value) -> bool {
    let rules = route["spec"]["rules"].as_array().into_iter().flatten();
    let mut filters = rules.flat_map(|rule| rule["filters"].as_array().into_iter().flatten());
    filters.any(|filter| filter["type"] == "ExternalAuth" || filter.get("externalAuth").is_some())
}

/// The same holds for an Ingress's annotations. A class's parameters name the ConfigMap, which may guard every path.
fn guards_ingresses(kind: Kind, manifest: &Value) -> bool {
    let mut annotations = manifest["metadata"]["annotations"].as_object().into_iter().flatten();
    kind == Kind::IngressClassParameters
        || kind == Kind::Ingress && annotations.any(|(key, _)| ingress::looks_protective(key))
}

fn drops_targets(fault: &Diagnostic) -> bool {
    let field = fault.field.segments().nth(1);
    fault.code == "duplicate-key" && field.is_none_or(|field| TARGET_FIELDS.contains(&field))
}

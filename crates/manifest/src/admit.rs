//! Does to one manifest what the API server would: it becomes an object, or it is refused.

use portico_api::policy::PolicyTargets;
use portico_api::{Diagnostic, FieldPath, Kind, Object, ObjectId, Severity};
use serde_json::Value;

use crate::kinds;
use crate::limits::{self, MIB};
use crate::spelling::quote;
use crate::trail::Trail;
use crate::yaml::{DuplicateKey, Node, Span};

pub(crate) struct Admission {
    pub outcome: Outcome,
    /// Each with its place, where its field does not tell.
    pub diagnostics: Vec<(Diagnostic, Option<Span>)>,
}

pub(crate) enum Outcome {
    Admitted(Object),
    /// A guard has a stand-in that closes its targets, if those can be made out.
    Refused {
        id: ObjectId,
        stand_in: Option<Object>,
    },
    /// Refused, and there is no telling which object it was.
    Nameless,
}

/// `slip` is what was wrong with the manifest's `apiVersion` or `kind`.
pub(crate) fn admit(kind: Kind, manifest: &Node, slip: Option<Diagnostic>) -> Admission {
    let mut duplicates = Vec::new();
    let mut value = manifest.to_json(&Trail::Root, &mut duplicates);
    let mut diagnostics: Vec<_> = duplicates.into_iter().map(duplicate_key).collect();
    let faults =
        slip.into_iter().chain(too_large(manifest, &value)).chain(kinds::schema(kind).check(&mut value));
    diagnostics.extend(faults.map(|fault| (fault, None)));

    let mut object = None;
    if !diagnostics.iter().any(|(diagnostic, _)| diagnostic.is_error()) {
        object = Object::decode(kind, &value).map_err(|fault| diagnostics.push((*fault, None))).ok();
    }
    let id = object.as_ref().map(|object| object.id().clone()).or_else(|| identify(kind, &value));
    for (diagnostic, _) in &mut diagnostics {
        diagnostic.object.clone_from(&id);
    }
    let fault = diagnostics.iter().map(|(diagnostic, _)| diagnostic).find(|diagnostic| diagnostic.is_error());
    let outcome = match (object, id, fault) {
        (Some(object), ..) => Outcome::Admitted(object),
        (None, Some(id), Some(fault)) => Outcome::Refused { stand_in: stand_in(&id, value, fault), id },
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
        Diagnostic { field: FieldPath::ROOT, ..Diagnostic::error("limit-exceeded", message, help) }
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

fn stand_in(id: &ObjectId, mut manifest: Value, fault: &Diagnostic) -> Option<Object> {
    // The mistake may be in the metadata, and must not cost the guard its stand-in.
    let names_only = serde_json::json!(id.name);
    let object = Object::refused(id.kind, &manifest, fault).or_else(|| {
        manifest["metadata"] = names_only;
        Object::refused(id.kind, &manifest, fault)
    });
    object.filter(
        |object| matches!(object, Object::Policy(policy) if policy.spec.targets != PolicyTargets::default()),
    )
}

//! `metadata`, and selecting by its labels.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use serde::Deserialize;
use serde_json::Value;

use crate::schema::format::{DNS_LABEL, Format, LABEL_VALUE, QUALIFIED_NAME, is_qualified_name};
use crate::schema::{Schema, any, boolean, list, long_integer, map, object, refuse, text};

const ANNOTATION_BYTES: usize = 256 * 1024;

const ANNOTATION_KEY: Format =
    Format { accepts: |key| is_qualified_name(&key.to_ascii_lowercase()), ..QUALIFIED_NAME };

const TIME: Format = Format {
    what: "a time",
    help: "write it like `2025-01-31T12:00:00Z`",
    accepts: |text| Time::deserialize(Value::from(text)).is_ok(),
};

pub(super) fn metadata(name: Format, is_namespaced: bool) -> Schema {
    object([
        ("name", text().format(name).or_zero().required()),
        ("namespace", if is_namespaced { text().format(DNS_LABEL).or_zero() } else { text() }),
        ("labels", labels()),
        ("annotations", annotations()),
        ("creationTimestamp", text().format(TIME)),
        ("deletionGracePeriodSeconds", long_integer()),
        ("deletionTimestamp", text().format(TIME)),
        ("finalizers", list(text().format(QUALIFIED_NAME))),
        ("generateName", text()),
        ("generation", long_integer()),
        ("managedFields", list(any())),
        ("ownerReferences", list(owner())),
        ("resourceVersion", text()),
        ("selfLink", text()),
        ("uid", text()),
    ])
}

pub(super) fn labels() -> Schema {
    map(text().format(LABEL_VALUE)).keys(QUALIFIED_NAME)
}

pub(super) fn label_selector() -> Schema {
    let requirement =
        object([("key", text().required()), ("operator", text().required()), ("values", list(text()))]);
    object([("matchLabels", map(text())), ("matchExpressions", list(requirement))])
}

fn annotations() -> Schema {
    map(text()).keys(ANNOTATION_KEY).rule(|annotations| {
        let entries = annotations.as_object().into_iter().flatten();
        let bytes: usize = entries.map(|(key, value)| key.len() + value.as_str().map_or(0, str::len)).sum();
        if bytes > ANNOTATION_BYTES {
            return refuse(format!("the annotations take {bytes} bytes"), "keep them within 256 KiB");
        }
        Ok(())
    })
}

fn owner() -> Schema {
    object(["apiVersion", "kind", "name", "uid"].map(|field| (field, text().or_zero().required())))
        .with([("blockOwnerDeletion", boolean()), ("controller", boolean())])
}

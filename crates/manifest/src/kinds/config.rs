//! ConfigMap and Secret. No message here may quote a value.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;

use crate::limits::MIB;
use crate::schema::format::{Format, is_made_of};
use crate::schema::{Schema, Verdict, boolean, has, map, object, refuse, refuse_at, text};

const KEY: Format = Format {
    what: "a valid key",
    help: "use up to 253 letters, digits, `-`, `_` and `.`, and do not start with `..`",
    accepts: |key| key.len() <= 253 && is_made_of(key, "-_.") && key != "." && !key.starts_with(".."),
};

pub(super) fn config_map() -> Schema {
    object([("data", map(text()).keys(KEY)), ("binaryData", encoded_map("data")), ("immutable", boolean())])
        .rule(|config| fits(config, "data", "binaryData"))
        .rule(|config| match entries(&config["binaryData"]).find(|(key, _)| has(&config["data"], key)) {
            Some((key, _)) => {
                refuse_at(format!("binaryData[{key}]"), "`data` has this key too", "remove one")
            }
            None => Ok(()),
        })
}

pub(super) fn secret() -> Schema {
    object([
        ("type", text()),
        ("data", encoded_map("stringData")),
        ("stringData", map(text()).keys(KEY)),
        ("immutable", boolean()),
    ])
    .rule(|secret| fits(secret, "stringData", "data"))
    .rule(has_the_keys_of_its_type)
}

fn encoded_map(plain_field: &'static str) -> Schema {
    let value = text().text_rule(move |encoded| match decoded_len(encoded) {
        Some(_) => Ok(()),
        None => refuse(
            "the value is not base64",
            format!("encode it with `base64`, or put the plain text under `{plain_field}`"),
        ),
    });
    map(value).keys(KEY)
}

fn decoded_len(encoded: &str) -> Option<usize> {
    BASE64_STANDARD.decode(encoded.replace(['\r', '\n'], "")).ok().map(|bytes| bytes.len())
}

fn fits(object: &Value, plain_field: &str, encoded_field: &str) -> Verdict {
    let plain = entries(&object[plain_field]).map(|(_, value)| value.len());
    let encoded = entries(&object[encoded_field]).filter(|(key, _)| !has(&object[plain_field], key));
    let bytes: usize = plain.chain(encoded.filter_map(|(_, value)| decoded_len(value))).sum();
    if bytes > MIB {
        return refuse(format!("the values take {bytes} bytes"), "keep them within 1 MiB");
    }
    Ok(())
}

fn has_the_keys_of_its_type(secret: &Value) -> Verdict {
    let r#type = secret["type"].as_str().unwrap_or_default();
    let needed: &[&str] = match r#type {
        "kubernetes.io/tls" => &["tls.crt", "tls.key"],
        "kubernetes.io/ssh-auth" => &["ssh-privatekey"],
        "kubernetes.io/dockercfg" => &[".dockercfg"],
        "kubernetes.io/dockerconfigjson" => &[".dockerconfigjson"],
        _ => &[],
    };
    match needed.iter().find(|key| !has(&secret["data"], key) && !has(&secret["stringData"], key)) {
        Some(key) => refuse_at(
            format!("data[{key}]"),
            format!("a Secret of type `{type}` needs the key `{key}`"),
            "add it under `data` or `stringData`",
        ),
        None => Ok(()),
    }
}

fn entries(map: &Value) -> impl Iterator<Item = (&str, &str)> {
    map.as_object().into_iter().flatten().filter_map(|(key, value)| Some((key.as_str(), value.as_str()?)))
}

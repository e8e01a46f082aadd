//! Diagnostics as Events, for `kubectl describe`.

use std::fmt::Write;

use k8s_openapi::api::core::v1::{Event, EventSource, ObjectReference};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use k8s_openapi::jiff::Timestamp;
use kube::api::{ObjectMeta, PostParams};
use kube::{Api, Client};
use portico_api::{Diagnostic, ObjectId};
use portico_model::Fingerprint;

use super::observation::Stored;
use crate::api::{Error, FIELD_MANAGER, timely};

const MAX_MESSAGE_BYTES: usize = 1024;
/// Leaves room for the hash in a name of 253.
const MAX_NAME_BYTES: usize = 230;

/// Returns whether the Event is new. Its name is a hash of what it says, so no replica says it twice.
pub(super) async fn post(
    client: &Client,
    id: &ObjectId,
    stored: &Stored,
    diagnostic: &Diagnostic,
) -> Result<bool, Error> {
    let message = message(id, diagnostic);
    let hash = Fingerprint::of(&(&stored.uid, stored.generation, &message)).to_string();
    let stem = clip(&id.name.name, MAX_NAME_BYTES).trim_end_matches(['-', '.']);
    let name = format!("{stem}.{}", clip(&hash, 16));
    let namespace = Some(id.namespace().to_string()).filter(|namespace| !namespace.is_empty());
    let events = Api::<Event>::namespaced(client.clone(), namespace.as_deref().unwrap_or("default"));
    if timely(events.get(&name)).await.is_ok() {
        return Ok(false);
    }

    let now = Some(Time(Timestamp::now()));
    let event = Event {
        metadata: ObjectMeta { name: Some(name), ..ObjectMeta::default() },
        involved_object: ObjectReference {
            api_version: Some(stored.served.api_version.to_string()),
            kind: Some(id.kind.to_string()),
            name: Some(id.name.name.to_string()),
            namespace,
            uid: Some(stored.uid.to_string()),
            ..ObjectReference::default()
        },
        type_: Some("Warning".to_owned()),
        reason: Some(reason(&diagnostic.code)),
        message: Some(message),
        source: Some(EventSource { component: Some(FIELD_MANAGER.to_owned()), host: None }),
        first_timestamp: now.clone(),
        last_timestamp: now,
        count: Some(1),
        ..Event::default()
    };
    match timely(events.create(&PostParams::default(), &event)).await {
        Ok(_) => Ok(true),
        Err(error) if error.is_conflict() => Ok(false),
        Err(error) => Err(error),
    }
}

fn clip(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

/// `unknown-field` as `UnknownField`.
fn reason(code: &str) -> String {
    let words = code.split('-').filter_map(|word| word.split_at_checked(1));
    words.map(|(first, rest)| first.to_uppercase() + rest).collect()
}

fn message(id: &ObjectId, diagnostic: &Diagnostic) -> String {
    let mut place = diagnostic.field.to_string();
    if let Some(other) = diagnostic.object.as_ref().filter(|object| *object != id) {
        place = format!("{other} {place}");
    }
    if let Some(position) = diagnostic.inner_position {
        write!(place, ", line {}", position.line).ok();
    }
    let problem = match place.trim_end() {
        "" => diagnostic.message.clone(),
        place => format!("{place}: {}", diagnostic.message),
    };
    let help = clip(&diagnostic.help, MAX_MESSAGE_BYTES / 2);
    let problem = clip(&problem, MAX_MESSAGE_BYTES - help.len() - ". Help: ".len());
    format!("{}. Help: {help}", problem.trim_end_matches('.'))
}

#[cfg(test)]
mod tests {
    use portico_api::{FieldPath, Kind, TextPosition};

    use super::*;

    #[test]
    fn an_event_has_the_place_the_line_and_the_help() {
        let policy = ObjectId::new(Kind::EnvoyExtensionPolicy, "shop", "guard");
        let script = ObjectId::new(Kind::ConfigMap, "shop", "script");
        let mut fault = Diagnostic::error("lua-syntax", "`end` expected", "close the block")
            .at(&script, FieldPath::new("data[lua]"));
        fault.inner_position = Some(TextPosition { line: 3, column: None });
        assert_eq!(reason(&fault.code), "LuaSyntax");
        assert_eq!(
            message(&policy, &fault),
            "ConfigMap shop/script data[lua], line 3: `end` expected. Help: close the block"
        );

        fault.message = "é".repeat(5000);
        let long = message(&policy, &fault);
        assert!(long.len() <= MAX_MESSAGE_BYTES && long.ends_with("close the block"));
    }
}

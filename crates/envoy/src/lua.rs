//! A script as a Lua filter in each of its routes, and as one entry in their table.
//!
//! The messages are declared here because `envoy-types` lacks `shared_vm_id` (see `proto/envoy/lua.proto`).

use envoy_types::pb::envoy::config::core::v3::{DataSource, TypedExtensionConfig};
use envoy_types::pb::envoy::extensions::filters::http::lua::v3 as upstream;
use envoy_types::pb::google::protobuf::{Any, BoolValue};
use portico_model::{Fingerprint, Script};
use prost::{Message, Name};
use serde_json::{Map, Value};

use crate::proto::{boolean, inline};
use crate::structure::Struct;

/// Runs in a script's place if the entry is not found, as when another filter has taken the request's route away.
const CLOSED: &str = "function envoy_on_request(h) h:respond({[':status']='500'}) end";

pub(crate) fn filter(script: &Script) -> TypedExtensionConfig {
    entry_filter(script.origin.path(), Map::new())
}

/// Runs the table's entry of this name.
pub(crate) fn entry_filter(name: String, context: Map<String, Value>) -> TypedExtensionConfig {
    with_context(name, "closed", CLOSED, context)
}

/// A filter with a script of Portico's. All of one `vm_id` and `source` share their Lua states.
pub(crate) fn own_filter(name: String, vm_id: &str, source: &str) -> TypedExtensionConfig {
    with_context(name, vm_id, source, Map::new())
}

pub(crate) fn own_settings(vm_id: &str, source: &str) -> Any {
    let settings =
        LuaPerRoute { source_code: inline(source), filter_context: None, shared_vm_id: vm_id.into() };
    Any { type_url: upstream::LuaPerRoute::type_url(), value: settings.encode_to_vec() }
}

fn with_context(
    name: String,
    vm_id: &str,
    source: &str,
    context: Map<String, Value>,
) -> TypedExtensionConfig {
    let lua = Lua {
        filter_context: (!context.is_empty()).then(|| Struct::from_json(context)),
        default_source_code: inline(source),
        // Or a script that changes a header could lead the request to another route, past that route's guards.
        clear_route_cache: boolean(false),
        shared_vm_id: vm_id.into(),
    };
    let config = Any { type_url: upstream::Lua::type_url(), value: lua.encode_to_vec() };
    TypedExtensionConfig { name, typed_config: Some(config) }
}

pub(crate) fn settings(script: &Script) -> Any {
    let name = script.origin.path();
    let context = script.context.values();
    // Scripts of one id share their globals. A new context starts afresh, since they may hold what the old one said.
    let secret_keys = script.context.secrets().keys().map(|key| format!(" {key}"));
    let shared_vm_id =
        format!("{name} {}{}", Fingerprint::of(&script.context), String::from_iter(secret_keys));
    let settings = LuaPerRoute {
        source_code: inline(&portico_lua_runtime::wrap(script, &name)),
        filter_context: (!context.is_empty()).then(|| Struct::from_json(context)),
        shared_vm_id,
    };
    Any { type_url: upstream::LuaPerRoute::type_url(), value: settings.encode_to_vec() }
}

/// Takes the secret values out of [`settings`] in their JSON form, and the hash that guesses could be tried against.
pub(crate) fn redact(settings: &mut Value) {
    let id = settings["shared_vm_id"].as_str().unwrap_or_default().to_owned();
    if let [name, _, secret_keys @ ..] = &Vec::from_iter(id.split(' '))[..]
        && !secret_keys.is_empty()
    {
        settings["shared_vm_id"] = format!("{name} [redacted] {}", secret_keys.join(" ")).into();
        secret_keys.iter().for_each(|key| settings["filter_context"][key] = "[redacted]".into());
    }
}

/// Envoy's reason for not loading a script, without the script's name. `None` if it is about something else.
pub fn load_failure<'m>(script: &Script, message: &'m str) -> Option<&'m str> {
    message.split_once(&format!("{}: ", script.origin.path())).map(|(_, reason)| reason)
}

#[derive(Message)]
struct Lua {
    #[prost(message, optional, tag = "3")]
    default_source_code: Option<DataSource>,
    #[prost(message, optional, tag = "5")]
    clear_route_cache: Option<BoolValue>,
    #[prost(message, optional, tag = "6")]
    filter_context: Option<Struct>,
    #[prost(string, tag = "9")]
    shared_vm_id: String,
}

#[derive(Message)]
struct LuaPerRoute {
    #[prost(message, optional, tag = "3")]
    source_code: Option<DataSource>,
    #[prost(message, optional, tag = "4")]
    filter_context: Option<Struct>,
    #[prost(string, tag = "7")]
    shared_vm_id: String,
}

#[cfg(test)]
mod tests {
    use envoy_types::pb::envoy::config::route::v3::RouteConfiguration;
    use portico_model::Context;
    use serde_json::json;

    use super::*;
    use crate::fixtures::origin;

    const NAME: &str = "EnvoyExtensionPolicy/shop/web/spec.lua[0]";

    fn script(open: &Value, secrets: &[(&str, &str)]) -> Script {
        let secrets = secrets.iter().map(|&(key, value)| (key.into(), value.into()));
        Script {
            origin: origin("EnvoyExtensionPolicy", "spec.lua[0]"),
            program: "-- nothing".into(),
            context: Context::new(open.as_object().unwrap().clone(), secrets.collect()),
            rules: Default::default(),
            backends: Default::default(),
            fail_open: false,
        }
    }

    fn script_entry(script: &Script) -> Vec<u8> {
        crate::Entry::Script(script.clone().into()).encode()
    }

    fn printed(script: &Script) -> Value {
        let table = crate::to_json(&RouteConfiguration::type_url(), &script_entry(script)).unwrap();
        table["typed_per_filter_config"][NAME].clone()
    }

    #[test]
    fn the_context_arrives_whole_and_always_as_the_same_bytes() {
        let context = json!({"": "", "a": [1.5, null, false], "b": {"c": {}, "d": []}, "e": "x", "f": true});
        let script = script(&context, &[]);
        assert_eq!(printed(&script)["filter_context"], context);
        assert_eq!(script_entry(&script), script_entry(&script));
    }

    #[test]
    fn nothing_that_is_printed_depends_on_a_secret() {
        let with = |value| script(&json!({"open": "shown"}), &[("key", value)]);
        assert_eq!(printed(&with("a"))["filter_context"], json!({"key": "[redacted]", "open": "shown"}));
        assert_eq!(printed(&with("a")), printed(&with("b")));
        assert_ne!(script_entry(&with("a")), script_entry(&with("b")));
    }
}

//! The table as annotations for the Lua language server, LuaLS.

use itertools::Itertools;
use portico_lua_runtime::RESERVED_PREFIXES;

use super::{HANDLE, Kind, LOGGING, Method, Parameter, Phase, Returns, Sample, TYPES, Type};
use crate::rules;

/// What the table does not describe: globals, the tables that methods take, and `json`.
const PREAMBLE: &str = include_str!("preamble.lua");

/// The class that has the methods of every type.
const BASE: &str = "Object";

/// A definitions file that gives editors Envoy's types and methods, and the module `json`.
pub fn definitions() -> String {
    let base = format!("---@class envoy.{BASE}\nlocal {BASE} = {{}}\n");
    let logging = LOGGING.iter().map(|method| function(BASE, method, None));
    let classes = held_types().map(class);
    [PREAMBLE.to_owned(), base].into_iter().chain(logging).chain(classes).join("\n") + "\nreturn json\n"
}

/// Those whose objects a script can get hold of.
pub(super) fn held_types() -> impl Iterator<Item = &'static Type> {
    TYPES.iter().filter(|r#type| !r#type.methods.is_empty())
}

/// `header map` becomes `HeaderMap`.
pub(super) fn class_name(type_name: &str) -> String {
    type_name.split(' ').map(|word| word[..1].to_uppercase() + &word[1..].to_lowercase()).collect()
}

fn class(r#type: &Type) -> String {
    let name = class_name(r#type.name);
    let head = format!("---{}\n---@class envoy.{name}: envoy.{BASE}\nlocal {name} = {{}}\n", r#type.about);
    let methods = r#type.methods.iter().map(|method| function(&name, method, Some(r#type)));
    std::iter::once(head).chain(methods).join("\n")
}

fn function(class: &str, method: &Method, owner: Option<&Type>) -> String {
    let mut lines = vec![description(method, owner)];
    lines.extend(is_forbidden(method, owner).then(|| "@deprecated".to_owned()));
    lines.extend(method.parameters.iter().map(|it| format!("@param {} {}", it.name, it.lua_type())));
    lines.extend(method.result_types().iter().map(|r#type| format!("@return {type}")));
    let names = method.parameters.iter().map(|parameter| parameter.name).format(", ");
    format!("---{}\nfunction {class}:{}({names}) end\n", lines.join("\n---"), method.name)
}

fn is_forbidden(method: &Method, owner: Option<&Type>) -> bool {
    owner.is_some_and(|owner| owner.name == HANDLE)
        && rules::ban(&format!("{HANDLE}:{}", method.name)).is_some()
}

/// What the method does, and then when it may be used.
pub(super) fn description(method: &Method, owner: Option<&Type>) -> String {
    let writes_shared_state = method.name == "set" && owner.is_some_and(|owner| !owner.lives_forever);
    let reserved = RESERVED_PREFIXES.iter().map(|prefix| format!("`{prefix}`")).join(" or ");
    let notes = [
        (true, method.about.to_owned()),
        (method.waits, "**Waits.**".into()),
        (method.phase == Some(Phase::Request), "**Request phase only.**".into()),
        (is_forbidden(method, owner), "**Strict forbids it.**".into()),
        (writes_shared_state, format!("**Strict forbids names that start with {reserved}**")),
    ];
    notes.into_iter().filter_map(|(applies, note)| applies.then_some(note)).join(" ")
}

impl Parameter {
    pub(super) fn lua_type(&self) -> &'static str {
        match self.kind {
            Kind::Text | Kind::Bytes => "string|number",
            Kind::OptionalText | Kind::OptionalBytes => "(string|number)?",
            Kind::Integer => "number",
            Kind::Headers => "envoy.Headers",
            Kind::Flag => "boolean?",
            Kind::Other(r#type) => r#type,
        }
    }
}

impl Method {
    pub(super) fn result_types(&self) -> Vec<String> {
        let only = match &self.returns {
            Returns::Nothing => return Vec::new(),
            Returns::Computed(types) => return types.iter().map(ToString::to_string).collect(),
            Returns::Object(name) => &format!("envoy.{}", class_name(name)),
            Returns::Sample(Sample::Text(_)) => "string",
            Returns::Sample(Sample::List(_)) => "string[]",
            Returns::Sample(Sample::Seconds(_)) => "integer",
            Returns::Sample(Sample::Boolean(_)) => "boolean",
        };
        vec![format!("{only}{}", if self.may_be_absent { "?" } else { "" })]
    }
}

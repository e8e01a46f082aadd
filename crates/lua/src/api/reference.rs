//! The table as a page of the manual. `reference.md` has the text around it.

use itertools::Itertools;

use super::definitions::{class_name, description, held_types};
use super::{LOGGING, Method, Type};

pub(super) fn page() -> String {
    include_str!("reference.md")
        .replace("{types}", &held_types().map(section).join("\n\n"))
        .replace("{logging}", &table(LOGGING, None))
}

fn section(r#type: &Type) -> String {
    let notes = [
        Some(r#type.about),
        r#type.iterator.map(|_| "`pairs` works on it."),
        r#type.lives_forever.then_some("It never dies."),
    ];
    let (name, notes) = (class_name(r#type.name), notes.iter().flatten().format(" "));
    format!("## {name}\n\n{notes}\n\n{}", table(r#type.methods, Some(r#type)))
}

fn table(methods: &[Method], owner: Option<&Type>) -> String {
    let rows = methods.iter().map(|method| {
        let parameters = method.parameters.iter().map(|parameter| {
            format!("{}{}", parameter.name, if parameter.lua_type().ends_with('?') { "?" } else { "" })
        });
        let results = method.result_types().iter().map(|r#type| result(r#type)).join(", ");
        format!(
            "| `{}({})` | {results} | {} |",
            method.name,
            parameters.format(", "),
            description(method, owner)
        )
    });
    format!("| Method | Gives | Description |\n|---|---|---|\n{}", rows.format("\n"))
}

/// With a link, if it is one of Envoy's types.
fn result(lua_type: &str) -> String {
    let shown = lua_type.replace("envoy.", "").replace('|', "\\|");
    let class = shown.trim_end_matches('?');
    if held_types().any(|r#type| class_name(r#type.name) == class) {
        format!("[`{shown}`](#{})", class.to_lowercase())
    } else {
        format!("`{shown}`")
    }
}

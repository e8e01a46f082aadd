//! ConfigMaps whose keys are the names of headers. An error goes on from the ConfigMap's name.

use portico_api::Str;
use portico_api::core::ConfigMap;

use crate::reader::Parsed;
use crate::{Text, value};

pub fn header_map(map: &ConfigMap) -> impl Iterator<Item = Parsed<(Str, Text)>> {
    entries(map, Text::parse)
}

/// For one in whose values `$` is plain text.
pub fn literal_header_map(map: &ConfigMap) -> impl Iterator<Item = Parsed<(Str, Str)>> {
    entries(map, value::line)
}

fn entries<T>(map: &ConfigMap, parse: fn(&str) -> Parsed<T>) -> impl Iterator<Item = Parsed<(Str, T)>> {
    map.data.iter().map(move |(name, text)| {
        let entry = value::writable_header(name).and_then(|name| Ok((name, parse(text.trim())?)));
        entry.map_err(|wanted| format!("has `{name}`, which {wanted}"))
    })
}

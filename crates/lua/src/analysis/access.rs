//! Reading and writing globals and fields, which is where a script gets hold of what is forbidden.

use portico_model::{Finding, Str};

use super::Walker;
use super::values::{Slot, Value, Values};
use crate::api::{self, HANDLE};
use crate::finding::Code;
use crate::rules;

/// The built-in tables that hold something forbidden.
const GUARDED: [&str; 3] = ["_G", "os", "string"];

impl Walker<'_> {
    pub(super) fn global(&mut self, name: &Str, at: usize) -> Values {
        let mut values = self.store.get(&Slot::Global(name.clone()));
        // A script may have a `load` or `debug` of its own. Functions run after the top-level code.
        let replaced = if self.functions.is_empty() { &self.notes.replaced } else { &self.store.replaced };
        if let Some(builtin) = rules::GLOBALS.iter().find(|builtin| *builtin == name) {
            values.add(Value::Builtin(builtin));
        } else if let Some(ban) = rules::ban(name).filter(|_| !replaced.contains(name)) {
            self.refuse(at, ban.finding());
        } else {
            self.notes.read.entry(name.clone()).or_insert(at);
            values.add(Value::MaybeMissing(name.clone()));
        }
        values
    }

    pub(super) fn set_global(&mut self, name: &Str, values: &Values, at: usize) {
        self.notes.assigned.entry(name.clone()).or_insert(at);
        self.store.put(Slot::Global(name.clone()), values);
    }

    pub(super) fn index(&mut self, table: &Values, key: &Values, at: usize) -> Values {
        let mut found = Values::default();
        for owner in table.alternatives() {
            for name in key.texts() {
                found.merge(&self.field(owner, name, at));
            }
            if key.is_empty() || key.alternatives().any(|key| !matches!(key, Value::Text(_))) {
                self.computed_field(owner, key, at);
                found.add(Value::Unknown);
            }
        }
        if table.is_open() {
            key.texts().for_each(|name| self.field_of_anything(name, at));
        }
        found
    }

    fn field(&mut self, owner: &Value, name: &Str, at: usize) -> Values {
        match *owner {
            Value::Builtin("_G") => return self.global(name, at),
            Value::Builtin(library) => self.refuse_if_banned(&format!("{library}.{name}"), at),
            Value::Object(..) if name.starts_with("__") => self.refuse(at, internals(name)),
            Value::Object(r#type, _) if api::method(r#type, name).is_some() => {
                self.refuse_if_banned(&format!("{type}:{name}"), at);
            }
            Value::Object(..) => return Value::MaybeMissing(name.clone()).into(),
            Value::Table(id) => {
                // The table may also be filled, or given a metatable, out of sight.
                let mut values = self.store.get(&Slot::Field(id, name.clone()));
                values.add(Value::Unknown);
                self.field_of_anything(name, at);
                return values;
            }
            _ => {}
        }
        Values::unknown()
    }

    /// A field of something that the analysis has lost track of is judged by its name alone.
    fn field_of_anything(&mut self, name: &Str, at: usize) {
        if self.store.own_fields.contains(name) {
            return;
        }
        self.refuse_if_banned(&format!("{HANDLE}:{name}"), at);
        if self.store.escaped.contains("_G") {
            self.refuse_if_banned(name, at);
        }
        for library in GUARDED {
            if self.store.escaped.contains(library) || self.store.escaped.contains("_G") {
                self.refuse_if_banned(&format!("{library}.{name}"), at);
            }
        }
    }

    pub(super) fn computed_field(&mut self, owner: &Value, key: &Values, at: usize) {
        match *owner {
            // `string` is left out: `string[name]` is ordinary Lua, and bytecode is harmless without `load`.
            Value::Builtin(library @ ("_G" | "os")) => {
                let is_harmless = |key: &Value| match key {
                    Value::Text(_) | Value::Integer(_) => true,
                    Value::Prefix(start) if library == "_G" => {
                        let sensitive = rules::BANS.iter().map(|ban| ban.name);
                        !sensitive
                            .chain(GUARDED)
                            .chain(["require"])
                            .any(|name| name.starts_with(start.as_str()))
                    }
                    _ => false,
                };
                if key.is_empty() || !key.alternatives().all(is_harmless) {
                    let finding = Code::ComputedName.finding(
                        format!("`{library}` is read under a computed name, which could be a forbidden one"),
                        "put what may be chosen in a table of your own: `local actions = { allow = allow }`",
                    );
                    self.refuse(at, finding);
                }
            }
            Value::Table(id) => {
                let keys: Vec<_> = self.store.keys(id).take(MAX_KEYS_TRIED).cloned().collect();
                self.compare(key, keys);
            }
            _ => {}
        }
    }

    pub(super) fn set_field(&mut self, table: &Values, key: &Values, values: &Values, at: usize) {
        self.store.escape(values);
        self.store.escape(key);
        for name in key.texts() {
            self.store.own_fields.insert(name.clone());
            for owner in table.iter() {
                match *owner {
                    Value::Builtin("_G") => self.set_global(name, values, at),
                    Value::Table(id) => self.store.put(Slot::Field(id, name.clone()), values),
                    _ => {}
                }
            }
        }
        if key.texts().count() < key.alternatives().count().max(1) {
            self.store.escape(table);
        }
    }

    fn refuse_if_banned(&mut self, name: &str, at: usize) {
        if let Some(ban) = rules::ban(name) {
            self.refuse(at, ban.finding());
        }
    }
}

/// Of a table that is looked up by a header's value.
const MAX_KEYS_TRIED: usize = 16;

fn internals(name: &str) -> Finding {
    Code::Forbidden.finding(
        format!("`{name}` is not allowed in Strict mode: it reaches into Envoy's own objects"),
        "call the object's methods",
    )
}

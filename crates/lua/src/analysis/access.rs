//! Reading and writing globals and fields, which is where a script gets hold of what is forbidden.

use std::collections::BTreeSet;

use portico_model::{Finding, Str};

use super::Walker;
use super::names::is_slip;
use super::store::Slot;
use super::trace::{Holder, Step};
use super::values::{Id, Owner, Value, Values};
use crate::api::{self, HANDLE};
use crate::finding::Code;
use crate::rules;

/// The built-in tables that hold something forbidden.
const GUARDED: [&str; 3] = ["_G", "os", "string"];

/// Forbidden names that tables of data and Envoy's objects have too.
const EVERYDAY_NAMES: [&str; 9] =
    ["buffer", "debug", "dump", "io", "load", "module", "package", "remove", "rename"];

/// Of a table, in which a misspelt function is looked for.
const MAX_FIELDS_COMPARED: usize = 32;

impl Walker<'_> {
    pub(super) fn global(&mut self, name: &Str, at: usize) -> Values {
        let mut values = self.read(Slot::Global(name.clone()));
        // A script may have a `load` or `debug` of its own. Functions run after the top-level code.
        let replaced =
            if self.position.functions.is_empty() { &self.notes.replaced } else { &self.store.replaced };
        let is_own = replaced.contains(name);
        if let Some(builtin) = rules::globals(&self.check.rules).find(|builtin| builtin == name) {
            values.add(Value::Builtin(builtin));
            self.notes.names.asks_for_version |= builtin == "_VERSION";
        } else if is_own || !self.refuse_if_banned(name, at) {
            self.note_read(name, at);
            values.add(Value::MaybeMissing(name.clone()));
        }
        values
    }

    pub(super) fn set_global(&mut self, name: &Str, values: &Values, at: usize) {
        self.note_assignment(name, at);
        self.bind(Slot::Global(name.clone()), values);
    }

    pub(super) fn index(&mut self, table: &Values, key: &Values, at: usize) -> Values {
        let only_key = key.texts().next().filter(|_| key.seen().count() == 1);
        let mut found = Values::default();
        let is_computed = !key.is_constant() || key.texts().next().is_none();
        for owner in table.alternatives() {
            // A table's contents include what it has under each name.
            for name in key.texts().filter(|_| !(is_computed && matches!(owner, Value::Table(_)))) {
                found.merge(&self.field(owner, name, at));
            }
            if is_computed {
                found.merge(&self.computed_field(owner, key, at));
            }
        }
        let Some(name) = only_key else {
            // With several names, the script is searching, and cannot expect to find each.
            self.notes.names.probe(&found);
            return found.blurred();
        };
        self.check_called(table, at);
        if table.is_open() || table.tables().next().is_some() {
            self.field_of_anything(name, at);
        }
        found.blurred().held_by(Holder::Field(name.clone()))
    }

    fn field(&mut self, owner: &Value, name: &Str, at: usize) -> Values {
        match *owner {
            Value::Builtin("_G") => return self.global(name, at),
            Value::Builtin(library) => return self.member(library, name, at),
            Value::Object(..) if name.starts_with("__") => self.refuse(at, internals(name)),
            Value::Object(r#type, phase) => {
                self.refuse_if_banned(&format!("{type}:{name}"), at);
                return match api::method(r#type, name) {
                    Some(method) => Value::Method(r#type, method.name, phase).into(),
                    None => Value::Absent(Owner::Envoy(r#type), name.clone()).into(),
                };
            }
            Value::Table(id) => return self.own_field(id, name),
            Value::Unseen => return Value::Unseen.into(),
            _ => {}
        }
        Values::unknown()
    }

    fn member(&mut self, library: &'static str, name: &Str, at: usize) -> Values {
        let added = Slot::Member(library, name.clone());
        let mut values = self.store.get(&added);
        if rules::members(library).next().is_none() {
            return Values::unknown();
        }
        if self.store.has(&added) {
            values.add(Value::Unseen);
        } else if self.refuse_if_banned(&format!("{library}.{name}"), at) {
            return Values::unknown();
        } else if let Some(finding) = rules::refuse_io(name).filter(|_| library == "io") {
            self.refuse(at, finding);
        }
        values.add(match rules::members(library).find(|member| member == name) {
            Some(member) => Value::Member(library, member),
            None => Value::Absent(Owner::Library(library), name.clone()),
        });
        values
    }

    /// Looks in the table, and in those that its metatables name as `__index`.
    fn own_field(&mut self, table: Id, name: &Str) -> Values {
        let mut values = Values::from(Value::Unseen);
        if self.should_have(table, name) {
            values.add(Value::Absent(Owner::Table(table), name.clone()));
        }
        let (mut searched, mut pending) = (BTreeSet::new(), vec![table]);
        while let Some(table) = pending.pop() {
            if !searched.insert(table) {
                continue;
            }
            let field = Slot::Field(table, name.clone());
            values.merge(&self.store.get(&field));
            if self.store.has(&field) {
                continue;
            }
            for metatable in self.store.get(&Slot::Metatable(table)).tables() {
                pending.extend(self.store.get(&Slot::Field(metatable, "__index".into())).tables());
            }
        }
        values
    }

    /// Any table may be asked for a callback that nobody has given it. Not so a module, or with a name misspelt.
    fn should_have(&self, table: Id, name: &Str) -> bool {
        let is_meant =
            |(key, values): (&Str, &Values)| values.functions().next().is_some() && is_slip(name, key);
        !self.store.own_fields.contains(name)
            && (self.store.exported.contains(&table)
                || self.store.fields(table).take(MAX_FIELDS_COMPARED).any(is_meant))
    }

    /// A field of something that the analysis has lost track of is judged by its name alone.
    fn field_of_anything(&mut self, name: &Str, at: usize) {
        if self.store.own_fields.contains(name) || EVERYDAY_NAMES.contains(&name.as_str()) {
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

    fn computed_field(&mut self, owner: &Value, key: &Values, at: usize) -> Values {
        match *owner {
            // Envoy has nothing forbidden in these, so a name that the script makes up is harmless.
            Value::Builtin(library @ ("_G" | "os")) => {
                if let Some(header) = key.headers().find(|header| *header != ":method") {
                    let finding = Code::ComputedName.finding(
                        format!("`{library}` is read under a name that the client chooses, in `{header}`"),
                        "put what may be chosen in a table of your own: `local actions = { allow = allow }`",
                    );
                    self.refuse(at, finding);
                }
                Values::unknown()
            }
            Value::Table(id) => self.store.contents(id),
            _ => Values::unknown(),
        }
    }

    pub(super) fn set_field(&mut self, table: &Values, key: &Values, values: &Values, at: usize) {
        self.store.escape(values);
        self.store.escape(key);
        for name in key.texts() {
            self.store.own_fields.insert(name.clone());
            if values.may_die() {
                self.store.object_fields.insert(name.clone());
            }
            if self.store.object_fields.contains(name) {
                self.trace.push(Step::Copy { to: Holder::Field(name.clone()), from: values.holder.clone() });
            }
            for owner in table.iter() {
                match *owner {
                    Value::Builtin("_G") => self.set_global(name, values, at),
                    Value::Builtin(library) => self.store.put(Slot::Member(library, name.clone()), values),
                    Value::Table(id) => self.store.put(Slot::Field(id, name.clone()), values),
                    _ => {}
                }
            }
        }
        if key.texts().count() < key.alternatives().count() {
            self.store.escape(table);
            table.tables().for_each(|id| self.store.put(Slot::Items(id), values));
        }
    }

    /// Returns whether it is.
    fn refuse_if_banned(&mut self, name: &str, at: usize) -> bool {
        let ban = rules::ban(name).filter(|ban| !ban.is_lifted_by(&self.check.rules));
        ban.inspect(|ban| self.refuse(at, ban.finding())).is_some()
    }
}

fn internals(name: &str) -> Finding {
    Code::Forbidden.finding(
        format!("`{name}` is not allowed in Strict mode: it reaches into Envoy's own objects"),
        "call the object's methods",
    )
}

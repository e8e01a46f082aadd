//! Names that stand for nothing. Whether one does is known only when the whole program has been walked.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use portico_model::{Finding, Str};

use super::Walker;
use super::store::Slot;
use super::values::{Id, Owner, Value, Values};
use crate::api::{self, Phase};
use crate::finding::{Code, likely_spelling};
use crate::{limits, rules};

/// Libraries for several versions of Lua use these behind a test of `_VERSION`.
const OF_LATER_VERSIONS: [&str; 10] =
    ["_ENV", "bit32", "pack", "packsize", "tointeger", "type", "ult", "unpack", "utf8", "warn"];

const FILE_METHODS: [&str; 7] = ["close", "flush", "lines", "read", "seek", "setvbuf", "write"];

#[derive(Default)]
pub(super) struct Names {
    /// Where each global that is not built in is first read, and the local that was probably meant there.
    read: BTreeMap<Str, (usize, Option<Str>)>,
    /// Where each global is first assigned.
    assigned: BTreeMap<Str, usize>,
    assigned_at_top: BTreeSet<Str>,
    assigned_for_requests: BTreeMap<Str, usize>,
    /// Names that the script tests for, as in `if utf8 then`, and so expects to be missing.
    tested: BTreeSet<Str>,
    /// Names that it looks up in a way that is never a slip, such as `rawget(_G, "name")`.
    probed: BTreeSet<Str>,
    /// Calls of what may be absent, by place.
    calls: BTreeMap<usize, Values>,
    pub asks_for_version: bool,
    pub local_functions: Vec<(usize, Str)>,
    /// Locals that have gone out of scope, with their function.
    pub ended_locals: BTreeSet<(Option<Id>, Str)>,
}

impl Names {
    pub(super) fn test(&mut self, values: &Values) {
        self.tested.extend(names_of(values));
    }

    pub(super) fn probe(&mut self, values: &Values) {
        self.probed.extend(names_of(values));
    }

    pub(super) fn call(&mut self, callee: &Values, at: usize) {
        if callee.iter().any(|value| matches!(value, Value::Absent(..))) {
            self.calls.insert(at, callee.clone());
        }
    }

    fn is_expected_to_be_missing(&self, name: &str) -> bool {
        self.tested.contains(name) || (self.asks_for_version && OF_LATER_VERSIONS.contains(&name))
    }
}

/// Whether `written` is one letter away from `meant`, which is long enough for that to be no chance.
pub(super) fn is_slip(written: &str, meant: &str) -> bool {
    meant.len() >= 4 && meant.len().abs_diff(written.len()) <= 1 && strsim::osa_distance(written, meant) == 1
}

fn names_of(values: &Values) -> impl Iterator<Item = Str> {
    values.iter().filter_map(|value| match value {
        Value::MaybeMissing(name) | Value::Absent(_, name) => Some(name.clone()),
        _ => None,
    })
}

impl Walker<'_> {
    pub(super) fn note_read(&mut self, name: &Str, at: usize) {
        if !self.notes.names.read.contains_key(name) {
            let meant = self.local_meant_by(name);
            self.notes.names.read.insert(name.clone(), (at, meant));
        }
    }

    /// A local of this function that is no longer in scope, or one that differs by a single letter.
    fn local_meant_by(&self, name: &Str) -> Option<Str> {
        let function = Some(*self.position.functions.last()?);
        if self.notes.names.ended_locals.contains(&(function, name.clone())) {
            return Some(name.clone());
        }
        let is_telling = !name.starts_with('_') && !OF_LATER_VERSIONS.contains(&name.as_str());
        self.position
            .scope
            .iter()
            .map(|(local, _)| local)
            .find(|local| is_telling && is_slip(name, local))
            .cloned()
    }

    pub(super) fn note_assignment(&mut self, name: &Str, at: usize) {
        self.notes.names.assigned.entry(name.clone()).or_insert(at);
        if self.position.functions.is_empty() {
            self.notes.names.assigned_at_top.insert(name.clone());
        }
    }

    /// Of `name = value`, which unlike `_G.name = value` may be a forgotten `local`.
    pub(super) fn note_bare_assignment(&mut self, name: &Str, at: usize) {
        let serves_requests = |&id: &Id| self.parameters(id).any(|values| values.objects().next().is_some());
        if self.position.functions.iter().any(serves_requests) && name != "_" {
            self.notes.names.assigned_for_requests.entry(name.clone()).or_insert(at);
        }
    }

    pub(super) fn report_names(&mut self) {
        let names = mem::take(&mut self.notes.names);
        self.report_undefined_globals(&names);
        self.report_absent_callees(&names);
        self.report_ignored_handlers(&names);
        self.report_leaked_globals(&names);
    }

    fn report_undefined_globals(&mut self, names: &Names) {
        // Globals may have been set out of sight: through `_G`, or by something forbidden such as `setfenv`.
        let is_forbidden = |finding| Code::BannedGlobal.is_of(finding) || Code::Forbidden.is_of(finding);
        let lacks_module = |finding| Code::UnknownModule.is_of(finding);
        if self.store.escaped.contains("_G")
            || !self.notes.unreadable.is_empty()
            || self.notes.errors.values().any(|finding| is_forbidden(finding) || lacks_module(finding))
        {
            return;
        }
        let is_unset = |name: &Str| !names.assigned.contains_key(name) && !names.probed.contains(name);
        for (name, (at, meant)) in names.read.iter().filter(|(name, _)| is_unset(name)) {
            let is_warning = meant.is_none() && names.is_expected_to_be_missing(name);
            let findings = if is_warning { &mut self.notes.warnings } else { &mut self.notes.errors };
            let known = rules::GLOBALS.iter().copied().chain(names.assigned.keys().map(Str::as_str));
            let guess =
                || (findings.len() < limits::FINDINGS).then(|| likely_spelling(name, known)).flatten();
            let help = match meant.as_deref().or_else(guess) {
                Some(local) if local == name => {
                    format!("the `local {name}` above ends with its block: declare it before that block")
                }
                Some(spelling) => format!("did you mean `{spelling}`?"),
                None if name == "json" => "write `local json = require(\"json\")` first".into(),
                None => {
                    "check the spelling, and that a `local` or parameter of that name is in scope here".into()
                }
            };
            let message = format!("the global `{name}` is never set, so it is nil");
            findings.entry(*at).or_insert(Code::UndefinedGlobal.finding(message, help));
        }
    }

    fn report_absent_callees(&mut self, names: &Names) {
        let absent = names.calls.iter().filter_map(|(&at, callee)| {
            let marks = callee.iter().filter_map(|value| match value {
                Value::Absent(owner, name) => Some((*owner, name)),
                _ => None,
            });
            let is_fault = |&(owner, name): &(Owner, &Str)| {
                !names.is_expected_to_be_missing(name)
                    && !names.probed.contains(name)
                    && self.is_surely_absent(owner, name, callee)
            };
            let marks: Vec<_> = marks.collect();
            let &(owner, name) = marks.first().filter(|_| marks.iter().all(is_fault))?;
            Some((at, self.absent(owner, name)))
        });
        for (at, finding) in absent.take(limits::FINDINGS).collect::<Vec<_>>() {
            self.refuse(at, finding);
        }
    }

    /// The less is known of the callee, the fewer things may have a member of this name.
    fn is_surely_absent(&self, owner: Owner, name: &str, callee: &Values) -> bool {
        let may_have_gained_it = match owner {
            Owner::Envoy(_) => false,
            Owner::Library(library) => self.store.escaped.contains(library),
            Owner::Strings => self.store.escaped.contains("string"),
            Owner::Table(id) => self.store.has(&Slot::Items(id)) || self.store.has(&Slot::Metatable(id)),
        };
        let is_luas = self.store.own_fields.contains(name) || rules::is_string_method(name);
        let is_envoys = || api::TYPES.iter().any(|r#type| api::method(r#type.name, name).is_some());
        !may_have_gained_it
            && callee.alternatives().all(|other| match other {
                Value::Unseen => !is_luas,
                Value::Unknown => !is_luas && !is_envoys() && !FILE_METHODS.contains(&name),
                _ => false,
            })
    }

    fn absent(&self, owner: Owner, name: &str) -> Finding {
        let members = |library| rules::members(library).collect::<Vec<_>>();
        let (code, message, known) = match owner {
            Owner::Envoy(r#type) => (
                Code::UnknownMethod,
                format!("Envoy's {type} has no method `{name}`"),
                api::methods(r#type).map(|method| method.name).collect(),
            ),
            Owner::Library(library) => {
                (Code::UnknownFunction, format!("`{library}` has no function `{name}`"), members(library))
            }
            Owner::Strings => {
                (Code::UnknownFunction, format!("strings have no method `{name}`"), members("string"))
            }
            Owner::Table(id) => (
                Code::UnknownFunction,
                format!("this table has no function `{name}`"),
                self.store.fields(id).map(|(key, _)| key.as_str()).take(limits::FINDINGS).collect(),
            ),
        };
        let help = match likely_spelling(name, known.iter().copied()) {
            Some(spelling) if spelling.starts_with(|c| name.starts_with(c)) => {
                format!("did you mean `{spelling}`?")
            }
            _ => format!("use one of {}", known.join(", ")),
        };
        code.finding(message, help)
    }

    /// A handler under the wrong name is silently ignored by Envoy.
    fn report_ignored_handlers(&mut self, names: &Names) {
        let entry_points = Phase::ALL.map(Phase::entry_point);
        let globals = names.assigned.iter().map(|(name, at)| (at, name));
        for (&at, name) in globals.chain(names.local_functions.iter().map(|(at, name)| (at, name))) {
            if let Some(entry_point) = likely_spelling(name, entry_points)
                && !names.assigned.contains_key(entry_point)
                && !self.store.escaped.contains("_G")
            {
                let finding = Code::IgnoredHandler.finding(
                    format!("Envoy will never call this `{name}`"),
                    format!("a handler is a global function named exactly `{entry_point}`, without `local`"),
                );
                self.refuse(at, finding);
            }
        }
    }

    fn report_leaked_globals(&mut self, names: &Names) {
        let leaked =
            names.assigned_for_requests.iter().filter(|(name, _)| !names.assigned_at_top.contains(*name));
        for (name, &at) in leaked {
            let finding = Code::LeakedGlobal.finding(
                format!("`{name}` is a global, so other requests see and overwrite what this one puts in it"),
                format!("write `local {name}`; to share it on purpose, declare it in the top-level code"),
            );
            self.refuse(at, finding);
        }
    }
}

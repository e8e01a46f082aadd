//! Finds faults on every branch, without running the script.
//!
//! The walk works out which [`values`] each variable, field and parameter may hold, whatever the order of
//! statements. It is repeated until it learns nothing new, and what the last walk noticed is the result.
//! What merely may be forbidden is refused; a method is called unknown only where that is certain.

mod access;
mod calls;
mod expressions;
mod parse;
mod statements;
mod values;

use std::collections::{BTreeMap, BTreeSet};

use mlua::Lua;
use portico_model::{Finding, Str, Verdict};

use self::values::{Id, Slot, Store, Value, Values};
use crate::api::{HANDLE, Phase};
use crate::finding::{Code, likely_spelling};
use crate::judge::place;
use crate::{limits, rules};

/// Each walk follows aliases one step against the order of the text. Real scripts need fewer than ten.
const MAX_WALKS: usize = 24;

pub(crate) struct Analysis {
    pub verdict: Verdict,
    pub constants: Constants,
}

/// Values that the script looks for, and that requests should therefore carry.
#[derive(Default)]
pub(crate) struct Constants {
    /// What each header is compared with.
    pub by_header: BTreeMap<Str, BTreeSet<Str>>,
    /// What anything else is compared with.
    pub others: BTreeSet<Str>,
}

pub(crate) fn analyse(lua: &Lua, source: &str) -> Result<Analysis, Finding> {
    let text = parse::normalize(source);
    let tree = parse::parse(&text)?;
    let mut walker = Walker {
        lua,
        store: Store::default(),
        scope: Vec::new(),
        functions: Vec::new(),
        notes: Notes::default(),
    };
    for _ in 0..MAX_WALKS {
        walker.notes = Notes::default();
        walker.chunk(tree.nodes());
        walker.pass_handles();
        if !walker.store.take_changed() && !walker.store.open_uncalled() {
            break;
        }
    }
    walker.report_undefined_globals();
    walker.report_unknown_methods();
    walker.report_missed_entry_points();
    let Notes { errors, warnings, constants, .. } = walker.notes;
    let placed = |findings: BTreeMap<usize, Finding>| {
        findings.into_iter().take(limits::FINDINGS).map(|(at, finding)| place(finding, &text, at)).collect()
    };
    Ok(Analysis { verdict: Verdict { errors: placed(errors), warnings: placed(warnings) }, constants })
}

struct Walker<'lua> {
    /// Reads string literals, so that escapes mean what they will mean in Envoy.
    lua: &'lua Lua,
    store: Store,
    /// The locals in scope, innermost last.
    scope: Vec<(Str, Slot)>,
    /// The functions being walked, innermost last.
    functions: Vec<Id>,
    notes: Notes,
}

/// What one walk noticed. Places are byte offsets.
#[derive(Default)]
struct Notes {
    errors: BTreeMap<usize, Finding>,
    warnings: BTreeMap<usize, Finding>,
    constants: Constants,
    /// Where each global that is not built in is first read, and where each is first assigned.
    read: BTreeMap<Str, usize>,
    assigned: BTreeMap<Str, usize>,
    /// Built-in globals that the top-level code has replaced so far.
    replaced: BTreeSet<Str>,
    /// A `goto` or `return` has been seen in the top-level code, so what follows may not run.
    may_be_skipped: bool,
    /// Names that the script tests for, as in `if utf8 then`, and so expects to be missing.
    tested: BTreeSet<Str>,
    /// Calls of methods that a type lacks: where, the type and the name.
    unknown_methods: Vec<(usize, &'static str, Str)>,
    local_functions: Vec<(usize, Str)>,
}

impl Walker<'_> {
    fn refuse(&mut self, at: usize, finding: Finding) {
        self.notes.errors.entry(at).or_insert(finding);
    }

    fn pass_handles(&mut self) {
        for phase in Phase::ALL {
            let handler = self.store.get(&Slot::Global(phase.entry_point().into()));
            self.call(&handler, &[Value::Object(HANDLE, phase).into()], 0);
        }
    }

    fn report_undefined_globals(&mut self) {
        // Globals may have been set out of sight: through `_G`, or by something forbidden such as `setfenv`.
        if self.store.escaped.contains("_G") || !self.notes.errors.is_empty() {
            return;
        }
        let Notes { read, assigned, tested, errors, warnings, .. } = &mut self.notes;
        for (name, &at) in read.iter().filter(|(name, _)| !assigned.contains_key(*name)) {
            let findings = if tested.contains(name) { &mut *warnings } else { &mut *errors };
            let known = rules::GLOBALS.iter().copied().chain(assigned.keys().map(Str::as_str));
            let help =
                match (findings.len() < limits::FINDINGS).then(|| likely_spelling(name, known)).flatten() {
                    Some(spelling) => format!("did you mean `{spelling}`?"),
                    None => {
                        "check the spelling, and that a `local` or parameter of that name is in scope here"
                            .into()
                    }
                };
            let message = format!("the global `{name}` is never set, so it is nil");
            findings.insert(at, Code::UndefinedGlobal.finding(message, help));
        }
    }

    /// A handler under the wrong name is silently ignored by Envoy.
    fn report_missed_entry_points(&mut self) {
        let Notes { assigned, local_functions, warnings, .. } = &mut self.notes;
        for entry_point in Phase::ALL.map(Phase::entry_point) {
            if assigned.contains_key(entry_point) {
                continue;
            }
            let defined = assigned.iter().map(|(name, at)| (at, name));
            for (&at, name) in defined.chain(local_functions.iter().map(|(at, name)| (at, name))) {
                if likely_spelling(name, Phase::ALL.map(Phase::entry_point)) == Some(entry_point) {
                    let finding = Code::NoEntryPoint.finding(
                        format!("Envoy will never call this `{name}`"),
                        format!(
                            "a handler is a global function named exactly `{entry_point}`, without `local`"
                        ),
                    );
                    warnings.insert(at, finding);
                }
            }
        }
    }

    /// Notes that the script asks whether these values exist.
    fn test(&mut self, values: &Values) {
        for value in values.iter() {
            if let Value::MaybeMissing(name) = value {
                self.notes.tested.insert(name.clone());
            }
        }
    }

    /// Notes that the script looks for `constants` in `subject`.
    fn compare(&mut self, subject: &Values, constants: impl IntoIterator<Item = Str>) {
        let Constants { by_header, others } = &mut self.notes.constants;
        let header = subject.iter().find_map(|value| match value {
            Value::Header(name) => Some(name),
            _ => None,
        });
        header.map_or(others, |name| by_header.entry(name.clone()).or_default()).extend(constants);
    }
}

//! Finds faults on every branch, without running the script.
//!
//! The walk works out which [`values`] each variable, field and parameter may hold, whatever the order of
//! statements, and enters a module where it meets its `require`. It is repeated until it learns nothing new, and
//! what the last walk noticed is the result. Faults that depend on order are found by a [`replay`] of that
//! walk's [`trace`].
//!
//! What merely may be forbidden is refused. Anything else is called a fault only where that is certain.

mod access;
mod arguments;
mod builtins;
mod calls;
mod control;
mod envoy;
mod expressions;
mod files;
mod lifetimes;
mod modules;
mod names;
mod parse;
mod permissions;
mod replay;
mod resolver;
mod statements;
mod store;
mod trace;
mod values;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use full_moon::tokenizer::TokenReference;
use mlua::Lua;
use portico_model::{Finding, ScriptCheck, Str, Verdict};

use self::files::{File, Files};
use self::names::Names;
use self::resolver::Resolver;
use self::store::{Slot, Store};
use self::trace::{Routine, Trace};
use self::values::{Id, Value, Values};
use crate::api::{HANDLE, Phase};
use crate::compile::Source;
use crate::finding::Code;
use crate::grants::Grants;

/// Each walk follows aliases one step against the order of the text. Real scripts need fewer than ten.
const MAX_WALKS: usize = 24;
/// No further walk starts after this many values have been looked at.
const MAX_WORK: usize = 600_000;

/// What it finds has yet to pass the edition.
pub(crate) fn analyse(lua: &Lua, check: &ScriptCheck, grants: &Grants) -> Result<Verdict, Finding> {
    let mut files = Files::default();
    let main = files.read(lua, Source::main(&check.program))?;
    let mut walker = Walker {
        lua,
        check,
        resolver: Resolver { check, grants },
        files,
        store: Store::default(),
        position: Position::at_start_of(main.clone()),
        trace: Trace::default(),
        notes: Notes::default(),
    };
    let is_complete = walker.walk_until_complete(&main);
    walker.report_names();
    walker.report_replayed();
    if !is_complete {
        // These are certain only once all values are known.
        let doubtful = [
            Code::UnknownMethod,
            Code::UnknownFunction,
            Code::MissingSelf,
            Code::BadArgument,
            Code::WrongPhase,
            Code::DeadObject,
        ];
        walker.notes.errors.retain(|_, error| !doubtful.iter().any(|code| code.is_of(error)));
    }
    let Walker { files, notes: Notes { errors, warnings, unreadable, .. }, .. } = walker;
    let errors = unreadable.into_values().chain(files.place_all(errors)).collect();
    Ok(Verdict { errors, warnings: files.place_all(warnings) })
}

struct Walker<'a> {
    /// Compiles modules, and reads string literals so that escapes mean what they will mean in Envoy.
    lua: &'a Lua,
    check: &'a ScriptCheck,
    resolver: Resolver<'a>,
    files: Files,
    store: Store,
    position: Position,
    trace: Trace,
    notes: Notes,
}

/// Where the walk is.
struct Position {
    file: Rc<File>,
    /// The locals in scope, innermost last.
    scope: Vec<(Str, Slot)>,
    /// The functions being walked, innermost last.
    functions: Vec<Id>,
    /// The file's top-level code may not get here, because of a `goto`, a `return` or where it is required.
    may_be_skipped: bool,
}

impl Position {
    fn at_start_of(file: Rc<File>) -> Self {
        Self { file, scope: Vec::new(), functions: Vec::new(), may_be_skipped: false }
    }
}

/// What one walk noticed. Places are offsets into [`Files`].
#[derive(Default)]
struct Notes {
    errors: BTreeMap<usize, Finding>,
    warnings: BTreeMap<usize, Finding>,
    /// The files entered so far, and why others could not be.
    entered: BTreeSet<Id>,
    unreadable: BTreeMap<Option<Str>, Finding>,
    names: Names,
    /// Built-in globals that the top-level code has replaced so far.
    replaced: BTreeSet<Str>,
    /// Locals that are made from their function's arguments.
    settings: BTreeSet<Slot>,
    routines: BTreeMap<Id, Routine>,
}

impl Walker<'_> {
    /// Returns whether the last walk has learnt nothing new.
    fn walk_until_complete(&mut self, main: &Rc<File>) -> bool {
        for _ in 0..MAX_WALKS {
            self.notes = Notes::default();
            self.chunk(main.clone(), true);
            self.pass_handles();
            if !self.store.take_changed() && !self.store.settle() {
                return true;
            }
            if self.store.work.get() > MAX_WORK {
                break;
            }
        }
        false
    }

    fn at(&self, token: &TokenReference) -> usize {
        self.position.file.start + parse::offset(token)
    }

    fn refuse(&mut self, at: usize, finding: Finding) {
        self.notes.errors.entry(at).or_insert(finding);
    }

    fn handler(&self, phase: Phase) -> Values {
        self.store.get(&Slot::Global(phase.entry_point().into()))
    }

    fn pass_handles(&mut self) {
        for phase in Phase::ALL {
            let handler = self.handler(phase);
            self.traced(|walker| walker.call(&handler, &[Value::Object(HANDLE, phase).into()], 0));
        }
    }
}

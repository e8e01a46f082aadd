//! Follows `require` into the modules that it may load.

use std::mem;
use std::rc::Rc;

use portico_model::Str;

use super::files::File;
use super::resolver::Module;
use super::store::Slot;
use super::values::{Value, Values};
use super::{Position, Walker};
use crate::compile::Source;
use crate::finding::Code;

impl Walker<'_> {
    /// Walks a file's top-level code, once in each walk.
    pub(super) fn chunk(&mut self, file: Rc<File>, always_runs: bool) {
        if self.notes.entered.insert(file.start) {
            let start = Position { may_be_skipped: !always_runs, ..Position::at_start_of(file.clone()) };
            let outer = mem::replace(&mut self.position, start);
            self.traced(|walker| walker.statements(file.tree.nodes(), true));
            self.position = outer;
        }
    }

    /// Under `pcall`, a script asks whether a module is there, and copes if it is not.
    pub(super) fn require(&mut self, names: &Values, is_protected: bool, at: usize) -> Values {
        let mut exports = Values::default();
        for name in names.alternatives() {
            let candidates: Vec<_> = match name {
                Value::Text(name) => match self.resolver.resolve(name) {
                    Some(module) => vec![module],
                    None => {
                        self.missing_module(name, is_protected || !names.is_constant(), at);
                        exports.add(Value::Unknown);
                        continue;
                    }
                },
                Value::Unseen if !self.store.has_settled || names.texts().next().is_some() => continue,
                computed => {
                    exports.add(Value::Unknown);
                    let start = if let Value::Prefix(start) = computed { start } else { "" };
                    self.resolver.starting_with(start)
                }
            };
            for module in candidates {
                match module {
                    Module::BuiltIn(name) => exports.add(Value::Builtin(name)),
                    Module::Own(source) => exports.merge(&self.load(source)),
                };
            }
        }
        exports
    }

    fn load(&mut self, source: Source) -> Values {
        match self.files.read(self.lua, source) {
            Ok(file) => {
                let exports = Slot::Exports(file.start);
                self.chunk(file, self.position.functions.is_empty() && !self.position.may_be_skipped);
                self.store.get(&exports)
            }
            Err(finding) => {
                self.notes.unreadable.insert(source.module.cloned(), finding);
                Values::unknown()
            }
        }
    }

    fn missing_module(&mut self, name: &Str, may_cope: bool, at: usize) {
        let finding = self.resolver.refusal(name);
        if may_cope && Code::UnknownModule.is_of(&finding) {
            self.notes.warnings.entry(at).or_insert(finding);
        } else {
            self.refuse(at, finding);
        }
    }

    /// Notes what the top-level code of the current file returns.
    pub(super) fn export(&mut self, values: &Values) {
        self.store.put(Slot::Exports(self.position.file.start), values);
        self.store.exported.extend(values.tables());
    }
}

//! Calls of the built-in functions that pass values on, or that need a grant.

use portico_model::Finding;

use super::store::Slot;
use super::trace::{Holder, Step, Subject};
use super::values::{Value, Values};
use super::{Walker, permissions};

impl Walker<'_> {
    pub(super) fn call_builtin(&mut self, name: &str, arguments: &[Values], at: usize) -> Values {
        match (name, arguments) {
            ("require", [module, ..]) => return self.require(module, false, at),
            ("rawget", [table, key, ..]) => {
                let found = self.index(table, key, at);
                self.notes.names.probe(&found);
                return found;
            }
            ("rawset", [table, key, value, ..]) => self.set_field(table, key, value, at),
            ("pcall", [function, rest @ ..]) | ("xpcall", [function, _, rest @ ..]) => {
                self.call_protected(function, rest, at);
            }
            ("pairs" | "ipairs", [table, ..]) => {
                let iterators = table.alternatives().map(|value| match *value {
                    Value::Table(id) => Value::Iterator(id),
                    // Its iterator dies with it.
                    Value::Object(..) | Value::Unseen => value.clone(),
                    _ => Value::Unknown,
                });
                self.pass_on(table, at);
                return iterators.collect();
            }
            ("type", [value, ..]) => self.notes.names.test(value),
            ("error", _) => self.trace.push(Step::Throw),
            ("setmetatable", [table, metatable, ..]) => {
                table.tables().for_each(|id| self.store.put(Slot::Metatable(id), metatable));
                self.call_harmless(arguments);
                return table.clone();
            }
            ("assert", [first, ..]) => {
                self.pass_on(first, at);
                return first.clone();
            }
            ("tonumber" | "tostring", [first, ..]) => {
                let is_plain =
                    |value: &&Value| matches!(value, Value::Text(_) | Value::Integer(_) | Value::Header(_));
                return first.iter().filter(is_plain).cloned().chain([Value::Unknown]).collect();
            }
            ("next" | "rawequal" | "print", _) => {}
            _ => return self.call_harmless(arguments),
        }
        Values::unknown()
    }

    fn call_protected(&mut self, function: &Values, arguments: &[Values], at: usize) {
        let (result, mut steps) = self.traced(|walker| match arguments {
            [module, ..] if function.seen().eq([&Value::Builtin("require")]) => {
                walker.require(module, true, at)
            }
            _ => walker.call(function, arguments, at),
        });
        self.store.escape(&result);
        // `pcall(object.method, object)` asks whether the object is still there.
        steps.retain(|step| !matches!(step, Step::Use { .. }));
        steps.push(Step::Succeed(Holder::Result(at)));
        // It may fail before it has done anything.
        self.trace.branch([Subject::Other], vec![steps, Vec::new()]);
    }

    pub(super) fn call_member(
        &mut self,
        library: &str,
        name: &str,
        arguments: &[Values],
        at: usize,
    ) -> Values {
        let rules = &self.check.rules;
        match (library, name, arguments) {
            ("io", "open" | "lines", [path, ..]) | ("os", "remove", [path, ..]) => {
                self.check_constant(path, at, |path| permissions::refuse_path(rules, path));
            }
            ("os", "rename", [from, to, ..]) => {
                for path in [from, to] {
                    self.check_constant(path, at, |path| permissions::refuse_path(rules, path));
                }
            }
            ("os", "getenv", [variable, ..]) => {
                self.check_constant(variable, at, |variable| permissions::refuse_variable(rules, variable));
            }
            ("table", "insert", [table, .., item]) => self.set_field(table, &Values::unknown(), item, at),
            ("string", _, [text, rest @ ..]) => {
                let mut result = Self::follow_text(text, name, rest);
                result.add(Value::Unknown);
                return result;
            }
            ("coroutine", ..) => return self.call_unknown(arguments),
            _ => {}
        }
        self.call_harmless(arguments)
    }

    /// Refuses a name that the script is sure to use on some path. An empty one stands for none.
    pub(super) fn check_constant(
        &mut self,
        names: &Values,
        at: usize,
        refuse: impl Fn(&str) -> Option<Finding>,
    ) {
        if names.is_constant()
            && let Some(finding) = names.texts().filter(|name| !name.is_empty()).find_map(|name| refuse(name))
        {
            self.refuse(at, finding);
        }
    }
}

//! Calls: of the script's functions, of the built-ins that matter, and of Envoy's methods.

use std::mem;

use portico_model::Str;

use super::Walker;
use super::values::{Slot, Value, Values};
use crate::api::{self, HANDLE, Phase, Returns};
use crate::finding::{Code, likely_spelling};
use crate::{limits, rules};

impl Walker<'_> {
    pub(super) fn call(&mut self, callee: &Values, arguments: &[Values], at: usize) -> Values {
        let mut result = Values::default();
        for function in callee.alternatives() {
            result.merge(&match *function {
                Value::Function(id) => {
                    let arity = self.store.arity.get(&id).copied().unwrap_or_default();
                    for (position, argument) in arguments.iter().enumerate() {
                        if position < arity {
                            self.store.put(Slot::Parameter(id, position), argument);
                        } else {
                            self.store.escape(argument);
                        }
                    }
                    self.store.get(&Slot::Returned(id))
                }
                Value::Builtin(name) => self.call_builtin(name, arguments, at),
                _ => self.call_unknown(arguments),
            });
        }
        result
    }

    fn call_unknown(&mut self, arguments: &[Values]) -> Values {
        arguments.iter().for_each(|argument| self.store.escape(argument));
        Values::unknown()
    }

    fn call_builtin(&mut self, name: &str, arguments: &[Values], at: usize) -> Values {
        match (name, arguments) {
            ("require", [module, ..]) => return self.require(module, at),
            ("rawget", [table, key, ..]) => return self.index(table, key, at),
            ("rawset", [table, key, value, ..]) => self.set_field(table, key, value, at),
            ("pcall", [function, rest @ ..]) | ("xpcall", [function, _, rest @ ..]) => {
                let result = self.call(function, rest, at);
                self.store.escape(&result);
            }
            ("pairs" | "next", [table, ..]) => {
                table.iter().for_each(|owner| self.computed_field(owner, &Values::unknown(), at));
            }
            ("type", [value, ..]) => self.test(value),
            ("assert" | "tonumber" | "tostring" | "setmetatable", [first, ..]) => {
                let mut result = self.call_unknown(arguments);
                result.merge(first);
                return result;
            }
            _ => return self.call_unknown(arguments),
        }
        Values::unknown()
    }

    fn require(&mut self, module: &Values, at: usize) -> Values {
        if module.is_empty() || module.texts().count() < module.alternatives().count() {
            let finding = Code::ComputedName.finding(
                "`require` is given a computed name, which could be a forbidden one",
                "write the module's name out, as in `require(\"bit\")`",
            );
            self.refuse(at, finding);
        }
        let mut modules = Values::default();
        for name in module.texts() {
            if let Some(known) = rules::MODULES.iter().find(|known| *known == name) {
                modules.add(Value::Builtin(known));
            } else {
                self.refuse(at, rules::refuse_module(name));
            }
        }
        modules
    }

    pub(super) fn call_method(
        &mut self,
        receiver: Values,
        name: &Str,
        mut arguments: Vec<Values>,
        at: usize,
    ) -> Values {
        self.check_method(&receiver, name, at);
        let function = self.index(&receiver, &Value::Text(name.clone()).into(), at);
        let mut result = self.follow_header(&receiver, name, &arguments);
        for value in receiver.alternatives() {
            if let Value::Object(r#type, phase) = *value
                && let Some(Returns::Object(returned)) =
                    api::method(r#type, name).map(|method| &method.returns)
            {
                result.add(Value::Object(returned, phase));
            } else {
                result.add(Value::Unknown);
            }
        }
        let is_envoys = receiver.alternatives().all(|value| matches!(value, Value::Object(..)));
        arguments.insert(0, receiver);
        let returned = self.call(&function, &arguments, at);
        if !is_envoys {
            result.merge(&returned);
        }
        result
    }

    /// Follows a header's value through string methods, and notes what is searched for in it.
    fn follow_header(&mut self, receiver: &Values, method: &str, arguments: &[Values]) -> Values {
        let first = arguments.first().into_iter().flat_map(Values::texts);
        match method {
            "get" => first.map(|name| Value::Header(name.to_lowercase().into())).collect(),
            "lower" | "upper" | "sub" => {
                receiver.iter().filter(|value| matches!(value, Value::Header(_))).cloned().collect()
            }
            "find" | "match" => {
                self.compare(receiver, first.filter_map(|pattern| literal_of(pattern)));
                Values::default()
            }
            _ => Values::default(),
        }
    }

    fn check_method(&mut self, receiver: &Values, name: &Str, at: usize) {
        let objects: Option<Vec<_>> = receiver
            .alternatives()
            .map(|value| match *value {
                Value::Object(r#type, phase) => Some((r#type, phase)),
                _ => None,
            })
            .collect();
        let Some(objects @ [(r#type, _), ..]) = objects.as_deref() else { return };
        if objects.iter().all(|(r#type, _)| api::method(r#type, name).is_none()) {
            self.notes.unknown_methods.push((at, r#type, name.clone()));
        }
        if name == "respond" && objects == [(HANDLE, Phase::Response)] {
            let finding = Code::WrongPhase.finding(
                "`respond` cannot be called in `envoy_on_response`",
                "change the response instead: `handle:headers():replace(\":status\", …)` and `handle:body(true):setBytes(…)`",
            );
            self.refuse(at, finding);
        }
    }

    pub(super) fn report_unknown_methods(&mut self) {
        let mut calls = mem::take(&mut self.notes.unknown_methods);
        calls.retain(|(_, _, name)| !self.notes.tested.contains(name));
        for (at, r#type, name) in calls.into_iter().take(limits::FINDINGS) {
            let known = || api::methods(r#type).map(|method| method.name);
            let help = match likely_spelling(&name, known()) {
                Some(spelling) if spelling.starts_with(|c| name.starts_with(c)) => {
                    format!("did you mean `{spelling}`?")
                }
                _ => format!("its methods are {}", known().collect::<Vec<_>>().join(", ")),
            };
            self.refuse(
                at,
                Code::UnknownMethod.finding(format!("Envoy's {type} has no method `{name}`"), help),
            );
        }
    }
}

/// The text that a pattern stands for, if it is no more than an anchored literal.
fn literal_of(pattern: &str) -> Option<Str> {
    let pattern = pattern.strip_prefix('^').unwrap_or(pattern);
    let mut chars = pattern.strip_suffix('$').unwrap_or(pattern).chars();
    let mut literal = String::new();
    while let Some(c) = chars.next() {
        literal.push(match c {
            '%' => chars.next().filter(char::is_ascii_punctuation)?,
            '(' | ')' | '[' | '*' | '+' | '?' => return None,
            _ => c,
        });
    }
    Some(literal.into())
}

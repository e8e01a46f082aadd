//! Calls, of whatever the callee may be.

use itertools::Itertools;
use portico_model::Str;

use super::Walker;
use super::envoy::HEADER_MAP;
use super::expressions::VARARGS;
use super::store::Slot;
use super::trace::{Holder, Step, Subject};
use super::values::{Id, Owner, Value, Values};
use crate::api::{HANDLE, Phase};
use crate::rules;

impl Walker<'_> {
    pub(super) fn call(&mut self, callee: &Values, arguments: &[Values], at: usize) -> Values {
        self.notes.names.call(callee, at);
        let is_envoys = self.check_receiver(callee, arguments, at);
        let blurred: Vec<_>;
        let arguments = if may_be_several(callee) {
            blurred = arguments.iter().cloned().map(Values::blurred).collect();
            &blurred
        } else {
            arguments
        };
        let is_known = callee.seen().next().is_some();
        let (mut result, mut arms) = (Values::default(), Vec::new());
        for function in callee.alternatives() {
            let (values, steps) = self.traced(|walker| match *function {
                Value::Function(id) => walker.call_own(id, arguments, at),
                Value::Builtin(name) => walker.call_builtin(name, arguments, at),
                Value::Member(library, name) => walker.call_member(library, name, arguments, at),
                Value::Method(r#type, name, phase) => walker.call_envoy(r#type, name, phase, arguments, at),
                Value::Unseen => {
                    walker.call_unknown(arguments);
                    Value::Unseen.into()
                }
                _ => walker.call_unknown(arguments),
            });
            result.merge(&values);
            let is_unlikely = match function {
                Value::Unseen => is_known,
                Value::Unknown => is_envoys,
                _ => false,
            };
            if !is_unlikely && !arms.contains(&steps) {
                arms.push(steps);
            }
        }
        match <[_; 1]>::try_from(arms) {
            Ok([steps]) => self.trace.extend(steps),
            Err(arms) => self.trace.branch([Subject::Callee], arms),
        }
        result.held_by(Holder::Result(at))
    }

    fn call_own(&mut self, function: Id, arguments: &[Values], at: usize) -> Values {
        let arity = self.arity(function);
        for position in 0..arguments.len().clamp(arity, arity + VARARGS) {
            self.bind(
                Slot::Parameter(function, position),
                arguments.get(position).unwrap_or(&Values::default()),
            );
        }
        arguments.iter().skip(arity).for_each(|argument| self.store.escape(argument));
        self.bind(Slot::Returned(function), &Values::default());
        self.trace.push(Step::Call(function));
        let result = self.read(Slot::Returned(function));
        self.pass_on(&result, at);
        result.blurred()
    }

    /// Makes `values` the result of the call at `at`.
    pub(super) fn pass_on(&mut self, values: &Values, at: usize) {
        self.trace.push(Step::Copy { to: Holder::Result(at), from: values.holder.clone() });
    }

    pub(super) fn call_unknown(&mut self, arguments: &[Values]) -> Values {
        let leads_to_handle =
            |value: &Value| matches!(value, Value::Object(HANDLE, _) | Value::Function(_) | Value::Table(_));
        if arguments.is_empty() || arguments.iter().flat_map(Values::iter).any(leads_to_handle) {
            self.trace.push(Step::UnknownCall);
        }
        self.call_harmless(arguments)
    }

    /// Of something that runs none of the script's code.
    pub(super) fn call_harmless(&mut self, arguments: &[Values]) -> Values {
        arguments.iter().for_each(|argument| self.store.escape(argument));
        Values::unknown()
    }

    pub(super) fn call_method(
        &mut self,
        receiver: Values,
        name: &Str,
        mut arguments: Vec<Values>,
        at: usize,
    ) -> Values {
        let mut function = self.index(&receiver, &Value::Text(name.clone()).into(), at);
        let is_string = |value: &Value| matches!(value, Value::Text(_) | Value::Prefix(_) | Value::Header(_));
        if receiver.iter().any(is_string)
            && receiver.tables().next().is_none()
            && !rules::is_string_method(name)
        {
            function.add(Value::Absent(Owner::Strings, name.clone()));
        }
        let followed = Self::follow_text(&receiver, name, &arguments);
        arguments.insert(0, receiver);
        let mut result = self.call(&function, &arguments, at);
        result.merge(&followed);
        result
    }

    /// Follows a header's value and constants through string methods.
    pub(super) fn follow_text(receiver: &Values, method: &str, arguments: &[Values]) -> Values {
        let first = arguments.first().into_iter().flat_map(Values::texts);
        let may_be_headers = || match receiver.objects().next() {
            Some(_) => receiver.objects().any(|r#type| r#type == HEADER_MAP),
            None => receiver.is_open(),
        };
        match method {
            "get" if may_be_headers() => {
                first.map(|name| Value::Header(name.to_lowercase().into())).collect()
            }
            "lower" | "upper" | "sub" => receiver.headers().cloned().map(Value::Header).collect(),
            "reverse" => receiver.texts().map(|text| Value::Text(text.chars().rev().collect())).collect(),
            _ => Values::default(),
        }
    }
}

/// Then each argument may be meant for only one of them. A method is the same in both phases.
fn may_be_several(callee: &Values) -> bool {
    let in_any_phase = |value: &Value| match *value {
        Value::Method(r#type, name, _) => Value::Method(r#type, name, Phase::Request),
        _ => value.clone(),
    };
    !callee.seen().map(in_any_phase).all_equal()
}

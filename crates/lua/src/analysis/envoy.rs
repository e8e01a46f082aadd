//! Calls of Envoy's methods.

use portico_model::Finding;

use super::store::Slot;
use super::trace::{Holder, Step, Wait};
use super::values::{Value, Values};
use super::{Walker, permissions};
use crate::api::{self, HANDLE, Phase, Returns};
use crate::finding::Code;

pub(super) const BUFFER: &str = "buffer";
pub(super) const HEADER_MAP: &str = "header map";

impl Walker<'_> {
    /// Checks the first argument if the callee is one of Envoy's methods. Returns whether it may be.
    pub(super) fn check_receiver(&mut self, callee: &Values, arguments: &[Values], at: usize) -> bool {
        let name = |value: &Value| if let Value::Method(_, name, _) = *value { Some(name) } else { None };
        let Some(method) = callee.iter().find_map(name) else { return false };
        let is_data = |value: &Value| matches!(value, Value::Text(_) | Value::Prefix(_) | Value::Table(_));
        let lacks_receiver =
            arguments.first().is_none_or(|first| !first.is_empty() && first.iter().all(is_data));
        if lacks_receiver && callee.seen().all(|value| name(value).is_some()) {
            let finding = Code::MissingSelf.finding(
                format!("`{method}` is called without its object"),
                format!("write `object:{method}()` with a colon, not `object.{method}()`"),
            );
            self.refuse(at, finding);
        } else if let Some(receiver) = arguments.first() {
            self.trace.use_object(receiver, at);
        }
        true
    }

    /// Of something that is indexed, as `handle.headers` is in `handle.headers:get(name)`.
    pub(super) fn check_called(&mut self, indexed: &Values, at: usize) {
        if let Some(Value::Method(_, method, _)) = indexed.iter().next()
            && indexed.iter().all(|value| matches!(value, Value::Method(..)))
        {
            let message = format!("`{method}` is a method, but is used like what it returns");
            self.refuse(at, Code::MissingSelf.finding(message, format!("call it: `object:{method}()`")));
        }
    }

    /// The first of the `arguments` is the object.
    pub(super) fn call_envoy(
        &mut self,
        r#type: &str,
        name: &str,
        phase: Phase,
        arguments: &[Values],
        at: usize,
    ) -> Values {
        match (r#type, name, arguments) {
            (HANDLE, "respond", [handle, ..]) => {
                if handle.is_response_handle() {
                    self.refuse(at, wrong_phase());
                }
                self.trace.push(Step::Respond(at));
            }
            (HANDLE, "httpCall", [_, backend, rest @ ..]) => {
                let check = self.check;
                self.check_constant(backend, at, |name| permissions::refuse_backend(check, name));
                if !self.may_be_asynchronous(rest) {
                    self.trace.push(Step::Wait(Wait::HttpCall, at));
                }
            }
            (HANDLE, "body", [_, rest @ ..]) => {
                self.trace.push(Step::Wait(Wait::Body { always_gives_buffer: !rest.is_empty() }, at));
            }
            (HANDLE, "trailers", _) => self.trace.push(Step::Wait(Wait::Trailers, at)),
            (HANDLE, "bodyChunks", _) => return Value::Chunks(phase).into(),
            ("dynamic metadata map" | "filter state", "set", [_, names, ..]) => {
                let whole_or_start = |value: &Value| match value {
                    Value::Prefix(start) => Value::Text(start.clone()),
                    other => other.clone(),
                };
                self.check_constant(
                    &names.iter().map(whole_or_start).collect(),
                    at,
                    permissions::refuse_reserved,
                );
            }
            _ => {}
        }
        let Some(&Returns::Object(returned)) = api::method(r#type, name).map(|method| &method.returns) else {
            return Values::unknown();
        };
        let object = Values::from(Value::Object(returned, phase));
        if object.may_die() {
            self.trace.push(Step::Fetch(Holder::Result(at)));
        }
        object
    }

    /// By what follows the backend: headers, a body, and either options or a timeout and a flag.
    fn may_be_asynchronous(&self, arguments: &[Values]) -> bool {
        let [_, _, options, flags @ ..] = arguments else { return true };
        let has_option = |value: &Value| match *value {
            Value::Table(id) => {
                let set = [Slot::Field(id, "asynchronous".into()), Slot::Items(id)];
                set.iter().any(|slot| !self.store.get(slot).is_empty())
            }
            Value::Integer(_) => false,
            _ => self.store.own_fields.contains("asynchronous"),
        };
        flags.iter().any(|flag| !flag.is_empty()) || options.alternatives().any(has_option)
    }
}

pub(super) fn wrong_phase() -> Finding {
    Code::WrongPhase.finding(
        "`respond` cannot be called in `envoy_on_response`",
        "change the response instead: `handle:headers():replace(\":status\", …)` and `handle:body(true):setBytes(…)`",
    )
}

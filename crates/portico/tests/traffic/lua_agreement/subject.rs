//! A script under test: as a policy for Envoy, and as a rehearsal for the sandbox.

use portico_lua::{Exchange, Message, Outcome, Rehearsal, SandboxCommand};
use portico_model::{LuaRules, ScriptCheck, ValidationMode};
use serde_json::{Map, Value, json};

use super::situation::{Phases, Situation, call_replies};
use crate::scene::{PORTICO, document, policy};

/// The last has no endpoints.
pub(super) const BACKENDS: [&str; 3] = ["talkative", "silent", "down"];

/// A script that defines `probes`, with a route of its own.
pub(super) struct Subject {
    pub(super) name: String,
    pub(super) mode: ValidationMode,
    pub(super) probes: String,
}

#[derive(Debug)]
pub(super) struct Case<'a> {
    pub(super) probe: &'a str,
    pub(super) phases: Phases,
    pub(super) situation: &'a Situation,
}

impl Subject {
    pub(super) fn new(name: &str, mode: ValidationMode, probes: &str) -> Self {
        Self { name: name.into(), mode, probes: probes.into() }
    }

    fn script(&self, observer: &str) -> String {
        let mode = format!("local STRICT = {}", self.mode == ValidationMode::Strict);
        [&mode, observer, include_str!("recorder.lua"), &self.probes].join("\n")
    }

    pub(super) fn manifest(&self) -> String {
        let (gateway, observer) = match self.mode {
            ValidationMode::Strict => ("strict", BLIND),
            _ => ("lax", include_str!("observer.lua")),
        };
        let route = json!({
            "parentRefs": [{"name": gateway}],
            "hostnames": [self.host()],
            "rules": [{"backendRefs": [{"name": "origin", "port": 80}]}],
        });
        let backends = BACKENDS.map(|name| json!({"name": name, "backendRef": {"name": name, "port": 80}}));
        let script =
            json!({"inline": self.script(observer), "filterContext": context(), "backends": backends});
        document("gateway.networking.k8s.io/v1", "HTTPRoute", &self.name, route)
            + &policy(&self.name, None, script)
    }

    fn host(&self) -> String {
        format!("{}.test", self.name)
    }

    /// The case's own request, and the one that fetches its transcript.
    pub(super) fn requests(&self, number: usize, Case { probe, phases, situation }: &Case) -> [Message; 2] {
        let order = format!("{probe} {phases:?} {}-{number}", self.name);
        let mut fetch = situation.request(&self.host(), "transcript");
        fetch.headers.retain(|(name, _)| name != "content-length");
        [situation.request(&self.host(), &order), Message { headers: fetch.headers, ..Message::default() }]
    }

    pub(super) fn rehearse(&self, cases: &[Case]) -> Vec<Outcome> {
        let exchanges = cases.iter().enumerate().flat_map(|(number, case @ Case { situation, .. })| {
            self.requests(number, case).map(|request| Exchange {
                request: situation.inside_envoy(request),
                tls: situation.tls,
                response: situation.response(),
                call_replies: call_replies().map(|(name, reply)| (name.into(), reply)).into(),
            })
        });
        let check = ScriptCheck {
            program: self.script(BLIND).as_str().into(),
            context: context().into(),
            rules: LuaRules::from(self.mode).into(),
            backends: Some(BACKENDS.map(Into::into).into()),
        };
        let rehearsal = Rehearsal { check, fail_open: false, exchanges: exchanges.collect() };
        portico_lua::rehearse(sandbox(), rehearsal)
            .unwrap_or_else(|fault| panic!("{}: {fault:?}", self.name))
            .outcomes
    }
}

pub(super) fn sandbox() -> SandboxCommand {
    SandboxCommand { program: PORTICO.into(), args: vec!["lua".into(), "sandbox".into()] }
}

/// In place of `observer.lua`, where the registry is out of reach.
const BLIND: &str = "local function class_of() end";

fn context() -> Map<String, Value> {
    let context =
        json!({"text": "a", "number": 1.5, "no": false, "list": [1, "b", []], "map": {"k": {}}, "7": 7});
    context.as_object().cloned().unwrap()
}

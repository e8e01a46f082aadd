//! Model values for tests.

use portico_model::{Action, Match, Origin, Rule};

pub(crate) fn origin(kind: &str, field: &str) -> Origin {
    Origin { kind: kind.into(), namespace: "shop".into(), name: "web".into(), field: field.into() }
}

pub(crate) fn rule(action: Action) -> Rule {
    Rule {
        origin: origin("HTTPRoute", "spec.rules[2]"),
        index: 2,
        name: None,
        matcher: Match::EVERYTHING,
        guards: Vec::new(),
        action: action.into(),
    }
}

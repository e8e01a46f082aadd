//! Two outcomes of one request as a change, and changes in their order.

use std::collections::HashSet;

use itertools::Itertools;
use portico_admin as admin;
use portico_compiler::Served;
use portico_model::{Guard, Origin};

use super::guards;
use super::outcome::{ANSWER, CLIENT_CERTIFICATES, CONNECTION, NAMESPACE, Outcome, PODS, SPLIT, Scope};
use crate::settings::{GLOBAL_LIMIT, LOCAL_LIMIT, Setting, Settings};
use crate::{Viewer, words};

const HIDDEN: &str = "(not yours to read)";
const PROTECTIONS: [&str; 4] = [CLIENT_CERTIFICATES, LOCAL_LIMIT, GLOBAL_LIMIT, "client address"];

/// The most dangerous first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    GuardRemoved,
    GuardWeakened,
    Takeover,
    Unserved,
    Moved,
    Served,
    Changed,
}

pub(super) struct Found {
    pub(super) kind: Kind,
    pub(super) change: admin::Change,
    /// Of the rules, if it follows from another change of them: a guard comes and goes with the refusal of disguised paths.
    follows: Option<Vec<Origin>>,
    origins: Vec<Origin>,
}

impl Kind {
    const ALL: [Self; 7] = [
        Self::GuardRemoved,
        Self::GuardWeakened,
        Self::Takeover,
        Self::Unserved,
        Self::Moved,
        Self::Served,
        Self::Changed,
    ];

    fn of(change: &admin::Change) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.as_str() == change.kind)
    }

    fn as_str(self) -> &'static str {
        match self {
            Self::GuardRemoved => "guard-removed",
            Self::GuardWeakened => "guard-weakened",
            Self::Takeover => "takeover",
            Self::Unserved => "unserved",
            Self::Moved => "moved",
            Self::Served => "served",
            Self::Changed => "changed",
        }
    }
}

/// `None` if they do not differ within `scope`.
pub(super) fn between(
    served: [&Served; 2],
    outcomes: &[Outcome; 2],
    scope: Scope,
    viewer: &Viewer,
) -> Option<Found> {
    let [old, new] = outcomes;
    let (mut differences, (kind, summary)) = match scope {
        Scope::Listener if outcomes.iter().flat_map(|it| it.listener_owner).any(|it| !viewer.sees(it)) => {
            (vec![difference(CONNECTION, HIDDEN, HIDDEN)], (Kind::Changed, "a listener changes".to_owned()))
        }
        Scope::Listener => {
            let mut found = differences(&old.of_listener, &new.of_listener);
            if old.listener_owner.is_none() || new.listener_owner.is_none() {
                found.retain(|it| it.aspect == CONNECTION);
            }
            let verdict = of_listener(&found, outcomes);
            (found, verdict)
        }
        Scope::Rule(_) => {
            let mut found = differences(&old.of_rule, &new.of_rule);
            // All else goes without saying where one side serves nothing.
            if !(old.is_served() && new.is_served()) && old.told.summary != new.told.summary {
                found.retain(|it| it.aspect == ANSWER);
            }
            let lists = outcomes.each_ref().map(|it| it.rule.map_or(&[][..], |rule| &rule.guards));
            let shift = guards::compare(served, lists);
            if !shift.is_same() {
                let [before, after] = lists.map(|all| all.iter().map(|it| describe(it, viewer)).join(", "));
                let after = if before == after { format!("{after}, edited") } else { after };
                found.insert(0, difference("guards", &before, &after));
            }
            let verdict = of_rule(&found, &shift, lists[0], outcomes, viewer);
            (found, verdict)
        }
    };
    if differences.is_empty() {
        return None;
    }
    if outcomes.iter().any(|it| it.is_hidden) {
        differences.clear();
    }
    let is_policys = |it: &&mut admin::Difference| {
        ![ANSWER, "guards", "host", "path", NAMESPACE].contains(&it.aspect.as_str())
    };
    for difference in differences.iter_mut().filter(is_policys) {
        let is_of_headers = difference.aspect.ends_with("headers");
        let sides = [&mut difference.before, &mut difference.after];
        sides
            .into_iter()
            .zip(outcomes)
            .filter(|(_, it)| it.has_hidden_policy || (is_of_headers && it.has_hidden_headers))
            .for_each(|(text, _)| *text = HIDDEN.to_owned());
    }
    let told = |outcome: &Outcome| match outcome.is_hidden {
        true => admin::Outcome {
            summary: "a rule of a namespace that you may not read".to_owned(),
            ..Default::default()
        },
        false => outcome.told.clone(),
    };
    let change = admin::Change {
        kind: kind.as_str().to_owned(),
        summary,
        before: Some(told(old)),
        after: Some(told(new)),
        differences,
        ..Default::default()
    };
    let rules = || outcomes.iter().filter_map(|it| it.rule).filter(|_| matches!(scope, Scope::Rule(_)));
    let follows = rules()
        .any(words::refuses_disguise)
        .then(|| rules().filter(|it| words::refuses_disguise(it)).map(|it| it.origin.clone()).collect());
    Some(Found { kind, change, follows, origins: rules().map(|rule| rule.origin.clone()).collect() })
}

fn difference(aspect: &str, before: &str, after: &str) -> admin::Difference {
    let [before, after] = [before, after].map(|text| if text.is_empty() { "none" } else { text }.to_owned());
    admin::Difference { aspect: aspect.to_owned(), before, after }
}

fn differences(old: &Settings, new: &Settings) -> Vec<admin::Difference> {
    let is_served_by = |all: &Settings, aspect: &str| {
        aspect.split_once(" of Service ").is_none_or(|(_, name)| {
            all.0.iter().any(|it| it.aspect.ends_with(&format!(" of Service {name}")))
        })
    };
    let aspects = old.0.iter().chain(&new.0).map(|it| it.aspect.as_str()).unique();
    // A backend that only one side has is in the answer already.
    let shared = aspects.filter(|aspect| is_served_by(old, aspect) && is_served_by(new, aspect));
    let differing = shared.filter_map(|aspect| {
        let [before, after]: [Vec<&Setting>; 2] =
            [old, new].map(|all| all.0.iter().filter(|it| it.aspect == aspect).collect());
        let differs = !before.iter().map(|it| it.identity).eq(after.iter().map(|it| it.identity));
        let [before, after] = [before, after].map(|all| all.iter().map(|it| &it.text).join("; "));
        differs.then(|| {
            difference(aspect, &before, &if before == after { format!("{after}, edited") } else { after })
        })
    });
    differing.collect()
}

fn describe(guard: &Guard, viewer: &Viewer) -> String {
    match viewer.sees(&guard.origin().namespace) {
        true => format!("{} of {}", words::guard(guard), guard.origin()),
        false => "guard of another namespace".to_owned(),
    }
}

/// A protection that is gone, or that has changed in a way that is not judged.
fn of_protections(found: &[admin::Difference], tightened: &[&str]) -> Option<(Kind, String)> {
    let touched = || {
        found.iter().filter(|it| {
            (PROTECTIONS.contains(&it.aspect.as_str())
                || (it.aspect.starts_with("TLS of ") && it.after == "none"))
                && !tightened.contains(&it.aspect.as_str())
                && (it.before != "none" || it.aspect == "client address")
        })
    };
    let removed = touched().find(|it| it.after == "none" && it.aspect != "client address");
    let removed = removed.map(|it| (Kind::GuardRemoved, format!("no more {}", it.aspect)));
    removed.or_else(|| {
        touched()
            .next()
            .map(|it| (Kind::GuardWeakened, format!("a change of {} may let more requests pass", it.aspect)))
    })
}

fn of_listener(found: &[admin::Difference], [old, new]: &[Outcome; 2]) -> (Kind, String) {
    match (old.listener_owner, new.listener_owner) {
        (Some(_), None) => (Kind::Unserved, "a listener takes no more connections".to_owned()),
        (None, _) => (Kind::Served, "a listener starts to take connections".to_owned()),
        _ => of_protections(found, &[])
            .unwrap_or_else(|| (Kind::Changed, format!("a listener changes its {}", aspects(found)))),
    }
}

fn of_rule(
    found: &[admin::Difference],
    shift: &guards::Shift,
    before: &[Guard],
    [old, new]: &[Outcome; 2],
    viewer: &Viewer,
) -> (Kind, String) {
    let name = |outcome: &Outcome| match &outcome.told.route {
        _ if outcome.is_hidden => "another namespace's rule".to_owned(),
        Some(route) => route.to_string(),
        None => "the class's default".to_owned(),
    };
    let listed = |positions: &[usize]| {
        positions.iter().map(|at| describe(&before[*at], viewer)).unique().join(" and ")
    };
    let is_move =
        |it: &admin::Difference| [ANSWER, SPLIT].contains(&it.aspect.as_str()) || it.aspect.starts_with(PODS);
    let removed =
        shift.removed.iter().copied().filter(|at| !matches!(before[*at], Guard::Closed(_))).collect_vec();
    let lacked_certificate =
        !old.is_forwarded() && old.rule.is_some_and(|it| it.matcher.connection.is_some());
    let was_closed = before.iter().any(|it| matches!(it, Guard::Closed(_)))
        || matches!(old.told.status, Some(401 | 403))
        || lacked_certificate;
    let tightened =
        old.rule.zip(new.rule).map(|(old, new)| guards::tightened_limits(old, new)).unwrap_or_default();
    let is_bare = new.rule.is_some_and(|rule| rule.guards.len() <= before.len() - shift.removed.len());
    let is_taken =
        old.rule.zip(new.rule).is_some_and(|(old, new)| old.origin.namespace != new.origin.namespace);
    let by = if is_taken { format!("; they went to {}", name(old)) } else { String::new() };
    let is_disguise = [old, new].iter().any(|it| it.rule.is_some_and(words::refuses_disguise));

    if is_disguise {
        let verb = if new.told.status == Some(400) { "are refused" } else { "are no longer refused" };
        (Kind::Changed, format!("paths that a backend could decode into others {verb}"))
    } else if (old.is_hidden || new.is_hidden) && old.rule.is_some() && new.rule.is_some() {
        // Any other kind would tell what that rule does.
        (
            if is_taken { Kind::Takeover } else { Kind::Changed },
            format!("{} takes requests from {}", name(new), name(old)),
        )
    } else if new.is_served() && !removed.is_empty() {
        (Kind::GuardRemoved, format!("requests reach {} without the {}{by}", name(new), listed(&removed)))
    } else if new.is_forwarded() && was_closed && is_bare {
        (Kind::GuardRemoved, format!("what was refused reaches a backend through {}{by}", name(new)))
    } else if new.is_served() && !shift.weakened.is_empty() {
        let verb = if shift.client.is_some() { "pass" } else { "may pass" };
        (
            Kind::GuardWeakened,
            format!("more requests {verb} the {} to {}{by}", listed(&shift.weakened), name(new)),
        )
    } else if let Some((kind, what)) = of_protections(found, &tightened).filter(|_| new.is_served()) {
        (kind, format!("{}: {what}", name(new)))
    } else if is_taken
        && old.told.route.is_some()
        && old.told.status != Some(404)
        && new.told.status != Some(404)
    {
        (Kind::Takeover, format!("{} takes requests from {}", name(new), name(old)))
    } else if old.is_served() && !new.is_served() {
        (Kind::Unserved, format!("requests of {} are no longer served", name(old)))
    } else if new.is_served() && !old.is_served() {
        (Kind::Served, format!("{} serves new requests", name(new)))
    } else if new.is_served() && found.iter().any(is_move) {
        (Kind::Moved, format!("{} sends requests elsewhere", name(new)))
    } else {
        (
            Kind::Changed,
            format!("{} changes its {}", name(if new.rule.is_some() { new } else { old }), aspects(found)),
        )
    }
}

fn aspects(found: &[admin::Difference]) -> String {
    found.iter().map(|it| &it.aspect).join(", ")
}

pub(super) fn arrange(mut found: Vec<Found>) -> Vec<admin::Change> {
    let causes: HashSet<_> =
        found.iter().filter(|it| it.follows.is_none()).flat_map(|it| it.origins.clone()).collect();
    found.retain(|it| {
        !it.follows.as_ref().is_some_and(|origins| origins.iter().any(|it| causes.contains(it)))
    });
    found.sort_by_key(|it| it.kind);
    // A rule with several matches, or on several listeners, may change in the same way for each.
    let once = found.into_iter().unique_by(|Found { change, .. }| {
        let differences =
            change.differences.iter().filter(|it| !["host", "path"].contains(&it.aspect.as_str()));
        let routes = [&change.before, &change.after]
            .map(|it| it.as_ref().and_then(|it| it.route.as_ref()).map(ToString::to_string));
        let shown =
            differences.map(|it| [it.aspect.clone(), it.before.clone(), it.after.clone()]).collect_vec();
        let place = change.example.as_ref().filter(|_| routes == [None, None]).map(|it| it.url.clone());
        (change.gateway.as_ref().map(ToString::to_string), change.summary.clone(), routes, shown, place)
    });
    once.map(|it| it.change).collect()
}

/// Adds what stand-ins for the routes outside the input show, where no route inside has shown it. Returns whether there
/// is any.
pub fn add_unseen(diff: &mut admin::Diff, of_stand_ins: Vec<admin::Change>) -> bool {
    let is_told = |change: &admin::Change| {
        let mut known = diff.changes.iter().filter(|it| it.gateway == change.gateway);
        // A listener's own change says that its routes come or go.
        matches!(Kind::of(change), Some(Kind::Served | Kind::Unserved | Kind::Takeover))
            || known.any(|it| change.differences.iter().all(|one| it.differences.contains(one)))
    };
    let unseen = of_stand_ins.into_iter().filter(|it| !is_told(it)).collect_vec();
    let has_any = !unseen.is_empty();
    diff.changes.extend(unseen);
    diff.changes.sort_by_key(Kind::of);
    has_any
}

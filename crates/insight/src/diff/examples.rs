//! From a request that meets two rules to one that shows how they differ.

use itertools::Itertools;
use portico_admin::{Header, Request};
use portico_compiler::Served;
use portico_model::{Action, Guard, Rule};

use super::guards;
use crate::Viewer;
use crate::space::{self, Classifier};

/// Two rewrites may agree on the shortest path alone.
const ENDINGS: [&str; 4] = ["/x", "x", "/", "/x/y"];

/// The two rules, and how much of them an example may give away.
#[derive(Clone, Copy)]
pub(super) struct Sources<'a> {
    pub(super) served: [&'a Served; 2],
    pub(super) rules: [Option<&'a Rule>; 2],
    pub(super) viewer: &'a Viewer,
    /// A size or an origin may come from a policy that the viewer may not read.
    pub(super) has_hidden_policy: bool,
}

/// The most telling first. Some may meet other rules.
pub(super) fn variants(plain: &Request, sources: Sources, classifier: &mut Classifier) -> Vec<Request> {
    let Sources { served, rules, viewer, has_hidden_policy } = sources;
    let is_readable = |guard: &&Guard| viewer.sees(&guard.origin().namespace);
    let readable =
        rules.map(|rule| rule.iter().flat_map(|it| &*it.guards).filter(is_readable).cloned().collect_vec());
    let shift = guards::compare(served, [&readable[0], &readable[1]]);
    let plain =
        Request { client: shift.client.map(|it| it.to_string()).unwrap_or_default(), ..plain.clone() };
    let telling = match rules.map(|rule| Some(&*rule?.action)) {
        [Some(old), Some(new)] if old.target == new.target && shift.is_same() && !has_hidden_policy => {
            at_the_limits(&plain, [old, new], classifier)
        }
        _ => Vec::new(),
    };
    let (start, query) = plain.url.split_at(plain.url.find('?').unwrap_or(plain.url.len()));
    let longer = ENDINGS.map(|more| Request {
        url: format!("{}{more}{query}", start.trim_end_matches('/')),
        ..plain.clone()
    });
    telling.into_iter().chain([plain.clone()]).chain(longer).collect_vec()
}

/// With a size or an origin that just one of the actions admits.
fn at_the_limits(plain: &Request, actions: [&Action; 2], classifier: &mut Classifier) -> Vec<Request> {
    let with = |added: &[(&str, &str)]| {
        let added =
            added.iter().map(|(name, value)| Header { name: (*name).to_owned(), value: (*value).to_owned() });
        Request { headers: plain.headers.iter().cloned().chain(added).collect(), ..plain.clone() }
    };
    let limits = actions.map(|it| {
        let handling = it.handling.as_deref()?;
        handling
            .max_body_bytes
            .into_iter()
            .chain(handling.buffer_bytes.map(u64::from))
            .filter(|it| *it > 0)
            .min()
    });
    let mut telling = Vec::new();
    if let Some(lower) = limits.into_iter().flatten().min().filter(|_| limits[0] != limits[1]) {
        telling.push(with(&[("content-length", &(lower + 1).to_string())]));
    }
    let origins = actions.map(|it| it.cors.as_ref()?.origins.as_ref());
    if let Some(origin) =
        (actions[0].cors != actions[1].cors).then(|| space::telling_value(classifier, origins)).flatten()
    {
        let preflight = with(&[("origin", &origin), ("access-control-request-method", "GET")]);
        telling.extend([Request { method: "OPTIONS".to_owned(), ..preflight }, with(&[("origin", &origin)])]);
    }
    telling
}

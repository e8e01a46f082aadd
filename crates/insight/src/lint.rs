//! What is valid, and still unlikely to do what its author meant.

use std::collections::{BTreeMap, HashMap, HashSet};

use itertools::Itertools;
use portico_admin as admin;
use portico_api::status::{ConditionStatus, Status};
use portico_api::{Diagnostic, FieldPath, Kind, ObjectId};
use portico_compiler::{KeyPairFacts, Picture, Served};
use portico_model::{Origin, PathMatch, Rule, Traffic};

use crate::diff::regions;
use crate::journey::{Journey, Link, Patterns, Request};
use crate::space::{self, Classifier, Region, Side};
use crate::words;

pub const PARENT_NOT_FOUND: &str = "parent-not-found";
const DAY: i64 = 86_400;
/// Issuers renew with a third of the lifetime left, so until then the longer of these is no news.
const SOON: [i64; 2] = [14 * DAY, 30 * DAY];

pub fn lint(picture: &Picture) -> Vec<Diagnostic> {
    let mut found = unreachable_rules(picture);
    for served in picture.gateways.values() {
        found.extend(picture.now.into_iter().flat_map(|now| expiring_certificates(served, now)));
        found.extend(uncovered_hosts(served));
    }
    found.extend(idle_policies(picture));
    found.extend(orphans(picture));
    found.sort();
    found.dedup();
    found
}

fn warning(origin: &Origin, code: &str, message: String, help: &str) -> Option<Diagnostic> {
    Some(
        Diagnostic::warning(code, message, help)
            .at(&words::id_of(origin)?, FieldPath::new(origin.field.clone())),
    )
}

/// Rules that no request meets first, on any host that has them.
fn unreachable_rules(picture: &Picture) -> Vec<Diagnostic> {
    let (mut classifier, patterns) = (Classifier::default(), Patterns::default());
    // With a rule that takes its requests, if it matches any.
    let (mut reached, mut lost) = (HashSet::<&Origin>::new(), HashMap::<&Origin, Option<&Rule>>::new());
    for served in picture.gateways.values() {
        for region in regions([served]) {
            let Some(request) = region.plain_request().and_then(|it| Request::new(&it).ok()) else {
                continue;
            };
            let Ok(link) = Link::open(served, &request) else { continue };
            let host = served.hosts.get(&(link.port.id, region.hostname.clone()));
            let Some(host) = host.filter(|host| host.model.traffic != Traffic::Stream && !link.is_stream)
            else {
                continue;
            };
            let rules = &host.model.rules[..];
            let is_judged = |rule: &Rule| {
                words::is_written(&rule.origin)
                    && rule.origin.field.contains("rules[")
                    && !words::refuses_disguise(rule)
            };
            // Most rules are met by their own path, which takes no search.
            for rule in rules.iter().filter(|_| rules.len() <= 64) {
                if let (false, PathMatch::Exact(path) | PathMatch::Prefix(path)) =
                    (reached.contains(&rule.origin), &rule.matcher.path)
                {
                    let met = Journey::of(
                        served,
                        &Request { target: path.to_string(), ..request.clone() },
                        &patterns,
                    )
                    .rule();
                    reached.extend(met.filter(|it| is_judged(it)).map(|it| &it.origin));
                }
            }
            let focus =
                rules.iter().map(|rule| is_judged(rule) && !reached.contains(&rule.origin)).collect_vec();
            let open =
                rules.iter().zip(&focus).filter(|(_, is_open)| **is_open).map(|(rule, _)| rule).collect_vec();
            if open.is_empty() {
                continue;
            }
            match space::undisguised_meetings(
                &mut classifier,
                &region,
                [&Side { link: Some(link), rules, focus }, &Side::default()],
            ) {
                Ok(meetings) => reached.extend(
                    meetings
                        .keys()
                        .filter_map(|[at, _]| Some(&rules[(*at)?]))
                        .filter(|it| is_judged(it))
                        .map(|it| &it.origin),
                ),
                // In doubt there is no warning.
                Err(_) => reached.extend(open.iter().map(|rule| &rule.origin)),
            }
            for rule in open.into_iter().filter(|rule| !reached.contains(&rule.origin)) {
                let taker = example(&mut classifier, &region, link, rule)
                    .and_then(|it| Journey::of(served, &it, &patterns).rule());
                let known = lost.entry(&rule.origin).or_default();
                *known = known.or(taker);
            }
        }
    }
    let warn = |(origin, taker): (&Origin, Option<&Rule>)| match taker {
        // A redirect to HTTPS may stand for all paths of an Ingress's host, as its own snippets may.
        Some(taker)
            if origin.kind == "Ingress"
                && words::id_of(&taker.origin) == words::id_of(origin)
                && taker.origin.field == "spec" =>
        {
            None
        }
        Some(taker) => {
            let message = format!(
                "this rule can never match: others come first for all its requests, such as rule {} of {}",
                taker.index, taker.origin
            );
            warning(
                origin,
                "rule-unreachable",
                message,
                "remove it, or give it a match of its own; `portico explain` shows the order",
            )
        }
        None => {
            let help = "a regex must match the whole path or value, and a path is matched once `//`, `..` and needless escapes are gone";
            warning(
                origin,
                "rule-unreachable",
                "this rule can never match: no request meets its conditions".to_owned(),
                help,
            )
        }
    };
    lost.into_iter().filter(|(origin, _)| !reached.contains(origin)).filter_map(warn).collect()
}

/// A request that would meet the rule, were it alone.
fn example(
    classifier: &mut Classifier,
    region: &Region,
    link: Link,
    rule: &std::sync::Arc<Rule>,
) -> Option<Request> {
    let alone = Side { link: Some(link), rules: std::slice::from_ref(rule), focus: vec![true] };
    let (_, request) = space::meetings(classifier, region, [&alone, &Side::default()]).ok()?.pop_first()?;
    Request::new(&admin::Request { certificate: "trusted".to_owned(), ..request }).ok()
}

/// One that has expired has a warning of the compiler's.
fn expiring_certificates(served: &Served, now: i64) -> impl Iterator<Item = Diagnostic> {
    served.certificates.values().filter_map(move |KeyPairFacts { origin, validity, .. }| {
        let (left, lifetime) = (validity.end - now, validity.end - validity.start);
        let message = match left / DAY {
            0 => "the certificate expires within a day".to_owned(),
            days => format!("the certificate expires in {}", words::count(days as usize, "day")),
        };
        let is_soon = (0..(lifetime / 3).clamp(SOON[0], SOON[1])).contains(&left);
        warning(origin, "certificate-expiring", message, "renew it, or find out why its issuer has not")
            .filter(|_| is_soon)
    })
}

/// An Ingress's host has a warning of the compiler's.
fn uncovered_hosts(served: &Served) -> Vec<Diagnostic> {
    let mut uncovered = BTreeMap::<Origin, Vec<_>>::new();
    for ((port, hostname), host) in &served.hosts {
        let listener = &host.listener;
        let request = admin::Request {
            url: format!("https://{}:{}/", hostname.as_str().replace('*', "x"), port.number),
            ..Default::default()
        };
        let tls = Request::new(&request).ok().and_then(|request| Link::open(served, &request).ok()?.tls);
        let Some(tls) =
            tls.filter(|it| it.within.is_none() && !it.certificates.is_empty() && !hostname.is_any())
        else {
            continue;
        };
        let names = tls
            .certificates
            .iter()
            .filter_map(|it| served.certificates.get(it))
            .flat_map(|it| it.names.to_vec())
            .collect_vec();
        // A wildcard may stand for just the few hosts that the certificate lists.
        if hostname.is_certified_by(&names) || names.iter().any(|name| hostname.covers(name)) {
            continue;
        }
        let route = host
            .model
            .rules
            .first()
            .map(|rule| &rule.origin)
            .filter(|it| Kind::named(&it.kind).is_some_and(Kind::is_route));
        let place = match route {
            _ if *hostname == listener.hostname => Origin {
                field: format!("{}.hostname", listener.origin.field).into(),
                ..listener.origin.clone()
            },
            Some(route) if listener.hostname.covers(hostname) => {
                Origin { field: "spec.hostnames".into(), ..route.clone() }
            }
            _ => continue,
        };
        uncovered.entry(place).or_default().push(hostname);
    }
    let warn = |(origin, hosts): (Origin, Vec<_>)| {
        let message = format!(
            "the listener has no certificate for `{}`, so clients that check it give up",
            hosts.iter().unique().format("`, `")
        );
        warning(
            &origin,
            "certificate-mismatch",
            message,
            "have the name added to its certificate, where a wildcard stands for one label",
        )
    };
    uncovered.into_iter().filter_map(warn).collect()
}

/// Only those that are accepted, and of which nothing else is said.
fn idle_policies(picture: &Picture) -> Vec<Diagnostic> {
    let mut effects = HashMap::<&ObjectId, bool>::new();
    for served in picture.gateways.values() {
        let of_rules = served
            .hosts
            .values()
            .flat_map(|host| (0..host.model.rules.len()).flat_map(|at| host.policies(at)));
        for held in served.listeners.iter().flat_map(|it| &it.policies).chain(of_rules) {
            *effects.entry(&held.policy).or_default() |= held.has_effect;
        }
    }
    let is_all_attached = picture.routes.values().all(|route| !route.attachments.is_empty());
    let idle = picture.reports.iter().filter(|(_, report)| report.diagnostics.is_empty()).filter_map(
        |(id, report)| {
            let Some(Status::Policy { ancestors }) = &report.status else { return None };
            let is_accepted = ancestors
                .iter()
                .any(|it| it.conditions.first().is_some_and(|it| it.status == ConditionStatus::True));
            let (why, help) = match effects.get(id) {
                _ if id.kind == Kind::BackendTlsPolicy
                    && ancestors.is_empty()
                    && is_all_attached
                    && !picture.routes.is_empty() =>
                {
                    (
                        "no route that is served uses its Services",
                        "compare its `targetRefs` with the routes' `backendRefs`",
                    )
                }
                _ if id.kind == Kind::BackendTlsPolicy || !is_accepted => return None,
                Some(true) => return None,
                Some(false) => (
                    "it sets nothing, or narrower policies override all that it sets",
                    "remove it, or move its settings to the narrower policy",
                ),
                None => (
                    "no rule that it is for is served, or narrower policies take its place on all of them",
                    "see the status of its targets",
                ),
            };
            Some(
                Diagnostic::warning("no-effect", format!("this policy has no effect: {why}"), help)
                    .at(id, FieldPath::new("spec")),
            )
        },
    );
    idle.collect()
}

/// In a cluster, no controller writes a status for a route whose Gateway does not exist.
fn orphans(picture: &Picture) -> impl Iterator<Item = Diagnostic> {
    picture.routes.iter().filter(|(id, _)| !picture.reports.contains_key(id)).filter_map(|(id, route)| {
        let parents: Vec<_> = route
            .resource
            .spec
            .parent_refs
            .iter()
            .map(|it| it.gateway(id.namespace()))
            .collect::<Option<_>>()?;
        let first = parents
            .first()
            .filter(|_| !parents.iter().any(|it| picture.foreign_gateways.contains_key(it)))?;
        let message = format!("Gateway {first} does not exist, or Portico does not watch its namespace");
        let help =
            "create it, or correct the reference; without a `namespace`, it is looked for in the route's";
        Some(
            Diagnostic::warning(PARENT_NOT_FOUND, message, help).at(id, FieldPath::new("spec.parentRefs[0]")),
        )
    })
}

//! `diff` reports what two Envoys really do differently, and all of it.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;

use portico_admin::{Change, Diff, Header, Request};
use portico_testkit::{Folder, PORT_OFFSET};
use rand::seq::SliceRandom;
use serde_json::Value;

use super::requests::notation;
use super::world::{BEHIND_A_BALANCER, Flavour, GATEWAY, Generator, KEY, SHARED_CLASS, World};
use super::{Subject, seeds};
use crate::scene::PORTICO;

const FLAVOUR: Flavour = Flavour { has_ingresses: true, is_for_explaining: false };
const REQUESTS: usize = 100;

fn surroundings() -> String {
    [GATEWAY, SHARED_CLASS, BEHIND_A_BALANCER].concat()
}

fn diff(old: &World, new: &World) -> Diff {
    let folder = Folder::default();
    let elsewhere = "---\n{apiVersion: v1, kind: Service, metadata: {namespace: other, name: v3}, spec: {ports: [{port: 80}]}}\n";
    folder.write("old.yaml", &(surroundings() + elsewhere + &old.text()));
    folder.write("new.yaml", &(surroundings() + elsewhere + &new.text()));
    let output = Command::new(PORTICO)
        .args(["diff", "--format", "json", "old.yaml", "new.yaml"])
        .current_dir(folder.path())
        .output()
        .unwrap();
    let diff: Diff = serde_json::from_slice(&output.stdout)
        .unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&output.stderr)));
    assert_eq!(output.status.success(), diff.changes.is_empty() && diff.uncertain.is_empty());
    diff
}

/// All that a client or a backend can tell, but for what differs every time.
async fn outcome(subject: &Subject, request: &Request) -> String {
    let Some(reply) = subject.send(request).await else { return "no reply".to_owned() };
    let telling = |all: &BTreeMap<String, String>| {
        let kept = all
            .iter()
            .filter(|(name, _)| !["date", "content-length", "x-request-id"].contains(&name.as_str()));
        // The port of a redirect, or of a header, is that of this machine.
        kept.map(|(name, value)| format!("{name}: {value}; ").replace(&format!(":{}", 443 + PORT_OFFSET), ""))
            .collect::<String>()
    };
    let seen = reply.seen.as_ref().map(|it| format!("{}{} {}", it.host, it.path, telling(&it.headers)));
    format!("{} {:?} {} {seen:?}", reply.outcome(), reply.certificate, telling(&reply.headers))
}

/// A guard that is the same on both sides has to be passed for anything behind it to show.
fn with_credentials(example: &Request) -> [Request; 3] {
    let mut keyed = example.clone();
    keyed.headers.push(Header { name: "x-key".to_owned(), value: KEY.to_owned() });
    let inside = |request: &Request| Request { client: "10.1.0.1".to_owned(), ..request.clone() };
    [example.clone(), if example.client.is_empty() { inside(&keyed) } else { keyed.clone() }, inside(&keyed)]
}

fn is_about(change: &Change, rules: &[Option<portico_admin::RouteRule>; 2]) -> bool {
    [&change.before, &change.after]
        .into_iter()
        .zip(rules)
        .any(|(outcome, rule)| outcome.as_ref().unwrap().route == *rule)
}

#[tokio::test]
async fn each_example_differs_and_each_difference_is_reported() {
    let mut subjects = [Subject::start(&surroundings()).await, Subject::start(&surroundings()).await];
    let (mut kinds, mut examples, mut differing, mut quiet) = (BTreeSet::new(), 0, 0, 0);
    let mut doubts = Vec::new();
    for seed in seeds(7) {
        let mut generator = Generator::new(seed, FLAVOUR);
        let old = generator.world();
        subjects[0].load(&old).await;
        for edits in [1, 1, 4] {
            let new = (0..edits).fold(old.clone(), |world, _| generator.edit(&world));
            subjects[1].load(&new).await;
            let (diff, context) =
                (diff(&old, &new), format!("seed {seed}\n{}\nbecame\n{}", old.text(), new.text()));
            let is_in_doubt = diff.uncertain.iter().any(|it| it.contains("escaped slash"));
            assert!(is_in_doubt || diff.uncertain.is_empty(), "{diff:#?}\n{context}");
            doubts.push(is_in_doubt);
            quiet += usize::from(diff.changes.is_empty());

            for change in &diff.changes {
                let mut differs = change.differences.iter().all(|it| it.aspect == "namespace");
                for request in with_credentials(change.example.as_ref().unwrap()) {
                    differs = differs
                        || outcome(&subjects[0], &request).await != outcome(&subjects[1], &request).await;
                }
                assert!(differs, "both Envoys do the same for {change:#?}\n{context}");
                kinds.insert(change.kind.clone());
                examples += 1;
            }
            for request in (0..REQUESTS).map(|_| generator.request()) {
                let outcomes = [outcome(&subjects[0], &request).await, outcome(&subjects[1], &request).await];
                if outcomes[0] != outcomes[1] {
                    let rules = [
                        subjects[0].explain(&request).await.route,
                        subjects[1].explain(&request).await.route,
                    ];
                    let is_reported = diff
                        .changes
                        .iter()
                        .any(|it| is_about(it, &rules) || it.summary.starts_with("a listener"));
                    let is_doubted = is_in_doubt && request.url.contains([';', '%', '\\']);
                    assert!(
                        is_reported || is_doubted,
                        "{}\n{outcomes:#?}\n{rules:?}\n{diff:#?}\n{context}",
                        notation(&request)
                    );
                    differing += 1;
                }
            }
        }
    }
    println!(
        "{examples} examples, {differing} requests that differ, {quiet} edits with no effect: {kinds:?}"
    );
    let doubted = doubts.iter().filter(|it| **it).count();
    println!("{doubted} of {} diffs are in doubt about paths in disguise", doubts.len());
    assert!(doubted * 3 < doubts.len());
    assert!(examples > 50 && differing > 50 && quiet > 0 && kinds.len() >= 6);
}

#[test]
fn reordering_and_renaming_are_no_difference() {
    for seed in seeds(10) {
        let mut generator = Generator::new(seed, FLAVOUR);
        let old = generator.world();
        let renamed = ["route-", "ingress-", "policy-"]
            .iter()
            .fold(serde_json::to_string(&old.documents).unwrap(), |text, name| {
                text.replace(&format!(r#""name":"{name}"#), &format!(r#""name":"new-{name}"#))
            });
        let mut documents: Vec<Value> = serde_json::from_str(&renamed).unwrap();
        documents.shuffle(&mut generator.rng);
        for document in &mut documents {
            let lists = [
                "/spec/hostnames",
                "/spec/rules/0/matches",
                "/spec/rules/0/filters",
                "/spec/authorization/rules/0/principal/clientCIDRs",
            ];
            for list in lists {
                document
                    .pointer_mut(list)
                    .and_then(Value::as_array_mut)
                    .into_iter()
                    .for_each(|items| items.reverse());
            }
        }
        let diff = diff(&old, &World { documents });
        assert_eq!((diff.changes, diff.uncertain), (Vec::new(), Vec::new()), "seed {seed}");
    }
}

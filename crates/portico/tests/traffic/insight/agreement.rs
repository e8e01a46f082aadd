//! `explain` says what Envoy does.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use portico_admin::Explanation;
use portico_testkit::Reply;

use super::requests::notation;
use super::world::{BEHIND_A_BALANCER, Flavour, GATEWAY, Generator, SHARED_CLASS};
use super::{Subject, seeds};

const REQUESTS: usize = 150;

#[tokio::test]
async fn on_routes() {
    let expected = ["backend", "301", "302", "400", "401", "403", "404", "413", "418", "421", "500", "503"];
    agree(GATEWAY, false, &expected).await;
}

#[tokio::test]
async fn on_ingresses_beside_routes_and_behind_a_balancer() {
    let surroundings = [GATEWAY, SHARED_CLASS, BEHIND_A_BALANCER].concat();
    agree(&surroundings, true, &["backend", "Ingress", "204", "301", "308", "400", "403", "404"]).await;
}

async fn agree(surroundings: &str, has_ingresses: bool, expected: &[&str]) {
    let (mut subject, mut tally) = (Subject::start(surroundings).await, BTreeMap::<String, usize>::new());
    let mut total = 0;
    for seed in seeds(12) {
        let mut generator = Generator::new(seed, Flavour { has_ingresses, is_for_explaining: true });
        let world = generator.world();
        subject.load(&world).await;
        for request in (0..REQUESTS).map(|_| generator.request()) {
            let (told, reply) = (subject.explain(&request).await, subject.send(&request).await);
            if let Err(error) = judge(&told, reply.as_ref()) {
                let steps = Vec::from_iter(
                    told.steps.iter().map(|it| format!("{} {}: {}", it.verdict, it.stage, it.text)),
                );
                panic!(
                    "seed {seed}: {}\n{error:#}\n{}\n{steps:#?}\n{}",
                    notation(&request),
                    told.summary,
                    world.text()
                );
            }
            let outcome = told.status.map_or("backend".to_owned(), |status| status.to_string());
            let words = [if told.certain { outcome } else { "open".to_owned() }]
                .into_iter()
                .chain(told.route.map(|it| it.kind));
            words.for_each(|word| *tally.entry(word).or_default() += 1);
            total += 1;
        }
    }
    println!("{total} requests: {tally:?}");
    assert!(expected.iter().all(|word| tally.contains_key(*word)), "{tally:?}");
    assert!(tally.get("open").is_none_or(|open| open * 10 < total), "{tally:?}");
}

fn judge(told: &Explanation, reply: Option<&Reply>) -> Result<()> {
    let reply = reply.context("Envoy gave no reply")?;
    let rule = told.route.as_ref().map(|it| format!("{}/{}/{}", it.namespace, it.name, it.rule));
    let is_route = told.route.as_ref().is_some_and(|it| it.kind != "Ingress");
    let met = reply.headers.get("x-rule");
    ensure!(
        met == rule.as_ref() || (met.is_none() && (reply.seen.is_none() || !is_route)),
        "Envoy met {met:?}"
    );

    let Some(seen) = &reply.seen else {
        if !told.certain {
            return Ok(());
        }
        // A gRPC client is told in other terms.
        let status = told.status.with_context(|| format!("Envoy answered {}", reply.outcome()))?;
        ensure!(
            status == u32::from(reply.status) || reply.headers.contains_key("grpc-status"),
            "Envoy answered {}",
            reply.status
        );
        let location = reply.headers.get("location");
        ensure!(
            location == told.location.as_ref() || reply.headers.contains_key("grpc-status"),
            "Envoy redirected to {location:?}"
        );
        return Ok(());
    };
    ensure!(
        told.status.is_none() && told.backends.iter().any(|it| it.name == seen.service),
        "{} got it",
        seen.service
    );
    let forwarded = told.forwarded.as_ref().context("nothing is said to be forwarded")?;
    ensure!(
        (&forwarded.host, &forwarded.path) == (&seen.host, &seen.path),
        "the backend got {}{}, not {forwarded:?}",
        seen.host,
        seen.path
    );
    let scripted = seen.headers.get("x-lua").map(|word| format!("sets x-lua: {word}"));
    let said = told.steps.iter().flat_map(|step| &step.details).find(|it| it.starts_with("sets x-lua"));
    ensure!(said == scripted.as_ref(), "the script did {scripted:?}");
    Ok(())
}

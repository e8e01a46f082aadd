//! One script and the same exchanges on both sides, and where they differ.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use anyhow::bail;
use itertools::Itertools;
use portico_lua::{Message, Tls};
use portico_model::ValidationMode;
use portico_testkit::{Authority, Certificate, Folder, Run, TlsClient, eventually_every};
use serde_json::json;

use super::situation::{Phases, SITUATIONS, call_replies};
use super::subject::{BACKENDS, Case, Subject};
use super::wire::{Backend, Client};
use crate::scene::{PORTICO, document};

/// Envoy adds these after the script has run, or makes their values up.
const UNCOMPARED: [&str; 4] = [":scheme", "date", "x-forwarded-for", "x-request-id"];
const UNCOMPARED_IN_CALLS: [&str; 2] = ["x-envoy-expected-rq-timeout-ms", "x-envoy-internal"];

/// Real Envoy with all that is around it, and what has been found so far.
pub(super) struct Rig {
    clients: BTreeMap<(ValidationMode, Tls), Client>,
    origin: Backend,
    services: Vec<(&'static str, Backend)>,
    differences: Vec<String>,
    called: BTreeSet<String>,
    _run: (Run, Folder),
}

impl Rig {
    pub(super) async fn start(subjects: &[&Subject]) -> Self {
        let (folder, authority) = (Folder::default(), Authority::new("clients"));
        let origin = Backend::start(Message::default()).await.unwrap();
        let mut manifest = include_str!("gateways.yaml").to_owned() + &origin.endpoints("origin");
        let mut services = Vec::new();
        for (name, reply) in call_replies() {
            let backend = Backend::start(reply).await.unwrap();
            manifest += &backend.endpoints(name);
            services.push((name, backend));
        }
        let ports = json!({"ports": [{"name": "h2c", "port": 80, "appProtocol": "kubernetes.io/h2c"}]});
        manifest.extend(
            BACKENDS.iter().chain(&["origin"]).map(|name| document("v1", "Service", name, ports.clone())),
        );
        manifest += &authority.config_map("clients");
        manifest += &Certificate::new("server", "example.com")
            .with_uri("spiffe://example.com/gateway")
            .secret("default");
        manifest.extend(subjects.iter().map(|subject| subject.manifest()));
        folder.write("manifest.yaml", &manifest);
        let run = Run::start(PORTICO, folder.path(), &[]).await;

        let names = ["client.example.com", "spiffe://example.com/ns/default/sa/client"];
        let mut clients = BTreeMap::new();
        for (mode, offset) in [(ValidationMode::Strict, 0), (ValidationMode::Disabled, 1)] {
            for (tls, port, client) in [
                (Tls::None, 80, None),
                (Tls::Anonymous, 443, Some(TlsClient::anonymous())),
                (Tls::ClientCertificate, 443, Some(authority.client_named(&names))),
            ] {
                let address = run.client().address(port + offset);
                clients.insert((mode, tls), Client::new(address, client));
            }
        }
        let mut rig = Self {
            clients,
            origin,
            services,
            differences: Vec::new(),
            called: BTreeSet::new(),
            _run: (run, folder),
        };
        for subject in subjects.iter().unique_by(|subject| subject.mode) {
            rig.warm_up(subject).await;
        }
        rig
    }

    /// While a worker connects to the backend, it holds on to headers that a script takes to have been sent.
    async fn warm_up(&mut self, subject: &Subject) {
        for situation in &SITUATIONS {
            self.send(subject, 0, &Case { probe: "none", phases: Phases::Both, situation }).await;
            assert_eq!(self.origin.take(0).await.len(), 1, "{} is not served", subject.name);
        }
    }

    pub(super) async fn transcript_in_envoy(&mut self, subject: &Subject, case: &Case<'_>) -> Vec<String> {
        self.send(subject, 0, case).await.1
    }

    /// What the client got, and the transcript.
    async fn send(&mut self, subject: &Subject, number: usize, case: &Case<'_>) -> (String, Vec<String>) {
        let client = self.clients.get_mut(&(subject.mode, case.situation.tls)).unwrap();
        let [request, fetch] = subject.requests(number, case);
        self.origin.reply_with(&case.situation.response());
        let response =
            client.send(&request).await.map_or_else(|error| format!("{error:#}"), |it| show(&it, &[]));
        // A drained connection is followed by one that any worker may take.
        let transcript = eventually_every(Duration::ZERO, async || {
            let reply = client.send(&fetch).await;
            let reply =
                reply.unwrap_or_else(|error| panic!("{error:#} after {case:?} of\n{}", subject.probes));
            if reply.headers[0].1 != "200" {
                client.disconnect();
                bail!("no worker has a transcript of {}: {reply:?}", subject.name);
            }
            Ok(reply)
        });
        (response, lines(&transcript.await))
    }

    pub(super) async fn compare(&mut self, subject: &Subject, cases: &[Case<'_>]) {
        let outcomes = subject.rehearse(cases);
        for ((number, case), (outcome, fetched)) in cases.iter().enumerate().zip_eq(outcomes.iter().tuples())
        {
            let (response, transcript) = self.send(subject, number, case).await;
            let (called, mut real): (Vec<_>, Vec<_>) =
                transcript.into_iter().partition(|line| line.starts_with("# "));
            self.called.extend(called.iter().map(|line| line[2..].to_owned()));
            let mut imitated = lines(&fetched.response);

            let forwarded = |message: &Message| format!("the backend got {}", show(message, &[]));
            real.extend(self.origin.take(0).await.iter().map(forwarded));
            imitated.extend(outcome.forwarded.iter().map(forwarded));
            real.push(format!("the client got {response}"));
            imitated.push(format!("the client got {}", show(&outcome.response, &[])));
            for (name, service) in &self.services {
                let call = |message: &Message| format!("{name} got {}", show(message, &UNCOMPARED_IN_CALLS));
                let calls = outcome.calls.iter().filter(|(backend, _)| backend == name).collect_vec();
                real.extend(service.take(calls.len()).await.iter().map(call).sorted());
                imitated.extend(calls.iter().map(|(_, message)| call(message)).sorted());
            }

            if let Some(difference) = difference(&real, &imitated) {
                self.differences.push(format!("{}, {case:?}\n{difference}", subject.name));
            }
        }
    }

    /// Gives the methods that were called in Envoy, each as `Class name`.
    pub(super) fn expect_agreement(&self) -> &BTreeSet<String> {
        assert!(
            self.differences.is_empty(),
            "{} differ:\n{}",
            self.differences.len(),
            self.differences.join("\n")
        );
        &self.called
    }
}

fn lines(transcript: &Message) -> Vec<String> {
    transcript.chunks.concat().lines().map(Into::into).collect()
}

/// Without what a hop may change: the order of different headers, and where chunks end.
fn show(message: &Message, uncompared: &[&str]) -> String {
    let list = |headers: &[(String, String)]| {
        let compared =
            headers.iter().filter(|(name, _)| !UNCOMPARED.iter().chain(uncompared).contains(&name.as_str()));
        compared.sorted_by_key(|(name, _)| name).map(|(name, value)| format!("{name}: {value:?}")).join(", ")
    };
    let trailers = list(message.trailers.as_deref().unwrap_or_default());
    format!("[{}] {:?} [{trailers}]", list(&message.headers), message.chunks.concat())
}

/// The first lines that differ, after those that led up to them.
fn difference(real: &[String], imitated: &[String]) -> Option<String> {
    let pairs =
        real.iter().zip_longest(imitated).map(|pair| pair.map_any(String::as_str, String::as_str).or("", ""));
    let position = pairs.clone().position(|(real, imitated)| real != imitated)?;
    let before = real[..position].iter().tail(12).map(|line| format!("  both:    {line}"));
    let unequal = pairs.filter(|(real, imitated)| real != imitated).take(12);
    Some(
        before
            .chain(unequal.map(|(real, imitated)| format!("  Envoy:   {real}\n  sandbox: {imitated}")))
            .join("\n"),
    )
}

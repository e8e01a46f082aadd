//! The commands that ask a running Portico, and its admin API.

use portico_testkit::Certificate;
use serde_json::{Value, json};
use tonic::transport::Endpoint;
use tonic_reflection::pb::v1::ServerReflectionRequest;
use tonic_reflection::pb::v1::server_reflection_client::ServerReflectionClient;
use tonic_reflection::pb::v1::server_reflection_request::MessageRequest;

use crate::harness::{Folder, Running, finish, free_port, shell, status};
use crate::manifests::*;

const OPTIONS: &str = "--admin 127.0.0.1:0 --echo";

fn admin(running: &Running) -> String {
    running.admin("").replace("http://", "--admin ")
}

#[test]
fn status_puts_problems_first_follows_edits_and_waits() {
    let broken = route("b").replace("name: edge", "name: edge, sectionName: absent");
    let (sound, folder) = (gateway(free_port()) + &route("a"), Folder::new(&[]));
    folder.write("app.yaml", &(sound.clone() + &broken));
    let running = folder.serve(OPTIONS);
    let command = format!("status {}", admin(&running));

    let tree =
        folder.portico(&command).exits(1).prints("in HTTPRoute default/b, spec.parentRefs[0] (./app.yaml:");
    let tree = tree
        .prints("├─ proxy default/edge  holds the current config")
        .prints("      └─ Service default/a:80  1 ready endpoint");
    assert!(
        tree.prints("Not attached\n└─ HTTPRoute default/b  1 error")
            .stdout
            .starts_with("error[no-matching-listener]")
    );
    folder.portico(&format!("{command} --wait --timeout 1")).exits(1).complains("not ready after 1 seconds");
    let elsewhere = folder.portico(&format!("{command} --namespace other --format json")).exits(0).json();
    assert_eq!((&elsewhere["routes"], &elsewhere["ready"]), (&json!([]), &json!(false)));

    let watch = Running::start(&mut folder.command(&format!("{command} --watch --format json")));
    watch.says("no-matching-listener");
    folder.write("app.yaml", &(sound + &route("b")));
    let ready = folder.portico(&format!("{command} --wait --format json")).exits(0).json();
    assert_eq!(ready["gateways"][0]["proxies"][0]["current"], true);
    assert_eq!(status(&running.url("/b")), 200);
    watch.says(r#"{"ready":true"#);

    folder.write("typo.yaml", "kind: [");
    watch.says("typo.yaml");
}

#[test]
fn a_proxy_that_is_frozen_is_behind() {
    let port = free_port();
    let folder = Folder::new(&[&gateway(port), &route("a")]);
    let running = folder.serve(OPTIONS);
    let watch = Running::start(&mut folder.command(&format!("status --watch {}", admin(&running))));
    watch.says("holds the current config");
    crate::harness::signal(running.envoy_pid(0), rustix::process::Signal::STOP);
    folder.write("more.yaml", &route("b"));
    watch.says("proxy default/edge  is behind");
    folder
        .portico(&format!("render --live edge {}", admin(&running)))
        .exits(0)
        .complains("do not hold all of this yet");
    crate::harness::signal(running.envoy_pid(0), rustix::process::Signal::CONT);
    folder.portico(&format!("status --wait {}", admin(&running))).exits(0);
}

#[test]
fn no_answer_holds_a_key() {
    let secret = Certificate::new("shop", "shop.test").secret("default");
    let token =
        "---\n{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {k: hunter2hunter2}}\n---\n";
    let script =
        policy("a", "handle:headers():add('x-token', handle:filterContext():get('token'):reverse())");
    let script =
        script.replace("---", "    filterContextFrom: [{name: token, secretKeyRef: {name: s, key: k}}]\n---");
    let port = free_port();
    let folder = Folder::new(&[
        &secure_gateway().replace("443", &port.to_string()),
        &route("a"),
        &script,
        &secret,
        token,
    ]);
    let running = folder.serve(OPTIONS);
    let ask = |command: &str| folder.portico(&format!("{command} {}", admin(&running))).exits(0);

    let config = ask("render --live default/edge --format json");
    assert_eq!(
        config.json()["gateways"][0]["secrets"][0]["tls_certificate"]["private_key"]["inline_string"],
        "[redacted]"
    );
    let explained = ask(&format!("explain https://shop.test:{port}/a"))
        .prints("it reads a Secret")
        .prints("with 1 ready endpoint");
    for answer in [config, explained.prints("spec.rules[0] (./app.yaml:"), ask("status --format json")] {
        assert!(
            !["PRIVATE KEY", "hunter2", "2retnuh"].iter().any(|it| answer.stdout.contains(it)),
            "{}",
            answer.stdout
        );
    }
    folder
        .portico(&format!("render --live absent {}", admin(&running)))
        .exits(2)
        .complains("no Gateway absent");
}

#[test]
fn manifests_are_tried_against_what_is_running() {
    let old = |name: &str| {
        route(name).replace("metadata: {", "metadata: {creationTimestamp: '2026-01-01T00:00:00Z', ")
    };
    let folder = Folder::new(&[&gateway(free_port()), &old("b"), &old("c"), &service("b"), &service("c")]);
    let running = folder.serve(OPTIONS);
    let team = Folder::new(&[
        &route("b").replace("[{name: b, port", "[{name: c, port"),
        &route("a").replace("/a", "/c"),
    ]);
    let ask = |command: &str| team.portico(&format!("{command} {}", admin(&running)));

    let checked = ask("check app.yaml")
        .exits(0)
        .prints("against the cluster")
        .prints("Service default/a is not in the input");
    checked.prints("warning[rule-unreachable]").prints("--> app.yaml:9:");
    let answers = |diff: Value| {
        Vec::from_iter(diff["changes"].as_array().unwrap().iter().map(|it| it["after"]["summary"].clone()))
    };
    assert_eq!(answers(ask("diff cluster: . --format json").exits(1).json()), ["Service default/c:80"]);
    assert_eq!(answers(ask("diff . cluster: --format json").exits(1).json()), ["Service default/b:80"]);
    assert_eq!(answers(ask("diff cluster: . --prune --format json").json()), ["500", "Service default/c:80"]);
    shell(&format!("curl {}", running.url("/b"))).prints(r#""service": "b""#);
}

#[tokio::test]
async fn the_api_has_reflection() {
    let folder = Folder::new(&[]);
    let running = folder.serve(OPTIONS);
    let channel = Endpoint::from_shared(running.admin("")).unwrap().connect().await.unwrap();
    let question = ServerReflectionRequest {
        host: String::new(),
        message_request: Some(MessageRequest::ListServices(String::new())),
    };
    let answers =
        ServerReflectionClient::new(channel).server_reflection_info(futures::stream::iter([question])).await;
    let listed = format!("{:?}", answers.unwrap().into_inner().message().await);
    assert!(listed.contains("portico.admin.v1.Admin"), "{listed}");
}

#[test]
fn the_dashboard_answers_only_by_address_and_with_its_key() {
    let folder = Folder::new(&[&gateway(free_port()), &route("a")]);
    let running = folder.serve(OPTIONS);
    let own = running.word_after("Dashboard on ");
    assert_eq!((status(&own), status(&format!("{own} -H 'Host: rebound.example'"))), (200, 421));

    let dashboard = Running::start(&mut folder.command(&format!("dashboard --no-open {}", admin(&running))));
    let url = dashboard.word_after("Dashboard on ");
    let (page, key) = url.split_once("#key=").unwrap();
    let call = |key: &str| {
        status(&format!(
            r#"{page}api/explain -H 'authorization: Bearer {key}' --json '{{"request": {{"url": "a.test"}}}}'"#
        ))
    };
    assert_eq!((status(page), call(key), call("guess")), (200, 200, 403));
}

#[test]
fn it_is_a_kubectl_plugin_and_says_what_it_cannot_reach() {
    let folder = Folder::new(&[]);
    let plugin = folder.path().join("kubectl-portico");
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_portico"), &plugin).unwrap();
    let run = |arguments: &[&str]| finish(std::process::Command::new(&plugin).args(arguments), "");
    run(&["status", "--help"]).exits(0).prints("Usage: kubectl portico status");
    run(&["status", "--kubeconfig", "absent.yaml"]).exits(2).complains("cannot find a cluster");
    run(&["status", "--admin", &format!("127.0.0.1:{}", free_port())])
        .exits(2)
        .complains("cannot reach Portico: Connection refused");
}

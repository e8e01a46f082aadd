//! TLS, TCP and UDP routes. Their Services are those of `--echo`.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Result, ensure};
use futures::future::join_all;
use portico_testkit::{Certificate, Client, Folder, Run, Stream, TlsClient, eventually};
use serde_json::{Value, json};
use tokio::time::timeout;

use crate::scene::{PORTICO, SAMPLE, document, is_about_a_quarter};

const MANIFEST: &str = include_str!("manifests/streams.yaml");
/// The common name of the echo backend's certificate.
const BACKENDS_OWN: &str = "rcgen self signed cert";
const EDITS: usize = 30;

pub(crate) async fn echoing(folder: &Folder) -> (Run, Client) {
    let run = Run::start(PORTICO, folder.path(), &["--echo"]).await;
    let client = run.client();
    (run, client)
}

fn folder() -> Folder {
    let folder = Folder::default();
    folder.write("manifest.yaml", MANIFEST);
    folder.write("secret.yaml", &Certificate::new("edge", "*.test").secret("default"));
    folder
}

/// For `tcp://:PORT`, `udp://:PORT` or `tls://NAME:PORT`.
async fn open(client: &Client, url: &str) -> Result<Stream> {
    let (place, port) = url.rsplit_once(':').unwrap();
    let address = client.address(port.parse()?);
    match place.split_once("://").unwrap() {
        ("tcp", _) => Stream::tcp(address).await,
        ("udp", _) => Stream::udp(address).await,
        (_, name) => Stream::tls(address, name, &TlsClient::anonymous()).await,
    }
}

async fn service(client: &Client, url: &str) -> Result<String> {
    open(client, url).await?.service().await
}

/// Counts the Services that answer, and as `refused` the connections that none does.
async fn tally(client: &Client, url: &str) -> BTreeMap<String, usize> {
    let mut tally = BTreeMap::new();
    for _ in 0..SAMPLE {
        *tally.entry(service(client, url).await.unwrap_or("refused".into())).or_default() += 1;
    }
    tally
}

#[tokio::test]
async fn passthrough_termination_and_https_share_a_port() {
    let folder = folder();
    let (_run, client) = echoing(&folder).await;
    client.expect_cases_of(MANIFEST).await;

    for (url, certificate, backend) in [
        ("tls://a.pass.test:443", BACKENDS_OWN, "exact"),
        ("tls://x.y.wild.pass.test:443", BACKENDS_OWN, "wild"),
        ("tls://a.end.test:443", "edge", "ended"),
        ("tls://a.pass.test:8443", BACKENDS_OWN, "exact"),
    ] {
        let mut stream = open(&client, url).await.unwrap();
        assert_eq!(stream.certificate.as_deref(), Some(certificate), "{url}");
        assert_eq!(stream.service().await.unwrap(), backend, "{url}");
    }
    // None of these may fall to the HTTPS listener, which would complete the handshake.
    for url in ["tls://unrouted.pass.test:443", "tls://invalid.pass.test:443", "tls://unrouted.end.test:443"]
    {
        assert!(open(&client, url).await.is_err(), "{url}");
    }
    assert!(service(&client, "tcp://:8443").await.is_err(), "plain text");
}

#[tokio::test]
async fn tcp_and_udp_share_a_number_and_split_by_weight() {
    let folder = folder();
    let (run, client) = echoing(&folder).await;

    for (url, common, rare) in
        [("tcp://:53", "tcp-a", "tcp-b"), ("udp://:53", "udp-a", "udp-b"), ("tcp://:54", "tcp-a", "refused")]
    {
        let tally = tally(&client, url).await;
        assert!(is_about_a_quarter(tally[rare]) && tally[common] + tally[rare] == SAMPLE, "{url}: {tally:?}");
    }
    assert!(service(&client, "tcp://:55").await.is_err(), "a listener with no route");
    open(&client, "udp://:53").await.unwrap().service_repeating(&"long".repeat(2000)).await.unwrap();

    // Silence proves nothing on a slow machine, so the dropped datagrams are counted where they are dropped.
    for _ in 0..SAMPLE / 20 {
        join_all((0..20).map(|_| timeout(Duration::from_millis(20), service(&client, "udp://:54")))).await;
    }
    eventually(async || {
        let dropped = run.envoy_stat("udp.port-54-udp.downstream_sess_no_route").await;
        ensure!(is_about_a_quarter(dropped as usize), "{dropped} were dropped");
        Ok(())
    })
    .await;
}

#[tokio::test]
async fn routes_alone_are_given_listeners() {
    let folder = Folder::default();
    let routes = [("TCPRoute", "tcp", 53), ("UDPRoute", "udp", 53), ("TLSRoute", "tls", 443)];
    let documents =
        routes.map(|(kind, name, port)| route(kind, name, json!({"name": "edge", "port": port}), name));
    folder.write("routes.yaml", &documents.concat());
    let (_run, client) = echoing(&folder).await;
    for (url, backend) in [("tcp://:53", "tcp"), ("udp://:53", "udp"), ("tls://tls.pass.test:443", "tls")] {
        assert_eq!(service(&client, url).await.unwrap(), backend);
    }
}

/// Each edit moves three routes to new Services. One of them shares its port with HTTPS and other TLS routes.
#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn edits_of_routes_and_policies_fail_and_drain_no_connection() {
    let folder = folder();
    let save = |edit: usize| {
        let routes = [("TCPRoute", "edited-tcp"), ("UDPRoute", "edited-udp"), ("TLSRoute", "pass")];
        let documents = routes.map(|(kind, section)| {
            route(kind, "edited", json!({"name": "edge", "sectionName": section}), &format!("v{edit}"))
        });
        let targets = ["TCPRoute", "TLSRoute"]
            .map(|kind| json!({"group": "gateway.networking.k8s.io", "kind": kind, "name": "edited"}));
        let spec = json!({"targetRefs": targets, "circuitBreaker": {"maxConnections": 100 + edit}});
        let policy = (!edit.is_multiple_of(3))
            .then(|| document("gateway.portico.dev/v1alpha1", "BackendTrafficPolicy", "edited", spec));
        folder.write("edited.yaml", &(documents.concat() + &policy.unwrap_or_default()));
    };
    save(0);
    let (run, client) = echoing(&folder).await;

    let edited = ["tcp://:56", "tls://edited.pass.test:443"];
    let mut lasting = Vec::new();
    for url in edited.into_iter().chain(["tls://a.pass.test:443", "tls://a.end.test:443", "udp://:53"]) {
        let mut stream = open(&client, url).await.unwrap();
        lasting.push((url, stream.service().await.unwrap(), stream));
    }
    for edit in 1..=EDITS {
        save(edit);
        let wanted = format!("v{edit}");
        eventually(async || {
            for (url, first, stream) in &mut lasting {
                assert_eq!(stream.service().await.unwrap(), *first, "{url}");
            }
            let answers = join_all(edited.map(|url| service(&client, url))).await;
            let answers: Vec<_> = answers.into_iter().map(Result::unwrap).collect();
            ensure!(answers.iter().all(|answer| *answer == wanted), "{answers:?}");
            // An edit ends the route's UDP sessions, and with them the replies that are under way.
            ensure!(timeout(Duration::from_secs(2), service(&client, "udp://:56")).await?? == wanted);
            Ok(())
        })
        .await;
    }
    assert_eq!(run.envoy_stat("udp.port-56-udp.downstream_sess_no_route").await, 0);
    assert_eq!(run.envoy_stat("listener_manager.total_filter_chains_draining").await, 0);

    // A connection outlives its cluster.
    eventually(async || {
        ensure!(run.envoy_stat("cluster_manager.cluster_removed").await > 0, "no cluster is removed yet");
        Ok(())
    })
    .await;
    for (url, first, stream) in &mut lasting {
        assert_eq!(stream.service().await.unwrap(), *first, "{url}");
    }

    folder.remove("edited.yaml");
    eventually(async || {
        ensure!(
            run.envoy_stat("listener_manager.total_filter_chains_draining").await == 2,
            "a route that has gone is drained"
        );
        Ok(())
    })
    .await;
}

/// A TLSRoute is for the host `NAME.pass.test`.
fn route(kind: &str, name: &str, parent: Value, service: &str) -> String {
    let mut spec =
        json!({"parentRefs": [parent], "rules": [{"backendRefs": [{"name": service, "port": 1}]}]});
    if kind == "TLSRoute" {
        spec["hostnames"] = json!([format!("{name}.pass.test")]);
    }
    document("gateway.networking.k8s.io/v1", kind, name, spec)
}

//! BackendTLSPolicy and the Gateway's client certificate, against a server that speaks only TLS.

pub(crate) mod server;

use std::process::Command;

use anyhow::ensure;
use portico_testkit::{Authority, Folder, Run, SteadyTraffic, eventually};
use rustls::pki_types::CertificateDer;
use serde_json::{Value, json};

use self::server::TlsServer;
use crate::scene::{GATEWAY, PORTICO, Stage, document, route};

const API: &str = "gateway.networking.k8s.io/v1";
/// The backend closes its connection, so that the next request needs a handshake.
const FRESH: &str = "x-want-header: connection=close";

#[tokio::test]
async fn a_backend_must_prove_the_name_that_its_policy_asks_for() {
    let stage = Stage::new().await;
    let (authority, stranger) = (Authority::new("ours"), Authority::new("theirs"));
    let names = ["api.internal", "*.pool.internal", "spiffe://test/api"];
    let server = TlsServer::start(&stage.backends[0], &authority, &names, &authority).await;
    let listing = |hostname, name| {
        let mut validation = trusting("ours", hostname);
        validation["subjectAltNames"] = json!([{"type": "Hostname", "hostname": "absent.internal"}, name]);
        validation
    };
    let dns = |name| json!({"type": "Hostname", "hostname": name});
    let uri = |name| json!({"type": "URI", "uri": name});
    let cases = [
        ("exact", trusting("ours", "api.internal"), "v1"),
        ("under-wildcard", trusting("ours", "a.pool.internal"), "v1"),
        ("too-deep", trusting("ours", "a.b.pool.internal"), "503"),
        ("other-name", trusting("ours", "other.internal"), "503"),
        ("other-authority", trusting("theirs", "api.internal"), "503"),
        ("no-authority", trusting("absent", "api.internal"), "500"),
        ("listed", listing("other.internal", dns("api.internal")), "v1"),
        ("hostname-unlisted", listing("api.internal", dns("other.internal")), "503"),
        ("wildcard", listing("other.internal", dns("*.internal")), "v1"),
        ("other-wildcard", listing("api.internal", dns("*.api.internal")), "503"),
        ("uri", listing("other.internal", uri("spiffe://test/api")), "v1"),
        ("other-uri", listing("api.internal", uri("spiffe://test/ap")), "503"),
    ];
    let hosts = cases.iter().map(|(name, validation, _)| host(name, &server, validation)).collect::<String>();
    let authorities = config_map("ours", &authority.pem()) + &config_map("theirs", &stranger.pem());
    let scene = stage.with("all.yaml", &[GATEWAY, &hosts, &authorities].concat()).start("delta").await;

    for (name, validation, outcome) in cases {
        scene.client.expect(&format!("http://{name}.test/ => {outcome}")).await;
        if outcome == "v1" {
            assert_eq!(server.last_handshake().server_name.as_deref(), validation["hostname"].as_str());
        }
    }
}

#[tokio::test]
async fn every_protocol_goes_over_tls() {
    let stage = Stage::new().await;
    let authority = Authority::new("ours");
    let server =
        TlsServer::start(&stage.backends[0], &authority, &["api.internal", "stream.test"], &authority).await;
    issue_secret(&stage.folder, &authority, "edge");
    let listeners = json!([
        {"name": "http", "protocol": "HTTP", "port": 80},
        {"name": "ended", "protocol": "TLS", "port": 443, "tls": {"mode": "Terminate", "certificateRefs": [{"name": "edge"}]}},
        {"name": "passed", "protocol": "TLS", "port": 444, "tls": {"mode": "Passthrough"}},
    ]);
    let to = |port| json!([{"backendRefs": [{"name": "api", "port": port}]}]);
    let other_route = |kind, name| {
        let hostnames = [format!("{name}.test")];
        document(
            API,
            kind,
            name,
            json!({"parentRefs": [{"name": "edge"}], "hostnames": hostnames, "rules": to(443)}),
        )
    };
    let mirror =
        json!({"type": "RequestMirror", "requestMirror": {"backendRef": {"name": "api", "port": 443}}});
    let manifest = [
        document(API, "Gateway", "edge", json!({"gatewayClassName": "portico", "listeners": listeners})),
        config_map("ours", &authority.pem()),
        host("api", &server, &trusting("ours", "api.internal")),
        route("h2", to(444)),
        route("wss", to(445)),
        route("mirrored", json!([{"filters": [mirror], "backendRefs": [{"name": "v2", "port": 80}]}])),
        other_route("GRPCRoute", "grpc"),
        other_route("TLSRoute", "stream"),
    ];
    let scene = stage.with("all.yaml", &manifest.concat()).start("delta").await;

    for (case, protocol) in [
        ("http://api.test/ => v1 | sees protocol HTTP/1.1", Some("http/1.1")),
        ("http://h2.test/ => v1 | sees protocol HTTP/2.0", Some("h2")),
        ("GRPC http://grpc.test/shop.Orders/Get => v1", Some("h2")),
    ] {
        scene.client.expect(case).await;
        assert_eq!(server.last_handshake().protocol.as_deref(), protocol, "{case}");
    }
    scene.client.websocket("http://wss.test/").await.unwrap();
    assert_eq!(server.last_handshake().protocol.as_deref(), Some("http/1.1"));

    // One route, whose connections get the policy's TLS on one listener and keep their own on the other.
    for (port, server_name) in [(443, "api.internal"), (444, "stream.test")] {
        assert_eq!(
            server::call(&authority, scene.client.address(port), "stream.test").await.unwrap(),
            "HTTP/1.1 200 OK"
        );
        let handshake = server.last_handshake();
        assert_eq!((handshake.server_name.as_deref(), handshake.protocol), (Some(server_name), None));
    }

    scene.client.expect("http://mirrored.test/copy => v2").await;
    eventually(async || {
        ensure!(!scene.backends[0].seen("/copy").is_empty(), "the copy has not arrived");
        Ok(())
    })
    .await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn no_request_fails_while_authorities_and_client_certificates_change() {
    for xds_protocol in ["delta", "sotw"] {
        let stage = Stage::new().await;
        let authority = Authority::new("ours");
        let server = TlsServer::start(&stage.backends[0], &authority, &["api.internal"], &authority).await;
        let validation = trusting("ours", "api.internal");
        let stage = stage.with("api.yaml", &host("api", &server, &validation));
        stage.folder.write("ca.yaml", &config_map("ours", &authority.pem()));
        issue_secret(&stage.folder, &authority, "client-0");
        name_client(&stage.folder, "client-0");
        let scene = stage.start(xds_protocol).await;
        let cases = [format!("http://api.test/ | {FRESH} => v1"), "http://api.test/ | h2 => v1".to_owned()];
        let mut traffic = SteadyTraffic::start(&scene.client, cases).await;

        for round in 1..=3 {
            let next = Authority::new("next");
            let newcomer = TlsServer::start(&scene.backends[1], &next, &["api.internal"], &authority).await;
            let name = format!("next-{round}");
            // Each round has files of its own, since a save that loses objects is believed only after a pause.
            scene.folder.write(&format!("{name}.yaml"), &host(&name, &newcomer, &validation));
            scene.client.wait_for(&format!("http://{name}.test/ => 503")).await;
            scene.folder.write("ca.yaml", &config_map("ours", &(authority.pem() + &next.pem())));
            scene.client.wait_for(&format!("http://{name}.test/ => v2")).await;
            traffic.confirm().await;

            // First another Secret, and then its renewal.
            let secret = format!("client-{round}");
            for _ in 0..2 {
                let issued = issue_secret(&scene.folder, &authority, &secret);
                name_client(&scene.folder, &secret);
                eventually(async || {
                    ensure!(
                        server.last_handshake().client.as_ref() == Some(&issued),
                        "an older one is shown"
                    );
                    Ok(())
                })
                .await;
                traffic.confirm().await;
            }
        }

        drop(traffic);
        name_client(&scene.folder, "absent");
        scene.client.wait_for("http://api.test/ => 500").await;
        assert!(server.handshakes().iter().all(|handshake| handshake.client.is_some()));
    }
}

#[tokio::test]
async fn system_roots_come_from_a_file_whose_absence_fails_only_their_backends() {
    let stage = Stage::new().await;
    let authority = Authority::new("public");
    let server = TlsServer::start(&stage.backends[0], &authority, &["api.internal"], &authority).await;
    let manifest = [
        GATEWAY.to_owned(),
        host("api", &server, &json!({"wellKnownCACertificates": "System", "hostname": "api.internal"})),
        route("plain", json!([{"backendRefs": [{"name": "v2", "port": 80}]}])),
    ];
    stage.folder.write("all.yaml", &manifest.concat());
    let system = Folder::default();
    system.write("present.pem", &authority.pem());

    for (file, outcome) in [("present.pem", "v1"), ("absent.pem", "500")] {
        let mut portico = Command::new(PORTICO);
        portico.env("SSL_CERT_FILE", system.path().join(file));
        let run = Run::start_as(portico, stage.folder.path(), &[]).await;
        run.client().wait_for(&format!("http://api.test/ => {outcome}")).await;
        run.client().expect("http://plain.test/ => v2").await;
        if outcome == "500" {
            assert_eq!(run.diagnostic("BackendTLSPolicy default/api").await["code"], "rejected-by-envoy");
        }
    }
}

/// The host `NAME.test`, with a Service and a policy of its own.
fn host(name: &str, server: &TlsServer, validation: &Value) -> String {
    let target = json!({"group": "", "kind": "Service", "name": name});
    [
        route(name, json!([{"backendRefs": [{"name": name, "port": 443}]}])),
        server.service(name),
        document(API, "BackendTLSPolicy", name, json!({"targetRefs": [target], "validation": validation})),
    ]
    .concat()
}

fn trusting(config_map: &str, hostname: &str) -> Value {
    json!({"caCertificateRefs": [{"group": "", "kind": "ConfigMap", "name": config_map}], "hostname": hostname})
}

fn config_map(name: &str, pem: &str) -> String {
    let map =
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": {"ca.crt": pem}});
    format!("---\n{map}\n")
}

fn issue_secret(folder: &Folder, authority: &Authority, name: &str) -> CertificateDer<'static> {
    let (certificate, key) = authority.issue(&["stream.test"]);
    let data = json!({"tls.crt": certificate.pem(), "tls.key": key.serialize_pem()});
    let secret =
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": data});
    folder.write(&format!("{name}.yaml"), &secret.to_string());
    certificate.der().clone()
}

fn name_client(folder: &Folder, secret: &str) {
    let spec = json!({
        "gatewayClassName": "portico",
        "listeners": [{"name": "http", "protocol": "HTTP", "port": 80}],
        "tls": {"backend": {"clientCertificateRef": {"name": secret}}},
    });
    folder.write("gateway.yaml", &document(API, "Gateway", "edge", spec));
}

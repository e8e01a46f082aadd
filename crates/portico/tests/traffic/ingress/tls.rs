//! TLS towards clients and backends.

use std::sync::Arc;

use anyhow::{Context, Result};
use portico_testkit::{Authority, Identity, TlsClient};
use rustls::crypto::aws_lc_rs::cipher_suite::{
    TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256, TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384,
    TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256, TLS13_AES_128_GCM_SHA256,
};
use rustls::crypto::{CryptoProvider, aws_lc_rs};
use rustls::server::WebPkiClientVerifier;
use rustls::{CipherSuite, ServerConfig, SupportedCipherSuite};
use serde_json::json;
use tokio::net::TcpStream;

use super::shorthand::document;
use super::{manifest, play, play_on, start};
use crate::backend_tls::server::TlsServer;
use crate::scene::{Scene, Stage};

pub(super) static AES_128: &SupportedCipherSuite = &TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256;
pub(super) static AES_256: &SupportedCipherSuite = &TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384;
pub(super) static TLS_1_3: &SupportedCipherSuite = &TLS13_AES_128_GCM_SHA256;
static CHACHA: &SupportedCipherSuite = &TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256;

/// The one that a host takes of those that a client offers.
pub(super) async fn cipher(
    scene: &Scene,
    host: &str,
    offered: &[SupportedCipherSuite],
) -> Result<CipherSuite> {
    let stream = TcpStream::connect(scene.client.address(443)).await?;
    let stream = TlsClient::offering(offered).connect(stream, host).await?;
    Ok(stream.get_ref().1.negotiated_cipher_suite().context("no cipher")?.suite())
}

#[tokio::test]
async fn certificates_and_ciphers() {
    let scene = play("certificates").await;
    for (host, offered, taken) in [
        ("shop.test", &[*TLS_1_3][..], Some(TLS_1_3)),
        ("shop.test", &[*CHACHA], Some(CHACHA)),
        ("server.ciphers.test", &[*CHACHA], None),
        ("server.ciphers.test", &[*AES_128, *AES_256], Some(AES_256)),
        ("client.ciphers.test", &[*AES_128, *AES_256], Some(AES_128)),
    ] {
        assert_eq!(
            cipher(&scene, host, offered).await.ok(),
            taken.map(|it| it.suite()),
            "{host} {offered:?}"
        );
    }
}

/// With the authority, and a certificate of its own.
fn secret(namespace: &str, name: &str, authority: &Authority) -> String {
    let (certificate, key) = authority.issue(&["proxy.test"]);
    document(json!({
        "apiVersion": "v1", "kind": "Secret", "metadata": {"namespace": namespace, "name": name},
        "stringData": {"ca.crt": authority.pem(), "tls.crt": certificate.pem(), "tls.key": key.serialize_pem()},
    }))
}

#[tokio::test]
async fn client_certificates() {
    let (ours, theirs) = (Authority::new("ours"), Authority::new("theirs"));
    let secrets = secret("default", "clients", &ours) + &secret("other", "clients", &theirs);
    let scene = start(Stage::new().await.with("secrets.yaml", &secrets), "client-certificates", &[]).await;
    let client = (scene.client.clone())
        .knowing("friend", ours.identity(&[]))
        .knowing("distant", ours.intermediate("upper").intermediate("lower").identity(&[]))
        .knowing("stranger", theirs.identity(&[]));
    client.expect_cases_of(&manifest("client-certificates")).await;
}

#[tokio::test]
async fn backends_and_passthrough() {
    let (ours, theirs) = (Authority::new("ours"), Authority::new("theirs"));
    let distant = ours.intermediate("upper").intermediate("lower");
    let any = aws_lc_rs::DEFAULT_CIPHER_SUITES;
    let stage = Stage::new().await;
    let mut objects = secret("default", "ours", &ours) + &secret("default", "theirs", &theirs);
    let mut servers = Vec::new();
    for (name, config) in [
        ("unnamed", server(&ours, any, None)),
        ("named", server(&ours, any, None)),
        ("passed", server(&ours, any, None)),
        ("distant", server(&distant, any, None)),
        ("mutual", server(&ours, any, Some(&ours))),
        ("modern", server(&ours, &[*TLS_1_3], None)),
        ("picky", server(&ours, &[*AES_256], None)),
    ] {
        let server = TlsServer::with_config(&stage.backends[1], config).await;
        objects += &server.service(name);
        servers.push(server);
    }
    let _scene = play_on(stage.with("servers.yaml", &objects), "backend-tls", &[]).await;

    for (server, name) in servers.iter().zip([None, Some("inner.test"), Some("passthrough.test")]) {
        let names = Vec::from_iter(server.handshakes().into_iter().map(|it| it.server_name));
        assert!(names.iter().all(|it| it.as_deref() == name), "{names:?}");
    }
}

fn server(issuer: &Authority, ciphers: &[SupportedCipherSuite], clients: Option<&Authority>) -> ServerConfig {
    let provider =
        Arc::new(CryptoProvider { cipher_suites: ciphers.to_vec(), ..aws_lc_rs::default_provider() });
    let verifier = clients.map_or(WebPkiClientVerifier::no_client_auth(), |authority| {
        WebPkiClientVerifier::builder_with_provider(authority.roots().into(), provider.clone())
            .build()
            .unwrap()
    });
    let Identity { chain, key } = issuer.identity(&["inner.test"]);
    let versions = Vec::from_iter(ciphers.iter().map(SupportedCipherSuite::version));
    let builder = ServerConfig::builder_with_provider(provider).with_protocol_versions(&versions).unwrap();
    let mut config = builder.with_client_cert_verifier(verifier).with_single_cert(chain, key).unwrap();
    config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
    config
}

//! A Gateway's validation of its clients.

use anyhow::{Result, ensure};
use portico_testkit::{Authority, Certificate, Stream, TlsClient, eventually};
use serde_json::json;

use crate::scene::{Scene, Stage, route};

const GATEWAY: &str = "
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: portico
  tls:
    frontend:
      default:
        validation: {caCertificateRefs: [{group: '', kind: ConfigMap, name: clients}]}
      perPort:
      - port: 444
        tls:
          validation:
            mode: AllowInsecureFallback
            caCertificateRefs: [{group: '', kind: ConfigMap, name: clients}]
      - {port: 445, tls: {}}
  listeners:
  - {name: strict, protocol: HTTPS, port: 443, tls: {certificateRefs: [{name: shop}]}}
  - {name: lenient, protocol: HTTPS, port: 444, tls: {certificateRefs: [{name: shop}]}}
  - {name: open, protocol: HTTPS, port: 445, tls: {certificateRefs: [{name: shop}]}}
";

async fn start(authority: &Authority) -> Scene {
    let stage = Stage::new().await.with("gateway.yaml", GATEWAY);
    let stage = stage.with("ca.yaml", &authority.config_map("clients"));
    let stage = stage.with("secret.yaml", &Certificate::new("shop", "shop.test").secret("default"));
    let route = route("shop", json!([{"backendRefs": [{"name": "v1", "port": 80}]}]));
    stage.with("route.yaml", &route).start("delta").await
}

/// Returns whether the session was resumed.
async fn visit(scene: &Scene, port: u16, client: &TlsClient) -> Result<bool> {
    let mut stream = Stream::tls(scene.client.address(port), "shop.test", client).await?;
    let status = stream.exchange("GET / HTTP/1.1\r\nhost: shop.test\r\n\r\n").await?;
    assert_eq!(status, "HTTP/1.1 200 OK\r\n");
    Ok(stream.is_resumed)
}

#[tokio::test]
async fn only_the_fallback_mode_serves_clients_that_are_not_trusted() {
    let authority = Authority::new("ours");
    let scene = start(&authority).await;
    let clients = [authority.client(), Authority::new("theirs").client(), TlsClient::anonymous()];
    for (port, served) in [(443, [true, false, false]), (444, [true; 3]), (445, [true; 3])] {
        for (index, client) in clients.iter().enumerate() {
            assert_eq!(visit(&scene, port, client).await.is_ok(), served[index], "client {index} on {port}");
        }
    }
}

#[tokio::test]
async fn a_new_authority_drains_nothing_and_no_session_gets_around_it() {
    let (old, new) = (Authority::new("old"), Authority::new("new"));
    let scene = start(&old).await;
    let returning = old.client();
    for (port, resumes) in [(445, true), (443, false)] {
        visit(&scene, port, &returning).await.unwrap();
        assert_eq!(visit(&scene, port, &returning).await.unwrap(), resumes, "{port}");
    }

    scene.folder.write("ca.yaml", &new.config_map("clients"));
    eventually(async || {
        visit(&scene, 443, &new.client()).await?;
        ensure!(visit(&scene, 443, &returning).await.is_err(), "the old authority is still trusted");
        Ok(())
    })
    .await;
    assert_eq!(scene.run.envoy_stat("listener_manager.listener_modified").await, 0);
}

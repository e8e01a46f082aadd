//! Edits under steady traffic: no request fails, no connection is drained, and no guard is skipped.

use anyhow::ensure;
use itertools::iproduct;
use portico_testkit::{Backend, Certificate, Folder, SteadyTraffic, eventually};
use serde_json::json;

use crate::scene::{Stage, policy, route};

const EDITS: usize = 200;
/// A route may have 16 rules.
const MOST_INSERTED_RULES: usize = 12;
/// Old Services are deleted in batches, since a save that loses objects is believed only after a pause.
const MOST_SERVICES: usize = 5;

const GATEWAY: &str = "
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: portico
  listeners:
  - {name: http, protocol: HTTP, port: 80}
  allowedListeners: {namespaces: {from: Same}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: ListenerSet
metadata: {name: secure}
spec:
  parentRef: {name: edge}
  listeners:
  - {name: https, protocol: HTTPS, port: 443, tls: {certificateRefs: [{name: shop}]}}
";

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn two_hundred_edits_over_delta() {
    edit_under_traffic("delta").await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn two_hundred_edits_over_sotw() {
    edit_under_traffic("sotw").await;
}

async fn edit_under_traffic(xds_protocol: &str) {
    let stage = Stage::new().await.with("gateway.yaml", GATEWAY);
    let mut shop = Shop::default();
    shop.switch_backend(&stage.folder, &stage.backends);
    edit_script(&stage.folder, 0);
    renew_certificate(&stage.folder, 0);
    let scene = stage.start(xds_protocol).await;

    let cases = iproduct!(["http", "https"], ["", " | h2"]).flat_map(|(scheme, version)| {
        [
            format!(
                "{scheme}://shop.test/allowed{version} | x-key: open => v1 or v2 or v3 | sees has x-script"
            ),
            format!("{scheme}://shop.test/denied{version} => 403"),
        ]
    });
    let mut traffic = SteadyTraffic::start(&scene.client, cases).await;
    // One request is under way from the first edit to the last, on a backend that is soon removed.
    let client = scene.client.clone();
    let lasting = tokio::spawn(async move {
        client.expect("https://shop.test/lasting | x-key: open | x-want-hold: yes => v2").await;
    });

    eventually(async || {
        ensure!(!scene.backends[1].seen("/lasting").is_empty(), "the lasting request has not arrived");
        Ok(())
    })
    .await;
    for edit in 1..=EDITS {
        let effect = match edit % 4 {
            0 => shop.switch_backend(&scene.folder, &scene.backends),
            1 => shop.insert_rule(&scene.folder, &scene.backends),
            2 => edit_script(&scene.folder, edit),
            _ => renew_certificate(&scene.folder, edit),
        };
        scene.client.wait_for(&effect).await;
        traffic.confirm().await;
    }

    scene.backends[1].release();
    lasting.await.unwrap();
    assert!(scene.backends.iter().all(|backend| backend.seen("/denied").is_empty()));
    // Envoy spreads a drain over minutes, so a connection that is still open proves too little.
    for stat in ["listener_modified", "listener_in_place_updated", "listener_removed"] {
        assert_eq!(scene.run.envoy_stat(&format!("listener_manager.{stat}")).await, 0, "{stat}");
    }
    println!("{} requests during {EDITS} edits", traffic.confirm().await);
}

/// The route. Each edit returns a case that holds only once it has taken effect.
#[derive(Default)]
struct Shop {
    switches: usize,
    inserts: usize,
}

impl Shop {
    /// To a Service that is new in the same save, which at times also deletes the old one.
    fn switch_backend(&mut self, folder: &Folder, backends: &[Backend]) -> String {
        self.switches += 1;
        self.save(folder, backends);
        format!("http://shop.test/ | x-key: open => {}", backends[self.switches % backends.len()].name())
    }

    /// Ahead of the guarded rule, which so changes its position.
    fn insert_rule(&mut self, folder: &Folder, backends: &[Backend]) -> String {
        self.inserts += 1;
        self.save(folder, backends);
        format!("http://shop.test/inserted-{} => v1 | sees no x-script", self.inserts)
    }

    fn save(&self, folder: &Folder, backends: &[Backend]) {
        let service = format!("shop-{}", self.switches);
        let kept = 1 + self.inserts % MOST_INSERTED_RULES;
        let inserted = (1..=self.inserts).rev().take(kept).map(|number| {
            let path = json!({"value": format!("/inserted-{number}")});
            json!({"matches": [{"path": path}], "backendRefs": [{"name": "v1", "port": 80}]})
        });
        let guarded = json!({"name": "guarded", "backendRefs": [{"name": service, "port": 80}]});
        let route = route("shop", inserted.chain([guarded]).collect())
            .replace(r#""parentRefs":["#, r#""parentRefs":[{"kind":"ListenerSet","name":"secure"},"#);
        let services = (self.switches - self.switches % MOST_SERVICES..=self.switches)
            .map(|number| backends[number % backends.len()].service("default", &format!("shop-{number}")));
        folder.write("route.yaml", &(route + &services.collect::<String>()));
    }
}

fn edit_script(folder: &Folder, version: usize) -> String {
    let script = format!(
        "function envoy_on_request(handle)
           if handle:headers():get('x-key') ~= 'open' then handle:respond({{ [':status'] = '403' }}, 'no') end
           handle:headers():replace('x-script', '{version}')
         end"
    );
    folder.write("policy.yaml", &policy("shop", Some("guarded"), json!({"inline": script})));
    format!("http://shop.test/ | x-key: open => v1 or v2 or v3 | sees x-script: {version}")
}

fn renew_certificate(folder: &Folder, version: usize) -> String {
    let name = format!("shop-{version}");
    folder.write("secret.yaml", &Certificate::new("shop", "shop.test").renewed_as(&name).secret("default"));
    format!("https://shop.test/ => 403 | certificate {name}")
}

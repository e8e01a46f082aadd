//! The scripts that the sandbox's tests accept, through Envoy.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use portico_testkit::{Authority, Certificate, Stream};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::scene::{Stage, scripted_route};

const GATEWAY: &str = "
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: portico
  tls: {frontend: {default: {validation: {caCertificateRefs: [{group: '', kind: ConfigMap, name: clients}]}}}}
  listeners:
  - {name: http, protocol: HTTP, port: 80}
  - {name: https, protocol: HTTPS, port: 443, tls: {certificateRefs: [{name: shop}]}}
";

/// An entry of the sandbox's `requests.json`.
#[derive(Deserialize)]
struct Trial {
    #[serde(default)]
    headers: BTreeMap<String, String>,
    body: Option<String>,
    context: Option<Value>,
    /// With a client certificate.
    #[serde(default)]
    tls: bool,
    status: Option<u16>,
    /// Text in the response's head or body.
    has: Option<String>,
}

impl Trial {
    fn request(&self, host: &str) -> String {
        let method = if self.body.is_some() { "POST" } else { "GET" };
        let headers = self.headers.iter().map(|(name, value)| format!(" | {name}: {value}"));
        let options: String = headers.chain(self.body.iter().map(|body| format!(" | body {body}"))).collect();
        format!("{method} http://{host}.test/{options}")
    }
}

#[tokio::test]
async fn scripts_that_the_sandbox_accepts_work_in_envoy() {
    let cases = Path::new(env!("CARGO_MANIFEST_DIR")).join("../lua/tests/cases");
    let read = |file: &str| fs::read_to_string(cases.join(file)).unwrap();
    let mut scripts: BTreeMap<String, Vec<Trial>> = serde_json::from_str(&read("requests.json")).unwrap();
    scripts.retain(|file, _| file.starts_with("accept/"));
    assert!(scripts.len() > 20);

    let host = |file: &str| file.replace(['/', '_', '.'], "-");
    let backends = json!([{"name": "authz", "backendRef": {"name": "v2", "port": 80}}]);
    let routes = scripts.iter().map(|(file, trials)| {
        let context = trials[0].context.clone().unwrap_or(json!({}));
        scripted_route(
            &host(file),
            json!({"inline": read(file), "filterContext": context, "backends": backends}),
        )
    });
    let authority = Authority::new("clients");
    let stage =
        Stage::new().await.with("gateway.yaml", GATEWAY).with("ca.yaml", &authority.config_map("clients"));
    let stage = stage.with("secret.yaml", &Certificate::new("shop", "shop.test").secret("default"));
    let scene = stage.with("routes.yaml", &routes.collect::<String>()).start("delta").await;

    for (file, trials) in &scripts {
        for trial in trials.iter().filter(|trial| !trial.tls) {
            let reply = scene.client.send(&trial.request(&host(file))).await.unwrap();
            assert_eq!(reply.status, trial.status.unwrap_or(200), "{file}: {reply:?}");
            let text = format!("{:?} {}", reply.headers, reply.body.replace("\":\"", "\": \""));
            assert!(trial.has.as_ref().is_none_or(|wanted| text.contains(wanted)), "{file}: {text}");
        }
        for trial in trials.iter().filter(|trial| trial.tls) {
            let name = format!("{}.test", host(file));
            let mut stream =
                Stream::tls(scene.client.address(443), &name, &authority.client()).await.unwrap();
            let mut reply =
                stream.exchange(&format!("GET / HTTP/1.0\r\nhost: {name}\r\n\r\n")).await.unwrap();
            while let Ok(line) = stream.exchange("").await {
                reply += &line;
            }
            assert!(
                reply.contains(" 200 OK") && reply.contains(trial.has.as_ref().unwrap()),
                "{file}: {reply}"
            );
        }
    }
    let errors: Vec<_> = scene.run.log().into_iter().filter(|event| event["level"] == "ERROR").collect();
    assert_eq!(errors, [] as [Value; 0]);
}

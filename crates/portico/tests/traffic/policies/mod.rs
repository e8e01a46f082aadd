//! SecurityPolicy, BackendTrafficPolicy, ClientTrafficPolicy, and the kinds and settings that go with them.

mod backend_traffic;
mod client_traffic;
mod guards;
mod limits;
mod migration;
mod platform;
mod provider;
mod telemetry;
mod tokens;

use serde_json::{Value, json};

use crate::scene::{Scene, document, route};

/// On the HTTPRoute of the same name.
fn policy_of(kind: &str, name: &str, mut spec: Value) -> String {
    spec["targetRefs"] = json!([{"group": "gateway.networking.k8s.io", "kind": "HTTPRoute", "name": name}]);
    document("gateway.portico.dev/v1alpha1", kind, name, spec)
}

fn plain_route(name: &str) -> String {
    route(name, json!([{"backendRefs": [{"name": "v1", "port": 80}]}]))
}

/// Has the route table replaced, whichever shard it is.
async fn add_a_rule_to(scene: &Scene, name: &str) {
    let rules =
        json!([{"matches": [{"path": {"value": "/added"}}], "backendRefs": [{"name": "v2", "port": 80}]}]);
    let spec =
        json!({"parentRefs": [{"name": "edge"}], "hostnames": [format!("{name}.test")], "rules": rules});
    scene.folder.write("added.yaml", &document("gateway.networking.k8s.io/v1", "HTTPRoute", "added", spec));
    scene.client.wait_for(&format!("http://{name}.test/added => v2")).await;
}

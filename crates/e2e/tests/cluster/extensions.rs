//! What scripts and Wasm modules get from the cluster.

use itertools::Itertools;
use serde_json::json;
use sha2::{Digest, Sha256};
use tokio::net::TcpListener;

use crate::support::manifest::{condition, document, extension_policy, gateway, reported, route};
use crate::support::{Controller, Kind, Namespace, SYSTEM, Shop, apply, node};

pub(crate) async fn a_wasm_module_reaches_its_proxy_through_the_controller(shop: &Shop) {
    let code = wat::parse_str(include_str!("../../../portico/tests/traffic/wasm/obliging.wat")).unwrap();
    let sha256 = format!("{:02x}", Sha256::digest(&code).iter().format(""));
    let listener = TcpListener::bind((node().await, 0)).await.unwrap();
    let url = format!("http://{}/module.wasm", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, axum::Router::new().fallback(async move || code)).into_future());

    let namespace = Namespace::create("wasm").await;
    let module = json!({"code": {"type": "HTTP", "http": {"url": url, "sha256": sha256}}, "config": 7});
    let route = route("module", "edge", shop.lend_backend(&namespace).await);
    let policy = extension_policy("module", json!({"wasm": [module]}));
    namespace.apply(&(policy + &route + &gateway("edge", "portico", None))).await;
    namespace.gateway("edge").client().await.wait_for("http://module.test/ => v1 | sees x-wasm: 7").await;
    namespace.delete().await;
}

pub(crate) async fn a_script_gets_mounted_modules_secrets_and_backends(shop: &Shop) {
    let namespace = Namespace::create("mounted").await;
    let data = json!({"platform.greeting.lua": "return function(name) return 'hello ' .. name end"});
    let library =
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "lua-library"}, "data": data});
    for holder in [SYSTEM, &namespace.name] {
        apply(holder, &document(library.clone())).await;
    }
    let volumes = json!([{"name": "lua", "configMap": {"name": "lua-library"}}]);
    let mounts = json!([{"name": "lua", "mountPath": "/opt/lua", "readOnly": true}]);
    Controller::upgrade(&["--set-json", &format!("extraVolumes={volumes},extraVolumeMounts={mounts}")]).await;
    let workload = json!({"pod": {"volumes": volumes}, "container": {"volumeMounts": mounts}});
    let lua = json!({"strictValidation": {"allowedPaths": ["/opt/lua"]}});
    namespace.add_class(json!({"lua": lua, "provider": {"type": "Kubernetes", "kubernetes": {"envoyDeployment": workload}}})).await;

    let backend = shop.lend_backend(&namespace).await;
    let script = json!({
        "backends": [{"name": "shop", "backendRef": backend}],
        "filterContextFrom": [{"name": "user", "secretKeyRef": {"name": "login", "key": "user"}}],
        "inline": "local greet = require('platform.greeting')
            function envoy_on_request(handle)
              local reply = handle:httpCall('shop', {[':method'] = 'GET', [':path'] = '/', [':authority'] = 'a'}, nil, 5000)
              handle:headers():add('x-said', greet(handle:filterContext():get('user')) .. ' ' .. reply[':status'])
            end",
    });
    let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "login"}, "stringData": {"user": "ann"}});
    let policy = extension_policy("mounted", json!({"lua": [script]}));
    let edge = gateway("edge", &namespace.name, None) + &route("mounted", "edge", backend);
    namespace.apply(&(document(secret) + &policy + &edge)).await;

    let client = namespace.gateway("edge").client().await;
    client.wait_for("http://mounted.test/ => v1 | sees x-said: hello ann 200").await;
    namespace
        .object(Kind::POLICY, "mounted")
        .comes_to(reported("ancestors", condition("Accepted", "True")))
        .await;
    namespace.object(Kind::SECRET, "login").patch(json!({"stringData": {"user": "bob"}})).await;
    client.wait_for("http://mounted.test/ => v1 | sees x-said: hello bob 200").await;
    namespace.delete().await;
}

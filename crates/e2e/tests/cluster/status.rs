//! What users read in status and Events.

use anyhow::ensure;
use serde_json::{Value, json};

use crate::support::manifest::{condition, gateway, policy, reported, route};
use crate::support::{CONTROLLER_NAME, Kind, Namespace, Object, Shop, holds, kubectl, text, until};

pub(crate) async fn every_kind_reports_at_its_generation(shop: &Shop) {
    let (accepted, resolved) = (condition("Accepted", "True"), condition("ResolvedRefs", "True"));
    let features = json!([{"name": "Gateway"}, {"name": "HTTPRoute"}, {"name": "GRPCRoute"}]);
    let class = Kind::CLASS.object(None, "portico");
    expect_current(&class, json!({"conditions": [accepted], "supportedFeatures": features})).await;

    let service = shop.edge.owned(Kind::SERVICE).await.get().await;
    let conditions = json!([accepted, condition("Programmed", "True")]);
    let status = json!({
        "addresses": [{"type": "IPAddress", "value": text(&service, "/status/loadBalancer/ingress/0/ip")}],
        "conditions": conditions,
        "listeners": [{"name": "https", "attachedRoutes": 1, "conditions": conditions}],
    });
    expect_current(&shop.edge.object, status).await;

    let edge = json!({"name": "edge"});
    let parent =
        json!({"parentRef": edge, "controllerName": CONTROLLER_NAME, "conditions": [accepted, resolved]});
    let ancestor = json!({"ancestorRef": edge, "controllerName": CONTROLLER_NAME, "conditions": [accepted]});
    expect_current(&shop.namespace.object(Kind::GRPC_ROUTE, "orders"), json!({"parents": [parent]})).await;
    expect_current(&shop.namespace.object(Kind::POLICY, "staff-only"), json!({"ancestors": [ancestor]}))
        .await;

    // An edit that changes no condition still moves them to the new generation.
    shop.expect_a_new_route_to_work("edited").await;
    let edited = shop.namespace.object(Kind::HTTP_ROUTE, "edited");
    edited.patch(json!({"spec": {"hostnames": ["edited-again.test"]}})).await;
    expect_current(&edited, json!({"parents": [parent]})).await;
}

/// The status holds the pattern, and each of its conditions is about the object's present generation.
async fn expect_current(object: &Object, pattern: Value) {
    until(async || {
        let object = object.try_get().await?;
        holds(&object["status"], &pattern)?;
        let current = json!({"observedGeneration": object["metadata"]["generation"]});
        conditions_in(&object["status"]).into_iter().try_for_each(|condition| holds(condition, &current))
    })
    .await;
}

fn conditions_in(value: &Value) -> Vec<&Value> {
    match value {
        Value::Object(fields) if fields.contains_key("lastTransitionTime") => vec![value],
        Value::Object(fields) => fields.values().flat_map(conditions_in).collect(),
        Value::Array(items) => items.iter().flat_map(conditions_in).collect(),
        _ => Vec::new(),
    }
}

pub(crate) async fn a_bad_policy_shows_its_line_in_kubectl_describe(shop: &Shop) {
    let script =
        "function envoy_on_request(handle)\n  local user = 'ann'\n  os.execute('id ' .. user)\nend\n";
    shop.namespace.apply(&(Shop::route("bad") + &policy("bad", script))).await;
    let refused = reported("ancestors", condition("Accepted", "False"));
    shop.namespace.object(Kind::POLICY, "bad").comes_to(refused).await;
    until(async || {
        let described = kubectl(&["describe", "envoyextensionpolicy/bad", "-n", &shop.namespace.name]).await;
        let (status, events) = described.split_once("\nEvents:").unwrap_or_default();
        ensure!(status.contains("line 3") && events.contains("line 3"), "{described}");
        ensure!(events.contains("Warning") && events.contains("os.execute"), "{described}");
        Ok(())
    })
    .await;
    shop.client.wait_for("http://bad.test/ => 500").await;
    shop.client.expect("http://shop.test/ => v1").await;
}

pub(crate) async fn only_porticos_own_parent_entries_are_touched(shop: &Shop) {
    shop.expect_a_new_route_to_work("shared").await;
    let route = shop.namespace.object(Kind::HTTP_ROUTE, "shared");
    let entry = |gateway: &str, controller: &str| {
        let condition = json!({
            "type": "Accepted",
            "status": "True",
            "reason": "Accepted",
            "message": "as of old",
            "lastTransitionTime": "2020-01-01T00:00:00Z",
        });
        json!({"parentRef": {"name": gateway}, "controllerName": controller, "conditions": [condition]})
    };
    let foreign = entry("theirs", "example.test/other");
    let expect_parents = async |expected: Value| {
        until(async || {
            let parents = route.try_get().await?["status"]["parents"].take();
            ensure!(parents.as_array().map(Vec::len) == expected.as_array().map(Vec::len), "{parents}");
            holds(&parents, &expected)
        })
        .await
    };

    route.patch_status(json!({"parents": [foreign, entry("gone", CONTROLLER_NAME)]})).await;
    expect_parents(json!([foreign, {"parentRef": {"name": "edge"}, "controllerName": CONTROLLER_NAME}]))
        .await;

    route.patch(json!({"spec": {"parentRefs": [{"name": "theirs"}]}})).await;
    expect_parents(json!([foreign])).await;
}

pub(crate) async fn a_script_that_only_envoy_rejects_is_reported(shop: &Shop) {
    let namespace = Namespace::create("lax").await;
    namespace.add_class(json!({"lua": {"validationType": "InsecureSyntax"}})).await;
    let backend = shop.lend_backend(&namespace).await;
    let routes = ["faulty", "sound"].map(|name| route(name, "edge", backend.clone())).concat();
    let script = "local json = require('cjson')\nfunction envoy_on_request() end";
    namespace.apply(&(gateway("edge", &namespace.name, None) + &policy("faulty", script) + &routes)).await;

    let faulty = namespace.object(Kind::POLICY, "faulty");
    let refused = faulty.comes_to(reported("ancestors", condition("Accepted", "False"))).await;
    assert!(refused["status"].to_string().contains("module 'cjson' not found"), "{refused}");
    let client = namespace.gateway("edge").client().await;
    client.wait_for("http://sound.test/ => v1").await;
    client.expect("http://faulty.test/ => 500").await;

    namespace.apply(&policy("faulty", "function envoy_on_request() end")).await;
    faulty.comes_to(reported("ancestors", condition("Accepted", "True"))).await;
    client.wait_for("http://faulty.test/ => v1").await;
    namespace.delete().await;
}

//! What is fetched, and what waits for it.

use serde_json::{Value, json};

use super::*;
use crate::api::Served;

fn id(kind: Kind, name: &str) -> ObjectId {
    ObjectId::new(kind, "shop", name)
}

fn object(kind: Kind, name: &str, spec: Value) -> Change {
    whole(kind, name, json!({"spec": spec}))
}

fn whole(kind: Kind, name: &str, mut document: Value) -> Change {
    document["metadata"]["name"] = name.into();
    document["metadata"]["namespace"] = "shop".into();
    let raw = serde_json::value::to_raw_value(&document).expect("a value is JSON");
    Change::decode(&Served::preferred(kind), id(kind, name), &raw, "portico")
}

fn gateway(secret: &str) -> Change {
    let tls = json!({"certificateRefs": [{"name": secret}]});
    let listener = json!({"name": "https", "port": 443, "protocol": "HTTPS", "tls": tls});
    object(Kind::Gateway, "edge", json!({"listeners": [listener]}))
}

fn fetch(gate: &mut Gate) {
    while let Some(id) = gate.next_fetch() {
        gate.fetched(object(id.kind, &id.name.name, Value::Null));
    }
}

fn output(gate: &mut Gate) -> Vec<String> {
    let sign = |change: &Change| if change.object.is_some() { '+' } else { '-' };
    gate.take_output().map(|change| format!("{}{}", sign(&change), change.id().name.name)).collect()
}

#[test]
fn a_referrer_waits_for_its_secret_and_holds_up_no_other() {
    let mut gate = Gate::default();
    gate.offer(gateway("old"));
    gate.offer(object(Kind::Service, "cart", Value::Null));
    assert_eq!(output(&mut gate), ["+cart"]);
    fetch(&mut gate);
    assert_eq!(output(&mut gate), ["+edge", "+old"]);

    gate.offer(gateway("new"));
    assert!(output(&mut gate).is_empty());
    fetch(&mut gate);
    assert_eq!(output(&mut gate), ["+edge", "+new", "-old"]);
}

#[test]
fn a_route_does_not_overtake_a_guard() {
    let mut gate = Gate::default();
    let script = json!({"type": "ValueRef", "valueRef": {"kind": "ConfigMap", "name": "script"}});
    gate.offer(object(Kind::EnvoyExtensionPolicy, "guard", json!({"lua": [script]})));
    gate.offer(object(Kind::HttpRoute, "admin", Value::Null));
    assert!(output(&mut gate).is_empty());
    fetch(&mut gate);
    assert_eq!(output(&mut gate), ["+admin", "+script", "+guard"]);
}

#[test]
fn only_what_is_referred_to_is_fetched() {
    let mut gate = Gate::default();
    gate.offer(gateway("key"));
    gate.offer(Change::gone(id(Kind::Gateway, "edge")));
    gate.touch(id(Kind::Secret, "key"));
    gate.touch_all(Kind::Secret);
    assert_eq!(gate.next_fetch(), None);
    assert!(gate.holds_nothing() && gate.referents.is_empty());
}

#[test]
fn a_secret_that_changes_during_its_fetch_is_fetched_again_afterwards() {
    let (mut gate, key) = (Gate::default(), id(Kind::Secret, "key"));
    gate.offer(gateway("key"));
    assert_eq!(gate.next_fetch(), Some(key.clone()));
    gate.touch(key.clone());
    assert_eq!(gate.next_fetch(), None);
    gate.fetched(Change::gone(key.clone()));
    assert_eq!(output(&mut gate), ["+edge", "-key"]);
    assert_eq!(gate.next_fetch(), Some(key));
}

#[test]
fn only_guards_go_on_without_what_they_refer_to() {
    let mut gate = Gate::default();
    let script = json!({"type": "ValueRef", "valueRef": {"kind": "ConfigMap", "name": "script"}});
    gate.offer(object(Kind::EnvoyExtensionPolicy, "guard", json!({"lua": [script]})));
    gate.offer(gateway("key"));
    assert!(gate.holds_guard());
    gate.pass_guards();
    assert_eq!(output(&mut gate), ["+guard"]);
    fetch(&mut gate);
    assert_eq!(output(&mut gate), ["+edge", "+key", "+script"]);
}

/// Each ConfigMap that is fetched names the one that `next` gives for it.
fn fetch_chained(gate: &mut Gate, next: impl Fn(&str) -> String) {
    while let Some(id) = gate.next_fetch() {
        let name = &id.name.name;
        gate.fetched(whole(id.kind, name, json!({"data": {"add-headers": next(name)}})));
    }
}

fn parameters(name: &str, config_map: &str) -> Change {
    object(Kind::IngressClassParameters, name, json!({"configMap": {"name": config_map}}))
}

#[test]
fn a_class_waits_for_its_parameters_their_config_map_and_the_one_that_this_names() {
    let (mut gate, settings) = (Gate::default(), id(Kind::ConfigMap, "settings"));
    gate.offer(parameters("parameters", "settings"));
    gate.offer(object(Kind::IngressClass, "class", Value::Null));
    assert_eq!(gate.next_fetch(), Some(settings.clone()));
    gate.fetched(whole(Kind::ConfigMap, "settings", json!({"data": {"add-headers": "shop/old"}})));
    assert!(output(&mut gate).is_empty());
    fetch_chained(&mut gate, |_| "too-far".into());
    assert_eq!(output(&mut gate), ["+class", "+old", "+settings", "+parameters"]);

    gate.touch(settings);
    fetch_chained(&mut gate, |_| "new".into());
    assert_eq!(output(&mut gate), ["+new", "-old", "+settings"]);
    gate.offer(Change::gone(id(Kind::IngressClassParameters, "parameters")));
    assert_eq!(output(&mut gate), ["-new", "-settings", "-parameters"]);
    assert!(gate.referents.is_empty() && gate.passed.is_empty());
}

#[test]
fn config_maps_that_name_themselves_or_each_other_hold_nothing_up() {
    let mut gate = Gate::default();
    ["a", "b", "c"].into_iter().for_each(|name| gate.offer(parameters(name, name)));
    fetch_chained(&mut gate, |name| {
        if name == "b" {
            "c"
        } else if name == "c" {
            "b"
        } else {
            name
        }
        .into()
    });
    assert!(gate.holds_nothing());
    assert_eq!(output(&mut gate).len(), 6);
}

#[test]
fn an_ingress_with_a_login_counts_as_a_guard() {
    let mut gate = Gate::default();
    let annotations = json!({"nginx.ingress.kubernetes.io/auth-secret": "users"});
    gate.offer(whole(Kind::Ingress, "admin", json!({"metadata": {"annotations": annotations}})));
    gate.offer(object(Kind::Ingress, "open", Value::Null));
    gate.offer(object(Kind::Ingress, "secure", json!({"tls": [{"secretName": "key"}]})));
    assert!(output(&mut gate).is_empty());
    gate.pass_guards();
    assert_eq!(output(&mut gate), ["+admin", "+open"]);
}

//! Proxies of one Gateway, in different places.

use std::net::SocketAddr;

use anyhow::ensure;
use portico_testkit::{Backend, Client, eventually};
use serde_json::{Value, json};
use tokio::net::TcpListener;

use crate::cluster::Token;
use crate::pod::Spec;
use crate::replica::Replica;

const HEADLESS_SERVICE: &str = "---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {clusterIP: None, ports: [{name: http, port: 80, targetPort: web}]}
";

/// A slice for each endpoint, since each has another number for the named port.
fn service(endpoints: &[(SocketAddr, Value)]) -> String {
    let slices = endpoints.iter().enumerate().map(|(index, (address, hints))| {
        let slice = json!({
            "apiVersion": "discovery.k8s.io/v1",
            "kind": "EndpointSlice",
            "metadata": {"name": format!("web-{index}"), "labels": {"kubernetes.io/service-name": "web"}},
            "addressType": if address.is_ipv4() { "IPv4" } else { "IPv6" },
            "ports": [{"name": "http", "port": address.port()}],
            "endpoints": [{"addresses": [address.ip()], "hints": hints}],
        });
        format!("---\n{slice}\n")
    });
    HEADLESS_SERVICE.to_owned() + &slices.collect::<String>()
}

async fn reached(traffic: &Client) -> String {
    traffic.tally("http://web/", 30).await.into_keys().collect::<Vec<_>>().join(" ")
}

#[tokio::test]
async fn a_proxy_prefers_its_node_then_its_zone_and_retries_elsewhere() {
    let mut backends = Vec::new();
    for node in ["a1", "a2", "b1"] {
        backends.push(Backend::start(node).await);
    }
    let hinted = |backend: &Backend| {
        let node = backend.name();
        (backend.address(), json!({"forNodes": [{"name": node}], "forZones": [{"name": node[..1]}]}))
    };
    let mut endpoints: Vec<_> = backends.iter().map(hinted).collect();
    let mut replica = Replica::start().await;
    replica.publish(&service(&endpoints));

    let pods =
        ["a1", "a3", "c1", "hidden"].map(|node| Spec::new(&replica, Token { node, ..Token::EDGE }).start());
    for (pod, expected) in pods.iter().zip(["a1", "a1 a2", "a1 a2 b1", "a1 a2 b1"]) {
        assert_eq!(reached(&pod.traffic().await).await, expected);
    }

    let on_a1 = pods[0].traffic().await;
    let comes_to_reach = async |expected: &str| {
        eventually(async || {
            let reached = reached(&on_a1).await;
            ensure!(reached == expected, "reached {reached}");
            Ok(())
        })
        .await;
    };
    let hints = std::mem::replace(&mut endpoints[2].1, json!({}));
    replica.publish(&service(&endpoints));
    comes_to_reach("a1 a2 b1").await;
    endpoints[2].1 = hints;
    replica.publish(&service(&endpoints));
    comes_to_reach("a1").await;

    let gone = backends.remove(0).address();
    Client::new(move |_| gone).wait_for("http://web/ => no reply").await;
    assert_eq!(reached(&on_a1).await, "a2 b1");
}

#[tokio::test]
async fn a_proxy_uses_one_family_of_a_dual_stack_service_and_only_one_that_it_has() {
    let (v4, listener) = (Backend::start("v4").await, TcpListener::bind("[::1]:0").await.unwrap());
    let endpoints = [v4.address(), listener.local_addr().unwrap()].map(|address| (address, json!({})));
    tokio::spawn(Backend::serve("v6", listener, std::future::pending()));
    let mut replica = Replica::start().await;
    replica.publish(&service(&endpoints));

    let pods = ["127.0.0.1", "::1", "::1,127.0.0.1"].map(|addresses| {
        let mut spec = Spec::new(&replica, Token::EDGE);
        spec.addresses = addresses;
        spec.start()
    });
    for (pod, expected) in pods.iter().zip(["v4", "v6", "v6"]) {
        assert_eq!(reached(&pod.traffic().await).await, expected);
    }
}

//! Ingresses on a shared Gateway become HTTPRoutes and ListenerSets, while requests go on.

use std::fs;
use std::time::Duration;

use anyhow::{Result, ensure};
use futures::future::join_all;
use portico_testkit::{Certificate, Client, SteadyTraffic};
use serde_json::{Value, json};
use tokio::sync::watch;

use super::{class, parameters, secure_ingress, turn_on};
use crate::support::manifest::{GATEWAY_API, condition, document, reported, with_spec};
use crate::support::{Kind, LABEL, Namespace, Shop, apply_anywhere, holds, kubectl, portico, text, until};

const INGRESSES: usize = 400;
const TEAMS: usize = 30;
const KUBECTLS: usize = 10;
const MOVING: &str = "portico.dev/e2e-moving";
/// Leaves the processor to what is being tested.
const PAUSE: Duration = Duration::from_millis(5);

pub(crate) async fn many_move_to_routes_under_traffic(shop: &Shop) {
    turn_on().await;
    let platform = Namespace::create("platform").await;
    let backend =
        text(&Kind::POD.list(Some(&shop.namespace.name), "app=v1").await.unwrap()[0], "/status/podIP")
            .to_owned();
    apply_at_once(&(0..TEAMS).map(|number| team(&platform, number, &backend)).collect::<Vec<_>>()).await;
    platform.apply(&shared_gateway(&platform)).await;
    let client = platform.gateway("edge").client().await;
    let cases: Vec<_> = (0..INGRESSES).flat_map(cases_of).collect();
    for case in &cases {
        client.wait_for(case).await;
    }

    let mut kept = SteadyTraffic::reconnecting(&client, cases[..1].to_vec()).await;
    let (counter, mut passed) = watch::channel(0);
    let visitor = tokio::spawn(visit(client.clone(), cases.clone(), counter));

    migrate(&platform).await;
    let accepted = reported("parents", condition("Accepted", "True"));
    until(async || {
        let mut routes = Kind::HTTP_ROUTE.list(None, "").await?;
        routes.retain(|route| text(route, "/metadata/namespace").starts_with(&format!("{platform}-")));
        ensure!(routes.len() >= INGRESSES, "there are {} routes", routes.len());
        routes.iter().try_for_each(|route| holds(route, &accepted))
    })
    .await;
    let ingresses = Kind::INGRESS.list(None, MOVING).await.unwrap();
    assert_eq!(ingresses.len(), INGRESSES);
    for ingress in &ingresses {
        let (namespace, name) = (text(ingress, "/metadata/namespace"), text(ingress, "/metadata/name"));
        Kind::INGRESS.object(Some(namespace), name).delete().await;
    }
    // Once this has reached the proxy, so have the deletions before it.
    platform.apply(&document(secure_ingress("last", &platform.name))).await;
    client.wait_for("https://last.test/ => 503").await;

    let a_round_later = *passed.borrow() + cases.len();
    let went_on = passed.wait_for(|passed| *passed >= a_round_later).await.is_ok();
    drop(passed);
    let visits = visitor.await.unwrap().unwrap();
    assert!(went_on);
    println!("{} requests, and none failed", visits + kept.confirm().await);

    drop(kept);
    Kind::INGRESS_CLASS.object(None, &platform.name).delete().await;
    platform.delete().await;
    kubectl(&["delete", "namespaces", "--selector", MOVING, "--wait=false"]).await;
}

/// Applies the Gateway's namespace first, and then the teams' side by side.
async fn migrate(platform: &Namespace) {
    let (gateway, folder) = (format!("{platform}/edge"), std::env::temp_dir().join(&platform.name));
    let out = folder.to_str().unwrap();
    portico(&["migrate", "--cluster", "--class", &platform.name, "--gateway", &gateway, "--out", out]).await;
    let read = |namespace: &str| {
        Some(format!("---\n{}", fs::read_to_string(folder.join(format!("{namespace}.yaml"))).ok()?))
    };
    apply_at_once(&Vec::from_iter(read(&platform.name))).await;
    apply_at_once(&Vec::from_iter((0..TEAMS).map(|team| read(&format!("{platform}-{team}")).unwrap()))).await;
    fs::remove_dir_all(folder).unwrap();
}

fn cases_of(number: usize) -> [String; 2] {
    let host = format!("app-{number}.test");
    [
        format!("https://{host}/cart => v1 | certificate app-{number} | sees host {host}"),
        format!("http://{host}/cart => 308 | location: https://{host}/cart"),
    ]
}

/// Each case in turn on a new connection, until one fails or nobody counts any more.
async fn visit(client: Client, cases: Vec<String>, passed: watch::Sender<usize>) -> Result<usize> {
    for case in cases.iter().cycle().take_while(|_| !passed.is_closed()) {
        client.try_case(case).await?;
        passed.send_modify(|passed| *passed += 1);
        tokio::time::sleep(PAUSE).await;
    }
    Ok(*passed.borrow())
}

/// One kubectl writes one object at a time.
async fn apply_at_once(manifests: &[String]) {
    let shares = manifests.chunks(TEAMS / KUBECTLS).map(<[String]>::concat);
    join_all(shares.map(async |share| apply_anywhere(&share).await)).await;
}

/// With a class that has the namespace's name.
fn shared_gateway(platform: &Namespace) -> String {
    let all = json!({"namespaces": {"from": "All"}});
    let tls = json!({"certificateRefs": [{"name": "edge"}]});
    let listeners = json!([
        {"name": "http", "protocol": "HTTP", "port": 80, "allowedRoutes": all},
        {"name": "https", "protocol": "HTTPS", "port": 443, "allowedRoutes": all, "tls": tls},
    ]);
    let gateway = json!({"gatewayClassName": "portico", "listeners": listeners, "allowedListeners": all});
    let reference = json!({
        "apiGroup": "gateway.portico.dev",
        "kind": "IngressClassParameters",
        "name": "shared",
        "scope": "Namespace",
        "namespace": platform.name,
    });
    [
        Certificate::new("edge", "edge.test").secret(&platform.name),
        with_spec(GATEWAY_API, "Gateway", "edge", gateway),
        parameters("shared", json!({"profile": "IngressNginx", "gatewayRef": {"name": "edge"}})),
        class(
            &platform.name,
            json!({"controller": "portico.dev/ingress-controller", "parameters": reference}),
        ),
    ]
    .concat()
}

/// A namespace with its share of the Ingresses, whose Service leads to the pod at `backend`.
fn team(platform: &Namespace, team: usize, backend: &str) -> String {
    let namespace = format!("{platform}-{team}");
    let labels = json!({LABEL: "true", MOVING: "true"});
    let placed = |mut object: Value| {
        object["metadata"]["namespace"] = namespace.as_str().into();
        document(object)
    };
    let mut manifests = [
        document(json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace, "labels": labels}})),
        placed(json!({
            "apiVersion": "v1",
            "kind": "Service",
            "metadata": {"name": "v1"},
            "spec": {"clusterIP": "None", "ports": [{"name": "http", "port": 80}]},
        })),
        placed(json!({
            "apiVersion": "discovery.k8s.io/v1",
            "kind": "EndpointSlice",
            "metadata": {"name": "v1", "labels": {"kubernetes.io/service-name": "v1"}},
            "addressType": "IPv4",
            "endpoints": [{"addresses": [backend]}],
            "ports": [{"name": "http", "port": 8080}],
        })),
    ]
    .concat();
    for name in (team..INGRESSES).step_by(TEAMS).map(|number| format!("app-{number}")) {
        let mut ingress = secure_ingress(&name, &platform.name);
        ingress["metadata"]["labels"] = json!({MOVING: "true"});
        manifests +=
            &(Certificate::new(&name, &format!("{name}.test")).secret(&namespace) + &placed(ingress));
    }
    manifests
}

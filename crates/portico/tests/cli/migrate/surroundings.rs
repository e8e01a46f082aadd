//! The old controller's manifests, cert-manager and external-dns.

use serde_json::json;

use super::{Ingress, config_map, migrate, object};

const CONTROLLER: &str = "
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: controller, namespace: edge}
spec:
  replicas: 3
  template:
    metadata: {labels: {app: nginx}}
    spec:
      containers:
      - args:
        - /nginx-ingress-controller
        - --configmap=$(POD_NAMESPACE)/settings
        - --default-ssl-certificate
        - certs/wildcard
        - --tcp-services-configmap=edge/tcp
        - --udp-services-configmap=edge/udp
        - --watch-ingress-without-class
        resources: {requests: {cpu: 200m}}
---
apiVersion: v1
kind: Service
metadata:
  name: controller
  namespace: edge
  annotations: {example.com/balancer: internal, meta.helm.sh/release-name: nginx}
spec: {type: LoadBalancer, selector: {app: nginx}, ports: [{port: 80}], loadBalancerSourceRanges: [10.0.0.0/8]}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: edge}, data: {proxy-body-size: 20m}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: tcp, namespace: edge}, data: {'5432': 'db/postgres:5432::PROXY'}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: udp, namespace: edge}, data: {'53': 'dns/core:53'}}
";

fn web() -> Ingress {
    Ingress::new("shop/web", "shop.test", &["/"]).tls()
}

#[test]
fn the_old_controller_gives_the_gateway_its_settings() {
    let done = migrate(&[web().with("ssl-passthrough", "true")], CONTROLLER, "").exits(0).passes_check("");
    let expected = json!({
        "envoyDeployment": {"replicas": 3, "container": {"resources": {"requests": {"cpu": "200m"}}}},
        "envoyService": {
            "type": "LoadBalancer",
            "annotations": {"example.com/balancer": "internal"},
            "externalTrafficPolicy": "Cluster",
            "loadBalancerSourceRanges": ["10.0.0.0/8"],
        },
    });
    assert_eq!(done.get("EnvoyProxy edge/nginx")["spec"]["provider"]["kubernetes"], expected);
    assert_eq!(done.get("BackendTrafficPolicy edge/nginx")["spec"]["maxRequestBodySize"], "20Mi");
    assert_eq!(
        done.get("Gateway edge/nginx")["spec"]["listeners"][1]["tls"]["certificateRefs"][0]["name"],
        "wildcard"
    );
    assert_eq!(
        done.get("BackendTrafficPolicy db/postgres-5432")["spec"]["targetRefs"][0]["kind"],
        "TCPRoute"
    );
    done.get("UDPRoute dns/core-53");
    assert!(!done.stdout.contains("TLSRoute"), "the controller has no --enable-ssl-passthrough");
}

#[test]
fn a_port_is_found_by_its_name_or_its_pods_number() {
    let service = object("v1 Service shop/web", "spec: {ports: [{name: http, port: 8000, targetPort: 80}]}");
    let mut named = web();
    named.0["spec"]["rules"][0]["http"]["paths"][0]["backend"]["service"]["port"] = json!({"name": "http"});
    let named = [named];
    for ingresses in [&named, &[web()]] {
        let route = migrate(ingresses, &service, "").exits(0).get("HTTPRoute shop/web");
        assert_eq!(route["spec"]["rules"][0]["backendRefs"][0]["port"], 8000);
    }
    migrate(&named, "", "").exits(1).complains("the number of the port `http`");
}

#[test]
fn external_dns_finds_its_annotations_on_the_route() {
    let done =
        migrate(&[web().with("external-dns.alpha.kubernetes.io/ttl", "60")], &config_map(""), "").exits(0);
    assert_eq!(
        done.get("HTTPRoute shop/web")["metadata"]["annotations"]["external-dns.alpha.kubernetes.io/ttl"],
        "60"
    );
}

#[test]
fn a_certificate_keeps_its_name_and_loses_its_owner() {
    let ingress =
        web().with("cert-manager.io/cluster-issuer", "acme").with("cert-manager.io/private-key-size", "4096");
    let certificate =
        migrate(&[ingress], "", "").exits(0).complains("--cascade=orphan").get("Certificate shop/web-tls");
    let issuer = json!({"kind": "ClusterIssuer", "name": "acme"});
    let spec = json!({"secretName": "web-tls", "dnsNames": ["shop.test"], "issuerRef": issuer, "privateKey": {"size": 4096}});
    assert_eq!((&certificate["spec"], &certificate["metadata"]["ownerReferences"]), (&spec, &json!([])));
}

#[test]
fn the_default_issuer_comes_from_the_certificate_that_exists() {
    let ingresses = [web().with("kubernetes.io/tls-acme", "true")];
    migrate(&ingresses, "", "").exits(1).complains("nothing would renew");
    let unowned = object("cert-manager.io/v1 Certificate shop/web-tls", "spec: {issuerRef: {name: usual}}");
    assert!(!migrate(&ingresses, &unowned, "").exits(0).stdout.contains("kind: Certificate"));
    let owned = unowned.replace("metadata: {", "metadata: {ownerReferences: [{kind: Ingress, name: web}], ");
    assert_eq!(
        migrate(&ingresses, &owned, "").get("Certificate shop/web-tls")["spec"]["issuerRef"]["name"],
        "usual"
    );
}

#[test]
fn an_issuer_that_solves_with_an_ingress_needs_a_person() {
    let issuer = object(
        "cert-manager.io/v1 Issuer shop/acme",
        "spec: {acme: {solvers: [{http01: {ingress: {class: nginx}}}]}}",
    );
    migrate(&[web().with("cert-manager.io/issuer", "acme")], &issuer, "")
        .exits(1)
        .complains("gatewayHTTPRoute");
}

//! Ingresses in files: `run` on one alone, `check` and `render`.

use serde_json::Value;

use crate::harness::{Folder, Running, shell};

const OFFSET: &str = "--port-offset 23000";

/// For the host `NAME.test`. `more` goes into its spec.
fn ingress(name: &str, port: &str, more: &str) -> String {
    let backend = format!("{{service: {{name: {name}, port: {{{port}}}}}}}");
    let paths = format!("[{{path: /{name}, pathType: Prefix, backend: {backend}}}]");
    format!(
        "apiVersion: networking.k8s.io/v1\nkind: Ingress\nmetadata: {{name: {name}}}\n\
         spec: {{rules: [{{host: {name}.test, http: {{paths: {paths}}}}}], {more}}}\n---\n"
    )
}

fn class(name: &str, controller: &str) -> String {
    format!(
        "{{apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {{name: {name}}}, \
         spec: {{controller: {controller}}}}}\n---\n"
    )
}

fn paste(running: &Running, name: &str) -> Value {
    shell(&running.curl_line(&format!("Ingress default/{name}"))).exits(0).json()
}

#[test]
fn a_lone_ingress_is_served_and_its_curl_line_reaches_it() {
    let service = "{apiVersion: v1, kind: Service, metadata: {name: target}, \
                   spec: {ports: [{name: a, port: 81}, {name: b, port: 80, targetPort: 8080}]}}\n---\n";
    let rewrite = "{name: regex, annotations: {nginx.ingress.kubernetes.io/rewrite-target: /new/$2}}";
    let canary = "{name: unlisted, annotations: {nginx.ingress.kubernetes.io/canary: 'true', \
                  nginx.ingress.kubernetes.io/canary-by-header: x-new}}";
    let folder = Folder::new(&[
        &ingress("named", "name: web", "").replace("named.test", "'*.named.test'"),
        &ingress("target", "number: 80", "")
            .replace("{name: target}", canary)
            .replace("name: target,", "name: new,"),
        &ingress("secure", "number: 80", "tls: [{hosts: [secure.test], secretName: absent}]"),
        &ingress("target", "number: 8080", ""),
        &ingress("regex", "number: 80", "")
            .replace("{name: regex}", rewrite)
            .replace("/regex, pathType: Prefix", "'/regex(/|$)(.*)', pathType: ImplementationSpecific"),
        service,
    ]);
    let running = folder.serve(&format!("--echo {OFFSET}"));
    for name in ["named", "secure", "target", "regex"] {
        assert_eq!(paste(&running, name)["service"], name);
    }
    assert_eq!(paste(&running, "secure")["headers"]["x-forwarded-proto"], "https");
    assert_eq!(paste(&running, "regex")["path"], "/new/");

    let fallback = "defaultBackend: {service: {name: fallback, port: {name: http}}}";
    folder.write("more.yaml", &ingress("later", "number: 80", fallback));
    let elsewhere = running.curl_line("default/later").replace("/later", "/elsewhere");
    assert_eq!(shell(&elsewhere).json()["service"], "fallback");
}

#[test]
fn a_gateway_that_a_class_shares_is_supplied() {
    let parameters = "{apiVersion: gateway.portico.dev/v1alpha1, kind: IngressClassParameters, \
                      metadata: {name: nginx}, spec: {gatewayRef: {name: edge, httpPort: 81, httpsPort: 444}}}\n";
    let folder = Folder::new(&[&ingress("shop", "number: 80", ""), parameters]);
    let running = folder.serve(&format!("--echo {OFFSET}"));
    running.says("supplies Gateway default/edge, with http (HTTP on 81), https (HTTPS on 444)");
    assert_eq!(paste(&running, "shop")["service"], "shop");
}

#[test]
fn check_counts_the_ingresses_of_other_classes() {
    let folder = Folder::new(&[
        &class("traefik", "traefik.io/ingress-controller"),
        &ingress("theirs", "number: 80", "ingressClassName: traefik"),
        &ingress("ours", "number: 80", "ingressClassName: nginx"),
    ]);
    folder.portico("check .").exits(0).prints("1 Ingress:").prints("1 Ingress of another class");
    folder
        .portico("check . --class other")
        .exits(0)
        .prints("nothing-checked")
        .prints("2 Ingresses of another");
    let claimed = folder.portico("check . --ingress-controller-name traefik.io/ingress-controller");
    claimed.exits(0).prints("2 Ingresses:");
}

#[test]
fn render_shows_https_and_prints_the_same_each_time() {
    let folder = Folder::new(&[&ingress("shop", "number: 80", "")]);
    let first = folder.portico("render .").exits(0).prints("gateway: portico-system/ingress-nginx");
    assert_eq!(folder.portico("render .").stdout, first.stdout);
    assert!(!first.prints("BEGIN CERTIFICATE").stdout.contains("PRIVATE KEY"));
    folder.portico("render . --to bootstrap --gateway ingress-nginx").exits(0).prints("ingress-nginx");
}

//! Small manifests to put together.

/// Named `edge`, with one HTTP listener.
pub(crate) fn gateway(port: u16) -> String {
    named_gateway("edge", port)
}

pub(crate) fn named_gateway(name: &str, port: u16) -> String {
    format!(
        "\
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {{name: {name}}}
spec:
  gatewayClassName: portico
  listeners: [{{name: http, protocol: HTTP, port: {port}}}]
---
"
    )
}

/// Sends `/NAME` on the Gateway `edge` to port 80 of the Service of the same name.
pub(crate) fn route(name: &str) -> String {
    let rule = format!("matches: [{{path: {{value: /{name}}}}}], backendRefs: [{{name: {name}, port: 80}}]");
    route_with("HTTPRoute", name, &format!("parentRefs: [{{name: edge}}], rules: [{{{rule}}}]"))
}

pub(crate) fn route_with(kind: &str, name: &str, spec: &str) -> String {
    format!(
        "apiVersion: gateway.networking.k8s.io/v1\nkind: {kind}\nmetadata: {{name: {name}}}\nspec: {{{spec}}}\n---\n"
    )
}

pub(crate) fn service(name: &str) -> String {
    format!(
        "apiVersion: v1\nkind: Service\nmetadata: {{name: {name}}}\nspec: {{ports: [{{port: 80}}]}}\n---\n"
    )
}

/// Runs `body` on the route's requests. The body is on line 9, from column 9.
pub(crate) fn policy(route: &str, body: &str) -> String {
    format!(
        "\
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {{name: guard}}
spec:
  targetRefs: [{{group: gateway.networking.k8s.io, kind: HTTPRoute, name: {route}}}]
  lua:
  - inline: |
      function envoy_on_request(handle)
        {body}
      end
---
"
    )
}

pub(crate) const DENY: &str = r#"handle:respond({[":status"] = "403"}, "no")"#;

/// `hostname` should be `hostnames`, on line 5 at column 3.
pub(crate) const MISSPELT: &str = "\
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: typo}
spec:
  hostname: [shop.test]
  parentRefs: [{name: edge}]
";

/// A class of another controller, its Gateway `edge`, and a kind that Portico does not read.
pub(crate) const FOREIGN: &str = "\
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: other}
spec: {controllerName: example.com/other}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec: {gatewayClassName: other, listeners: [{name: http, protocol: HTTP, port: 80}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: shop}
---
";

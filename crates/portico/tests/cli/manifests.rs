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

/// On the Gateway `edge`, for `shop.test`.
pub(crate) fn shop_route(name: &str, rules: &str) -> String {
    route_with(
        "HTTPRoute",
        name,
        &format!("parentRefs: [{{name: edge}}], hostnames: [shop.test], rules: [{rules}]"),
    )
}

/// One of Portico's, on the HTTPRoute `route`.
pub(crate) fn policy_with(kind: &str, name: &str, route: &str, settings: &str) -> String {
    let target =
        format!("targetRefs: [{{group: gateway.networking.k8s.io, kind: HTTPRoute, name: {route}}}]");
    route_with(kind, name, &format!("{target}, {settings}"))
        .replace("gateway.networking.k8s.io/v1", "gateway.portico.dev/v1alpha1")
}

pub(crate) fn allowing(route: &str, networks: &str) -> String {
    let rules = format!(
        "authorization: {{defaultAction: Deny, rules: [{{action: Allow, principal: {{clientCIDRs: [{networks}]}}}}]}}"
    );
    policy_with("SecurityPolicy", "office", route, &rules)
}

/// The Gateway `edge`, with HTTPS and the Secret `shop`.
pub(crate) fn secure_gateway() -> String {
    gateway(443).replace("protocol: HTTP", "protocol: HTTPS, tls: {certificateRefs: [{name: shop}]}")
}

pub(crate) fn in_namespace(namespace: &str, manifests: &str) -> String {
    manifests
        .replace("metadata: {", &format!("metadata: {{namespace: {namespace}, "))
        .replace("[{name: edge}]", "[{namespace: default, name: edge}]")
}

pub(crate) fn open_gateway(port: u16) -> String {
    gateway(port).replace("protocol: HTTP", "protocol: HTTP, allowedRoutes: {namespaces: {from: All}}")
}

//! Ingresses and their classes, with annotations that the API server lets through and that Envoy might choke on.

use portico_api::ingress::{CONTROLLER_NAME, NGINX_CONTROLLER_NAME, NGINX_PREFIX};
use portico_ingress::catalog::ANNOTATIONS;
use rand::Rng;
use serde_json::{Map, Value, json};

use super::{GATEWAYS, Generator, HOSTNAMES, NAMES};

const PATHS: [&str; 14] = [
    "/",
    "/",
    "/",
    "/a",
    "/a/",
    "/a/b",
    "/.well-known/acme-challenge/x",
    "/a(/|$)(.*)",
    "/((?!a|b).*)",
    "/(",
    "/a b?c#d",
    "/é%",
    r"/(a)\1",
    "/[^]a]{2,900}",
];

/// For any annotation or key.
const AWKWARD: [&str; 16] = [
    "true",
    "0",
    "1",
    "4294967295",
    "on",
    "a",
    "team/a",
    "%REQ(",
    "%HOSTNAME%",
    "$",
    "$1$9${uri}$cookie_a$arg_b$args",
    r"\1\",
    "a\nb",
    "é \"'",
    "(",
    "/x y?z#",
];

/// Those that mean something together.
const SENSIBLE: [&[(&str, &str)]; 19] = [
    &[("rewrite-target", "/$2"), ("x-forwarded-prefix", "/a$1")],
    &[("rewrite-target", "https://b.test/$1?a=%41")],
    &[("rewrite-target", "$1?to=$host")],
    &[("canary", "true"), ("canary-weight", "30"), ("canary-by-header", "x-a"), ("canary-by-cookie", "c")],
    &[("affinity", "cookie"), ("session-cookie-samesite", "None")],
    &[("affinity", "cookie"), ("affinity-mode", "persistent")],
    &[("enable-cors", "true"), ("cors-allow-origin", "https://*.a.test, null")],
    &[
        ("auth-url", "http://a.default.svc/check?u=$request_uri"),
        ("auth-signin", "https://$host/in"),
        ("auth-response-headers", "x-user"),
    ],
    &[("auth-url", "https://$host/a/check"), ("satisfy", "any"), ("allowlist-source-range", "10.0.0.0/8")],
    &[("auth-tls-secret", "a"), ("auth-tls-verify-client", "optional"), ("auth-tls-match-cn", "CN=a$")],
    &[
        ("backend-protocol", "GRPCS"),
        ("proxy-ssl-secret", "b"),
        ("proxy-ssl-verify", "on"),
        ("proxy-ssl-name", "b.test"),
    ],
    &[("limit-rps", "2"), ("limit-rpm", "7"), ("limit-allowlist", "::1")],
    &[
        ("custom-http-errors", "404,503"),
        ("default-backend", "b"),
        ("disable-proxy-intercept-errors", "true"),
    ],
    &[("server-alias", "b.example.com, *.com"), ("from-to-www-redirect", "true")],
    &[("ssl-passthrough", "true")],
    &[
        ("proxy-read-timeout", "5"),
        ("proxy-body-size", "1g"),
        ("mirror-target", "https://c.default.svc$request_uri"),
    ],
    &[("proxy-redirect-from", "http://a/"), ("proxy-redirect-to", "/b/"), ("proxy-cookie-path", "/ /b")],
    &[("configuration-snippet", "add_header a '100% $uri'; rewrite ^/(x)$ /$1 break; deny 10.0.0.1;")],
    &[("server-snippet", "location ~* \\.git { deny all; } rewrite ^/old(.*) /new$1 permanent;")],
];

impl Generator {
    pub(super) fn ingress(&mut self) -> Value {
        json!({
            "ingressClassName": self.maybe(0.9, |it| it.pick(&["a", "a", "a", "b"])),
            "defaultBackend": self.maybe(0.2, Self::ingress_backend),
            "tls": self.list(0..=1, |it| json!({"hosts": it.list(0..=1, |it| it.pick(&HOSTNAMES)), "secretName": it.pick(&NAMES)})),
            "rules": self.list(0..=2, |it| json!({
                "host": it.maybe(0.9, |it| it.pick(&["a.example.com", "a.example.com", "b.example.com", "*.example.com"])),
                "http": {"paths": it.list(0..=3, |it| json!({
                    "path": it.pick(&PATHS),
                    "pathType": it.pick(&["Exact", "Prefix", "Prefix", "ImplementationSpecific"]),
                    "backend": it.ingress_backend(),
                }))},
            })),
        })
    }

    pub(super) fn annotations(&mut self) -> Value {
        let mut all = Map::new();
        for _ in 0..self.rng.random_range(0..3) {
            let group = self.pick(&SENSIBLE);
            all.extend(group.iter().map(|(name, value)| (format!("{NGINX_PREFIX}{name}"), json!(value))));
            let odd = if self.chance(0.5) { self.pick(group).0 } else { self.pick(&ANNOTATIONS).name };
            all.insert(format!("{NGINX_PREFIX}{odd}"), self.maybe(0.4, |it| it.pick(&AWKWARD)));
        }
        all.into()
    }

    pub(super) fn ingress_class(&mut self) -> Value {
        json!({"controller": self.pick(&[CONTROLLER_NAME, CONTROLLER_NAME, NGINX_CONTROLLER_NAME, "example.com/other"])})
    }

    pub(super) fn class_parameters(&mut self) -> Value {
        let named = |it: &mut Self| json!({"name": it.pick(&NAMES), "namespace": "default"});
        json!({
            "profile": self.maybe(0.1, |_| "Standard"),
            "configMap": self.maybe(0.7, named),
            "defaultBackend": self.maybe(0.3, named),
            "defaultCertificate": self.maybe(0.7, named),
            "tcpServices": self.maybe(0.2, named),
            "gatewayRef": self.maybe(0.7, |it| json!({"name": it.pick(&GATEWAYS), "namespace": "default"})),
        })
    }

    /// Keys for a ConfigMap that a class may name.
    pub(super) fn controller_keys(&mut self) -> Map<String, Value> {
        let keys = [
            ("allow-snippet-annotations", "true"),
            ("annotations-risk-level", "Critical"),
            ("use-forwarded-headers", "true"),
            ("use-gzip", "true"),
            ("ssl-reject-handshake", "true"),
            ("block-user-agents", "~*bot,curl"),
            ("log-format-upstream", "$request 100% $upstream_response_time ${http_a} $msec $args $odd"),
            ("5432", "default/a:80:PROXY:PROXY"),
        ];
        let entry = |(key, value): (&str, &str)| {
            (key.to_owned(), self.maybe(0.7, |it| if it.chance(0.9) { value } else { it.pick(&AWKWARD) }))
        };
        keys.map(entry).into_iter().collect()
    }

    fn ingress_backend(&mut self) -> Value {
        let port = self.pick(&[json!({"number": 80}), json!({"number": 80}), json!({"name": "alt"})]);
        json!({"service": {"name": self.pick(&NAMES), "port": port}})
    }
}

//! Routes, with text that the API server lets through and that Envoy might choke on.

use portico_api::Kind;
use rand::Rng;
use serde_json::{Value, json};

use super::{GATEWAYS, Generator, HOSTNAMES, LISTENERS, NAMES};

pub(super) const RULES: [&str; 3] = ["r0", "r1", "r2"];

/// Mostly the first list, so that most routes are served.
type Texts = (&'static [&'static str], &'static [&'static str]);

const PATHS: Texts =
    (&["/", "/", "/a", "/a/", "/a/b", "/v1.0/(x)+*$", "/%41%20", "/a;b=c", "/~'&@:"], &["/.a/..b"]);
const NEW_PATHS: Texts =
    (&["/", "/x", "/x/", "/%20"], &["", r"/\1\", "x", "/a?b#c", "/a b", "/é", "/\n", "//", "/%"]);
const PATTERNS: Texts = (
    &["/a/.*", "[a-z0-9-]{1,63}", r"(?i)/v\d+", "a|", r"\pL+"],
    &[
        "(",
        "a{1001}",
        "(a{100}){100}",
        "(?x) a",
        "a**",
        r"\u0041",
        r"\pL{1000}",
        r"\p{Alphabetic}",
        r"\Qa.\E",
        "\u{0}",
    ],
);
const HEADER_NAMES: Texts = (
    &["x-a", "X-A", "x-b", "!#$%&'*+.^_`|~", "cookie"],
    &["host", "Host", "content-length", "x-envoy-retry-on", "x-portico-listener"],
);
const HEADER_VALUES: Texts =
    (&["1", "100%", "%HOSTNAME%", "%%", r#"\"'"#, "%REQ(", "é"], &["a\nb", "a\rb", "\u{0}", " ", "\u{7f}\t"]);
const REMOVED_HEADERS: Texts = (&["x-a", "X-B", "user-agent"], &["", ":path", "host", "a b", "a\n"]);
const DURATIONS: Texts = (&["0s", "1ms", "10s", "1h30m"], &["99999h99999h99999h99999h"]);

impl Generator {
    pub(super) fn route(&mut self, kind: Kind) -> Value {
        let count = self.rng.random_range(1..=RULES.len());
        json!({
            "parentRefs": self.list(1..=2, Self::parent),
            "hostnames": self.list(0..=2, |it| it.pick(&HOSTNAMES)),
            "rules": RULES[..count].iter().map(|name| self.rule(kind, name)).collect::<Vec<_>>(),
        })
    }

    pub(super) fn stream_route(&mut self, kind: Kind) -> Value {
        json!({
            "parentRefs": self.list(1..=3, Self::parent),
            "hostnames": (kind == Kind::TlsRoute).then(|| self.list(0..=2, |it| it.pick(&HOSTNAMES))),
            "rules": [{"backendRefs": self.list(1..=3, Self::weighted_backend)}],
        })
    }

    fn parent(&mut self) -> Value {
        let (kind, name) = if self.chance(0.75) {
            ("Gateway", self.pick(&GATEWAYS))
        } else {
            ("ListenerSet", self.pick(&NAMES))
        };
        json!({
            "kind": kind,
            "name": name,
            "namespace": "default",
            "sectionName": self.maybe(0.2, |it| it.pick(&LISTENERS)),
            "port": self.maybe(0.1, |it| it.pick(&[53, 80, 443])),
        })
    }

    fn text(&mut self, (usual, awkward): Texts) -> &'static str {
        if self.chance(0.9) { self.pick(usual) } else { self.pick(awkward) }
    }

    fn rule(&mut self, kind: Kind, name: &str) -> Value {
        let http = kind == Kind::HttpRoute;
        let mut filters = self.header_filters();
        let redirects = http && self.chance(0.2);
        if redirects {
            filters.push(self.redirect());
        } else if http && self.chance(0.3) {
            filters.push(self.rewrite());
        }
        if self.chance(0.2) {
            filters.push(self.mirror());
        }
        if http && self.chance(0.15) {
            filters.push(self.cors());
        }
        if http && self.chance(0.15) {
            filters.push(self.external_auth());
        }
        json!({
            "name": self.maybe(0.7, |_| name),
            "matches": self.list(0..=2, |it| if http { it.http_match() } else { it.grpc_match() }),
            "filters": filters,
            "backendRefs": self.list(0..=if redirects { 0 } else { 3 }, |it| {
                let mut backend = it.weighted_backend();
                backend["filters"] = it.maybe(0.3, |it| it.backend_filters(http));
                backend
            }),
            "retry": self.maybe(if http { 0.2 } else { 0.0 }, |it| json!({
                "codes": it.list(0..=2, |it| it.pick(&[400, 503, 599])),
                "attempts": it.maybe(0.5, |it| it.pick(&[0, 1, i32::MAX])),
                "backoff": it.maybe(0.5, |it| it.text(DURATIONS)),
            })),
            "sessionPersistence": self.maybe(0.15, |it| json!({
                "type": it.pick(&["Cookie", "Header"]),
                "sessionName": it.maybe(0.5, |it| it.text(HEADER_NAMES)),
                "absoluteTimeout": it.maybe(0.5, |it| it.text(DURATIONS)),
                "cookieConfig": it.maybe(0.3, |it| json!({"lifetimeType": it.pick(&["Session", "Permanent"])})),
            })),
            "timeouts": self.maybe(if http { 0.3 } else { 0.0 }, |it| json!({
                "request": it.maybe(0.7, |it| it.text(DURATIONS)),
                "backendRequest": it.maybe(0.4, |it| it.text(DURATIONS)),
            })),
        })
    }

    fn http_match(&mut self) -> Value {
        let path = match self.pick(&["PathPrefix", "PathPrefix", "PathPrefix", "Exact", "RegularExpression"])
        {
            r#type @ "RegularExpression" => json!({"type": r#type, "value": self.text(PATTERNS)}),
            r#type => json!({"type": r#type, "value": self.text(PATHS)}),
        };
        json!({
            "path": path,
            "method": self.maybe(0.2, |it| it.pick(&["GET", "POST", "CONNECT"])),
            "headers": self.maybe(0.3, |it| it.list(1..=2, Self::value_match)),
            "queryParams": self.maybe(0.2, |it| it.list(1..=2, Self::value_match)),
        })
    }

    fn grpc_match(&mut self) -> Value {
        let method = if self.chance(0.3) {
            let method = self.maybe(0.5, |it| it.text(PATTERNS));
            json!({"type": "RegularExpression", "service": self.text(PATTERNS), "method": method})
        } else {
            self.pick(&[
                json!({"service": "a.B"}),
                json!({"method": "C"}),
                json!({"service": ".a.B", "method": "C"}),
            ])
        };
        json!({"method": self.maybe(0.8, |_| method), "headers": self.list(0..=1, Self::value_match)})
    }

    fn value_match(&mut self) -> Value {
        let (r#type, values) = self.pick(&[("Exact", HEADER_VALUES), ("RegularExpression", PATTERNS)]);
        json!({"type": r#type, "name": self.text(HEADER_NAMES), "value": self.text(values)})
    }

    fn backend(&mut self) -> Value {
        let mut backend = self.reference();
        backend["port"] = self.pick(&[80, 80, 81]).into();
        backend["kind"] = self.maybe(0.05, |_| "Odd");
        backend
    }

    fn weighted_backend(&mut self) -> Value {
        let mut backend = self.backend();
        backend["weight"] = self.maybe(0.5, |it| it.pick(&[0, 1, 7, 1_000_000]));
        backend
    }

    fn backend_filters(&mut self, http: bool) -> Vec<Value> {
        let mut filters = self.header_filters();
        if http && self.chance(0.4) {
            let others: [fn(&mut Self) -> Value; 5] =
                [Self::rewrite, Self::redirect, Self::mirror, Self::cors, Self::external_auth];
            filters.push(self.pick(&others)(self));
        }
        filters
    }

    fn rewrite(&mut self) -> Value {
        let rewrite =
            json!({"hostname": self.maybe(0.5, |_| "new.test"), "path": self.maybe(0.8, Self::new_path)});
        json!({"type": "URLRewrite", "urlRewrite": rewrite})
    }

    fn cors(&mut self) -> Value {
        let origins = ["*", "https://a.test", "http://*.a.test:8080", "https://*"];
        json!({"type": "CORS", "cors": {
            "allowOrigins": self.list(0..=2, |it| it.pick(&origins)),
            "allowMethods": self.list(0..=1, |it| it.pick(&["*", "PUT"])),
            "allowHeaders": self.list(0..=2, |it| it.text(HEADER_NAMES)),
            "exposeHeaders": self.list(0..=1, |it| it.pick(&["*", "x-a"])),
            "allowCredentials": self.chance(0.5),
            "maxAge": self.maybe(0.5, |it| it.pick(&[1, i32::MAX])),
        }})
    }

    fn external_auth(&mut self) -> Value {
        let headers = self.list(0..=2, |it| it.text(HEADER_NAMES));
        let mut auth = if self.chance(0.5) {
            json!({"protocol": "GRPC", "grpc": {"allowedHeaders": headers}})
        } else {
            let path = self.maybe(0.5, |it| it.text(PATHS));
            json!({"protocol": "HTTP", "http": {"path": path, "allowedResponseHeaders": headers}})
        };
        auth["backendRef"] = self.backend();
        auth["forwardBody"] = self.maybe(0.3, |it| json!({"maxSize": it.pick(&[0, 65535])}));
        json!({"type": "ExternalAuth", "externalAuth": auth})
    }

    fn header_filters(&mut self) -> Vec<Value> {
        let mut filters = Vec::new();
        for (r#type, field) in [
            ("RequestHeaderModifier", "requestHeaderModifier"),
            ("ResponseHeaderModifier", "responseHeaderModifier"),
        ] {
            if self.chance(0.3) {
                let header =
                    |it: &mut Self| json!({"name": it.text(HEADER_NAMES), "value": it.text(HEADER_VALUES)});
                filters.push(json!({"type": r#type, field: {
                    "set": self.list(0..=2, header),
                    "add": self.list(0..=1, header),
                    "remove": self.list(0..=1, |it| it.text(REMOVED_HEADERS)),
                }}));
            }
        }
        filters
    }

    fn redirect(&mut self) -> Value {
        json!({"type": "RequestRedirect", "requestRedirect": {
            "scheme": self.maybe(0.5, |it| it.pick(&["http", "https"])),
            "hostname": self.maybe(0.3, |_| "new.test"),
            "port": self.maybe(0.3, |it| it.pick(&[80, 443, 65535])),
            "statusCode": self.maybe(0.5, |it| it.pick(&[301, 302, 303, 307, 308])),
            "path": self.maybe(0.5, Self::new_path),
        }})
    }

    fn new_path(&mut self) -> Value {
        let (r#type, field) = self
            .pick(&[("ReplaceFullPath", "replaceFullPath"), ("ReplacePrefixMatch", "replacePrefixMatch")]);
        json!({"type": r#type, field: self.text(NEW_PATHS)})
    }

    fn mirror(&mut self) -> Value {
        let mut mirror = self.pick(&[
            json!({}),
            json!({"percent": 0}),
            json!({"percent": 33}),
            json!({"fraction": {"numerator": 1, "denominator": i32::MAX}}),
        ]);
        mirror["backendRef"] = self.backend();
        json!({"type": "RequestMirror", "requestMirror": mirror})
    }
}

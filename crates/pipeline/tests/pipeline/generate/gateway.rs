//! Gateways, ListenerSets, and TLS towards clients and backends.

use rand::Rng;
use serde_json::{Value, json};

use super::{GATEWAYS, Generator, HOSTNAMES, LISTENERS, NAMES};

const USUAL_PORTS: [(&str, u16); 10] = [
    ("HTTP", 80),
    ("HTTP", 80),
    ("HTTP", 8080),
    ("HTTPS", 443),
    ("HTTPS", 443),
    ("HTTPS", 443),
    ("TLS", 443),
    ("TLS", 8443),
    ("TCP", 53),
    ("UDP", 53),
];
const CLASHING_PORTS: [(&str, u16); 5] =
    [("HTTPS", 80), ("HTTP", 443), ("TCP", 443), ("UDP", 80), ("Odd", 9)];

impl Generator {
    pub(super) fn gateway(&mut self) -> Value {
        let frontend = self.maybe(0.3, |it| {
            json!({
                "default": it.client_tls(),
                "perPort": it.list(0..=1, |it| json!({"port": it.pick(&[443, 8443]), "tls": it.client_tls()})),
            })
        });
        json!({
            "gatewayClassName": if self.chance(0.9) { "portico" } else { "other" },
            "infrastructure": {"parametersRef": self.maybe(0.15, |it| it.parameters(None))},
            "listeners": self.listeners(),
            "allowedListeners": self.maybe(0.8, |it| json!({"namespaces": it.allowed_namespaces()})),
            "tls": {"frontend": frontend, "backend": {"clientCertificateRef": self.maybe(0.3, Self::reference)}},
        })
    }

    pub(super) fn listener_set(&mut self) -> Value {
        json!({"parentRef": {"name": self.pick(&GATEWAYS), "namespace": "default"}, "listeners": self.listeners()})
    }

    pub(super) fn backend_tls_policy(&mut self) -> Value {
        let mut validation = json!({
            "hostname": self.pick(&HOSTNAMES[..4]),
            "subjectAltNames": self.list(0..=2, |it| it.pick(&[
                json!({"type": "Hostname", "hostname": "*.example.com"}),
                json!({"type": "URI", "uri": "spiffe://example.com/a"}),
            ])),
        });
        if self.chance(0.2) {
            validation["wellKnownCACertificates"] = "System".into();
        } else {
            validation["caCertificateRefs"] = self.list(1..=2, Self::authority);
        }
        let targets = self.list(1..=2, |it| {
            let section = it.maybe(0.3, |it| it.pick(&["web", "alt"]));
            json!({"group": "", "kind": "Service", "name": it.pick(&NAMES), "sectionName": section})
        });
        json!({"targetRefs": targets, "validation": validation})
    }

    fn listeners(&mut self) -> Value {
        let count = self.rng.random_range(1..=LISTENERS.len());
        LISTENERS[..count].iter().map(|name| self.listener(name)).collect()
    }

    fn listener(&mut self, name: &str) -> Value {
        let (protocol, port) =
            if self.chance(0.9) { self.pick(&USUAL_PORTS) } else { self.pick(&CLASHING_PORTS) };
        let tls = match protocol {
            "TLS" if self.chance(0.5) => json!({"mode": "Passthrough"}),
            "TLS" | "HTTPS" => {
                json!({"mode": "Terminate", "certificateRefs": self.list(1..=2, Self::reference)})
            }
            _ => Value::Null,
        };
        let has_hostnames = !matches!(protocol, "TCP" | "UDP");
        let kinds = ["HTTPRoute", "GRPCRoute", "TLSRoute", "Odd"];
        json!({
            "name": name,
            "port": port,
            "protocol": protocol,
            "hostname": self.maybe(if has_hostnames { 0.6 } else { 0.0 }, |it| it.pick(&HOSTNAMES)),
            "tls": tls,
            "allowedRoutes": {
                "kinds": self.maybe(0.1, |it| json!([{"kind": it.pick(&kinds)}])),
                "namespaces": self.allowed_namespaces(),
            },
        })
    }

    fn allowed_namespaces(&mut self) -> Value {
        json!({"from": self.pick(&["All", "All", "Same", "Selector"]), "selector": {"matchLabels": {"team": "red"}}})
    }

    fn client_tls(&mut self) -> Value {
        let validation = self.maybe(0.8, |it| {
            json!({
                "mode": it.pick(&["AllowValidOnly", "AllowInsecureFallback"]),
                "caCertificateRefs": it.list(1..=2, Self::authority),
            })
        });
        json!({"validation": validation})
    }

    fn authority(&mut self) -> Value {
        let kind = if self.chance(0.9) { "ConfigMap" } else { "Secret" };
        json!({"group": "", "kind": kind, "name": self.pick(&NAMES)})
    }
}

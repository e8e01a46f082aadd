//! The security and traffic policies, and the kinds that go with them.

use serde_json::{Value, json};

use super::{GATEWAYS, Generator, HOSTNAMES, LISTENERS, NAMES};
use crate::documents::target;

impl Generator {
    pub(super) fn security_policy(&mut self) -> Value {
        let secret = json!({"name": self.pick(&NAMES)});
        let keys = self.pick(&[
            json!({"name": "a", "remoteJWKS": {"uri": "http://127.0.0.1:8000/keys"}}),
            json!({"name": "b", "localJWKS": {"inline": r#"{"keys": [{"kty": "oct", "k": "c2VjcmV0"}]}"#}}),
        ]);
        let rule = json!({"action": self.pick(&["Allow", "Deny"]), "principal": {"clientCIDRs": ["10.0.0.0/8", "::1"]}});
        json!({
            "targetRefs": self.list(1..=2, Self::policy_target),
            "overridable": self.chance(0.3),
            "cors": self.maybe(0.3, |_| json!({"allowOrigins": ["https://*.example.com"]})),
            "apiKeyAuth": self.maybe(0.3, |_| json!({"credentialRefs": [secret], "extractFrom": [{"headers": ["x-key"]}]})),
            "jwt": self.maybe(0.5, |_| json!({"providers": [keys]})),
            "extAuth": self.maybe(0.2, |it| json!({"grpc": {"backendRefs": [{"name": it.pick(&NAMES), "port": 80}]}})),
            "authorization": self.maybe(0.4, |_| json!({"rules": [rule]})),
        })
    }

    pub(super) fn backend_traffic_policy(&mut self) -> Value {
        let selector =
            json!({"headers": [{"name": "x-user", "type": "Distinct"}], "path": {"value": "/100%"}});
        let rules = json!({"rules": [{"clientSelectors": [selector], "limit": {"requests": self.pick(&[0, 5]), "unit": "Hour"}}]});
        let page =
            json!({"match": {"statusCodes": [{"value": 503}]}, "response": {"body": {"inline": "100%\n"}}});
        json!({
            "targetRefs": self.list(1..=2, Self::policy_target),
            "mergeType": self.maybe(0.2, |_| "Replace"),
            "rateLimit": self.maybe(0.5, |it| json!({it.pick(&["local", "global"]): rules})),
            "retry": self.maybe(0.3, |it| json!({"numRetries": it.pick(&[0, 3])})),
            "loadBalancer": self.maybe(0.3, |it| json!({"type": it.pick(&["LeastRequest", "Random", "Odd"])})),
            "healthCheck": self.maybe(0.3, |_| json!({"passive": {}})),
            "responseOverride": self.maybe(0.3, |_| json!([page])),
            "maxRequestBodySize": self.maybe(0.3, |it| it.pick(&["0", "1Mi", "much"])),
        })
    }

    pub(super) fn client_traffic_policy(&mut self) -> Value {
        let mut target = target("Gateway", self.pick(&GATEWAYS));
        target["sectionName"] = self.maybe(0.5, |it| it.pick(&LISTENERS));
        json!({
            "targetRefs": [target],
            "clientIPDetection": self.maybe(0.4, |it| json!({"xForwardedFor": {"trustedCIDRs": [it.pick(&["10.0.0.0/8", "::/0", "odd"])]}})),
            "proxyProtocol": self.maybe(0.3, |_| json!({})),
            "tls": self.maybe(0.3, |it| json!({"minVersion": it.pick(&["1.1", "1.3"])})),
            "http3": self.maybe(0.4, |_| json!({})),
            "connection": self.maybe(0.3, |_| json!({"connectionLimit": {"value": 10}})),
        })
    }

    pub(super) fn hostname_owners(&mut self) -> Value {
        self.list(0..=2, |it| json!({"hostnames": [it.pick(&HOSTNAMES)], "namespaces": [it.namespace()]}))
    }
}

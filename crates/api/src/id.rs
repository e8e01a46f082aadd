//! How objects are named.

use std::fmt;

use serde::{Serialize, Serializer};

use crate::{ENVOY_GATEWAY_GROUP, GATEWAY_API_GROUP, GROUP, Str};

macro_rules! kinds {
    ($($variant:ident: $group:expr, $version:literal, $name:literal, $plural:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Kind { $($variant),* }

        impl Kind {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn group(self) -> &'static str {
                match self { $(Self::$variant => $group),* }
            }

            /// The version that Portico prefers.
            pub fn version(self) -> &'static str {
                match self { $(Self::$variant => $version),* }
            }

            pub fn as_str(self) -> &'static str {
                match self { $(Self::$variant => $name),* }
            }

            pub fn plural(self) -> &'static str {
                match self { $(Self::$variant => $plural),* }
            }
        }
    };
}

kinds! {
    GatewayClass: GATEWAY_API_GROUP, "v1", "GatewayClass", "gatewayclasses";
    Gateway: GATEWAY_API_GROUP, "v1", "Gateway", "gateways";
    ListenerSet: GATEWAY_API_GROUP, "v1", "ListenerSet", "listenersets";
    HttpRoute: GATEWAY_API_GROUP, "v1", "HTTPRoute", "httproutes";
    GrpcRoute: GATEWAY_API_GROUP, "v1", "GRPCRoute", "grpcroutes";
    TlsRoute: GATEWAY_API_GROUP, "v1", "TLSRoute", "tlsroutes";
    TcpRoute: GATEWAY_API_GROUP, "v1", "TCPRoute", "tcproutes";
    UdpRoute: GATEWAY_API_GROUP, "v1", "UDPRoute", "udproutes";
    BackendTlsPolicy: GATEWAY_API_GROUP, "v1", "BackendTLSPolicy", "backendtlspolicies";
    ReferenceGrant: GATEWAY_API_GROUP, "v1", "ReferenceGrant", "referencegrants";
    IngressClass: "networking.k8s.io", "v1", "IngressClass", "ingressclasses";
    Ingress: "networking.k8s.io", "v1", "Ingress", "ingresses";
    Namespace: "", "v1", "Namespace", "namespaces";
    Service: "", "v1", "Service", "services";
    EndpointSlice: "discovery.k8s.io", "v1", "EndpointSlice", "endpointslices";
    Secret: "", "v1", "Secret", "secrets";
    ConfigMap: "", "v1", "ConfigMap", "configmaps";
    EnvoyProxy: GROUP, "v1alpha1", "EnvoyProxy", "envoyproxies";
    IngressClassParameters: GROUP, "v1alpha1", "IngressClassParameters", "ingressclassparameters";
    HttpRouteFilter: GROUP, "v1alpha1", "HTTPRouteFilter", "httproutefilters";
    Backend: GROUP, "v1alpha1", "Backend", "backends";
    // On one target, guards run in this order.
    SecurityPolicy: GROUP, "v1alpha1", "SecurityPolicy", "securitypolicies";
    EnvoyExtensionPolicy: GROUP, "v1alpha1", "EnvoyExtensionPolicy", "envoyextensionpolicies";
    BackendTrafficPolicy: GROUP, "v1alpha1", "BackendTrafficPolicy", "backendtrafficpolicies";
    ClientTrafficPolicy: GROUP, "v1alpha1", "ClientTrafficPolicy", "clienttrafficpolicies";
}

impl Kind {
    pub fn find(group: &str, kind: &str) -> Option<Self> {
        let group = if group == ENVOY_GATEWAY_GROUP { GROUP } else { group };
        Self::named(kind).filter(|found| found.group() == group)
    }

    pub fn named(kind: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|candidate| candidate.as_str() == kind)
    }

    pub fn api_version(self) -> String {
        match self.group() {
            "" => self.version().to_owned(),
            group => format!("{group}/{}", self.version()),
        }
    }

    pub fn is_namespaced(self) -> bool {
        !matches!(self, Self::GatewayClass | Self::IngressClass | Self::Namespace)
    }

    pub fn is_of_ingress(self) -> bool {
        matches!(self, Self::Ingress | Self::IngressClass | Self::IngressClassParameters)
    }

    pub fn is_route(self) -> bool {
        self.is_http_route() || matches!(self, Self::TlsRoute | Self::TcpRoute | Self::UdpRoute)
    }

    /// Whether a policy of this kind can be attached to a `target`.
    pub fn can_target(self, target: Self) -> bool {
        matches!(target, Self::Gateway | Self::ListenerSet)
            || match self {
                Self::EnvoyExtensionPolicy => target.is_http_route(),
                // It cannot guard a stream, and so closes it.
                Self::SecurityPolicy => target.is_route(),
                Self::BackendTrafficPolicy => target.is_route() && target != Self::UdpRoute,
                _ => false,
            }
    }

    pub fn is_http_route(self) -> bool {
        matches!(self, Self::HttpRoute | Self::GrpcRoute)
    }

    /// Whether losing an object of this kind would leave a route unprotected.
    pub fn is_guard(self) -> bool {
        // A ClientTrafficPolicy says whose address a rule on addresses sees.
        matches!(self, Self::EnvoyExtensionPolicy | Self::SecurityPolicy | Self::ClientTrafficPolicy)
    }

    /// Whether it is one of Portico's own policies.
    pub fn is_policy(self) -> bool {
        self.is_guard() || self == Self::BackendTrafficPolicy
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl Serialize for Kind {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

/// Names an object among those of its kind. The namespace is empty for kinds that have none.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Name {
    pub namespace: Str,
    pub name: Str,
}

impl Name {
    pub fn new(namespace: impl Into<Str>, name: impl Into<Str>) -> Self {
        Self { namespace: namespace.into(), name: name.into() }
    }

    pub fn of_kind(&self, kind: Kind) -> ObjectId {
        ObjectId { kind, name: self.clone() }
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.namespace.as_str() {
            "" => f.write_str(&self.name),
            namespace => write!(f, "{namespace}/{}", self.name),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct ObjectId {
    pub kind: Kind,
    #[serde(flatten)]
    pub name: Name,
}

impl ObjectId {
    pub fn new(kind: Kind, namespace: impl Into<Str>, name: impl Into<Str>) -> Self {
        Self { kind, name: Name::new(namespace, name) }
    }

    pub fn namespace(&self) -> &Str {
        &self.name.namespace
    }
}

impl fmt::Display for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.kind, self.name)
    }
}

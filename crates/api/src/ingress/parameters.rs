//! `IngressClassParameters`: the platform team's settings for a class of Ingresses.

use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Kind, Name, ObjectId, Str};

/// Settings for the IngressClass that names it in `spec.parameters`. A class that names none takes the one with its own
/// name in the controller's namespace. It may name objects in any namespace, so only the platform team should write it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema, CustomResource)]
#[kube(group = "gateway.portico.dev", version = "v1alpha1", kind = "IngressClassParameters", namespaced)]
#[kube(plural = "ingressclassparameters", category = "portico", doc = "Settings for a class of Ingresses.")]
#[kube(printcolumn(name = "Profile", type_ = "string", json_path = ".spec.profile"))]
#[kube(printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"))]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "!has(self.gatewayRef) || !(has(self.envoyProxy) || has(self.tcpServices) || has(self.udpServices))",
    "message": "a shared Gateway has its own settings and listeners; remove `envoyProxy`, `tcpServices` and `udpServices`",
    "fieldPath": ".gatewayRef",
}]))]
#[serde(default, rename_all = "camelCase")]
pub struct IngressClassParametersSpec {
    /// Whose habits and annotations hold. The default is `IngressNginx` for a class of `k8s.io/ingress-nginx` and in
    /// files, and otherwise `Standard`.
    pub profile: Option<Profile>,
    /// The ConfigMap of ingress-nginx's controller. For a class of `k8s.io/ingress-nginx` and in files, the default is
    /// `ingress-nginx/ingress-nginx-controller`, if that exists.
    pub config_map: Option<NamedObject>,
    /// The Secret for hosts that have no certificate of their own. The default is a self-signed one.
    pub default_certificate: Option<NamedObject>,
    /// The Service for requests that meet no path, and for error pages. Its first port is used.
    pub default_backend: Option<NamedObject>,
    /// A ConfigMap of TCP ports, with entries such as `"5432": db/postgres:5432`.
    pub tcp_services: Option<NamedObject>,
    /// The same for UDP.
    pub udp_services: Option<NamedObject>,
    /// A Gateway whose proxies serve the class. Without it, the class has proxies of its own.
    pub gateway_ref: Option<SharedGateway>,
    /// The name of an EnvoyProxy in this namespace, for the class's own proxies.
    pub envoy_proxy: Option<Str>,
    /// Whether the proxies' address is written to the Ingresses' status, which DNS may follow. The default is `true`,
    /// but `false` for a class of `k8s.io/ingress-nginx`.
    pub publish_address: Option<bool>,
    /// Lets Ingresses use `ssl-passthrough`. The default is `false` in a cluster.
    pub ssl_passthrough: Option<bool>,
    /// Lets Ingresses send traffic to ExternalName Services. The default is `true`.
    pub external_names: Option<bool>,
    /// Annotations, by their whole names, that close no path although Portico cannot do what they ask.
    #[schemars(length(max = 256))]
    pub tolerate: Vec<Str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub enum Profile {
    Standard,
    IngressNginx,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct NamedObject {
    /// The object's name.
    #[schemars(length(min = 1, max = 253))]
    pub name: Str,
    /// The default is that of the parameters.
    pub namespace: Option<Str>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SharedGateway {
    #[serde(flatten)]
    pub gateway: NamedObject,
    /// The port of the listeners that serve the Ingresses over HTTP. The default is 80.
    #[schemars(range(min = 1))]
    pub http_port: Option<u16>,
    /// The same for HTTPS. The default is 443.
    #[schemars(range(min = 1))]
    pub https_port: Option<u16>,
}

impl NamedObject {
    pub fn resolve(&self, namespace: &Str) -> Name {
        Name::new(self.namespace.as_ref().unwrap_or(namespace).clone(), self.name.clone())
    }
}

impl IngressClassParametersSpec {
    /// Its Secret and ConfigMaps.
    pub(crate) fn references(&self, namespace: &Str) -> impl Iterator<Item = ObjectId> {
        let named = [
            (&self.default_certificate, Kind::Secret),
            (&self.config_map, Kind::ConfigMap),
            (&self.tcp_services, Kind::ConfigMap),
            (&self.udp_services, Kind::ConfigMap),
        ];
        named.into_iter().filter_map(|(object, kind)| Some(object.as_ref()?.resolve(namespace).of_kind(kind)))
    }
}

//! `SecurityPolicy`: who may send a request.

mod authorization;
mod credentials;
mod ext_auth;
mod forward_auth;
mod jwt;
mod oidc;

use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::authorization::*;
pub use self::credentials::*;
pub use self::ext_auth::*;
pub use self::forward_auth::*;
pub use self::jwt::*;
pub use self::oidc::*;
use super::{MergeType, PolicyStatus, PolicyTargets};
use crate::gateway::ObjectReference;
use crate::{Span, Str};

/// Authenticates and authorizes requests. One must pass every feature that is set, in the order of the fields here.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema, CustomResource)]
#[kube(group = "gateway.portico.dev", version = "v1alpha1", kind = "SecurityPolicy", namespaced)]
#[kube(shortname = "sp", category = "portico", status = "PolicyStatus")]
#[kube(
    label("gateway.networking.k8s.io/policy", "Inherited"),
    doc = "Authentication, authorization and CORS."
)]
#[kube(printcolumn(
    name = "Accepted",
    type_ = "string",
    json_path = r#".status.ancestors[0].conditions[?(@.type=="Accepted")].status"#
))]
#[kube(printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"))]
#[schemars(extend("x-kubernetes-validations" = PolicyTargets::validation_rules()))]
#[serde(rename_all = "camelCase")]
pub struct SecurityPolicySpec {
    #[serde(flatten)]
    pub targets: PolicyTargets,
    /// Lets a policy on a more specific target replace this one. Otherwise both hold, this one first.
    #[serde(default)]
    pub overridable: bool,
    /// With `StrategicMerge` or `JSONMerge`, this policy adds to a wider one even if that is `overridable`.
    pub merge_type: Option<MergeType>,
    /// Answers browsers' preflights, which pass no guard. The most specific policy's holds, and a CORS filter over all.
    pub cors: Option<CorsSettings>,
    /// Demands a key from a Secret.
    pub api_key_auth: Option<ApiKeyAuth>,
    /// Demands a user's name and password.
    pub basic_auth: Option<BasicAuth>,
    /// Sends browsers to an OpenID Connect provider to log in.
    pub oidc: Option<Oidc>,
    /// Demands a JSON Web Token.
    pub jwt: Option<Jwt>,
    /// Asks a server of your own.
    pub ext_auth: Option<ExtAuth>,
    /// Asks a URL, as oauth2-proxy and Authelia expect.
    pub forward_auth: Option<ForwardAuth>,
    /// Allows or denies by client address, header, method and claim.
    pub authorization: Option<Authorization>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct CorsSettings {
    /// Each is `*`, or a scheme, a host that may start with `*.`, and perhaps a port.
    pub allow_origins: Vec<Str>,
    /// `*` allows any.
    pub allow_methods: Vec<Str>,
    /// `*` allows any.
    pub allow_headers: Vec<Str>,
    /// The response's headers that scripts may read.
    pub expose_headers: Vec<Str>,
    /// Lets browsers send cookies and other credentials.
    pub allow_credentials: bool,
    /// How long a browser may keep a preflight's answer. The default is `5s`.
    pub max_age: Option<Span>,
}

impl SecurityPolicySpec {
    pub(crate) fn servers(&self) -> impl Iterator<Item = &super::Server> {
        let providers = self.jwt.iter().flat_map(|jwt| &jwt.providers);
        (providers.filter_map(|provider| Some(&provider.remote_jwks.as_ref()?.server)))
            .chain(self.oidc.iter().map(|oidc| &oidc.provider.server))
            .chain(self.forward_auth.iter().map(|auth| &auth.server))
            .chain(
                self.ext_auth.iter().flat_map(|it| it.grpc.iter().chain(it.http.iter().map(|it| &it.server))),
            )
    }

    /// The Secrets and ConfigMaps that it reads.
    pub(crate) fn references(&self) -> impl Iterator<Item = ObjectReference> {
        let secrets = (self.api_key_auth.iter().flat_map(|keys| &keys.credential_refs))
            .chain(self.basic_auth.iter().map(|basic| &basic.users))
            .chain(self.oidc.iter().flat_map(|oidc| oidc.client_id_ref.iter().chain([&oidc.client_secret])));
        let providers = self.jwt.iter().flat_map(|jwt| &jwt.providers);
        let key_sets = providers.filter_map(|provider| provider.local_jwks.as_ref()?.value_ref.as_ref());
        secrets.map(ObjectReference::from).chain(key_sets.map(ObjectReference::from))
    }
}

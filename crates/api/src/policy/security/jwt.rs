//! JSON Web Tokens.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::policy::{Server, TextSource};
use crate::{Span, Str};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Jwt {
    /// A token of any one of these will do.
    #[schemars(length(min = 1, max = 16), extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["name"]))]
    pub providers: Vec<JwtProvider>,
    /// Lets a request with no token pass. One with a bad token is still refused.
    #[serde(default)]
    pub optional: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct JwtProvider {
    /// What authorization rules call it.
    #[schemars(length(min = 1, max = 253))]
    pub name: Str,
    /// What the claim `iss` must be. Without it, any issuer will do.
    pub issuer: Option<Str>,
    /// The claim `aud` must have one of these. Without them, any audience will do.
    #[serde(default)]
    pub audiences: Vec<Str>,
    /// Where the proxies fetch the keys. Give this or `localJWKS`.
    #[serde(rename = "remoteJWKS")]
    pub remote_jwks: Option<RemoteJwks>,
    /// The keys, as a JSON Web Key Set. In a ConfigMap they are under `jwks`, or its only key.
    #[serde(rename = "localJWKS")]
    pub local_jwks: Option<TextSource>,
    /// Claims to pass on. What a client sends in these headers is removed.
    #[serde(default)]
    pub claim_to_headers: Vec<ClaimToHeader>,
    /// Where the token is. The default is `Authorization: Bearer`, and the parameter `access_token`.
    pub extract_from: Option<TokenSource>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RemoteJwks {
    /// An `https` or `http` URL.
    pub uri: Str,
    #[serde(flatten)]
    pub server: Server,
    /// How long a proxy keeps the keys. The default is `5m`.
    pub cache_duration: Option<Span>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ClaimToHeader {
    /// A string, number or boolean. Dots lead into objects.
    #[schemars(length(min = 1))]
    pub claim: Str,
    /// The header's name.
    pub header: Str,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct TokenSource {
    /// Headers that hold the token.
    pub headers: Vec<TokenHeader>,
    /// Names of cookies.
    pub cookies: Vec<Str>,
    /// Names of query parameters.
    pub params: Vec<Str>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TokenHeader {
    /// The header's name.
    pub name: Str,
    /// What comes before the token, such as `Bearer ` with its space.
    pub value_prefix: Option<Str>,
}

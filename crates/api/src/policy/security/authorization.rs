//! Rules that allow or deny.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Str;
use crate::policy::HttpMethod;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Authorization {
    /// The first that matches decides.
    #[schemars(length(max = 128))]
    pub rules: Vec<AuthorizationRule>,
    /// For a request that matches no rule. A denied request gets 403.
    pub default_action: Decision,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Decision {
    Allow,
    #[default]
    Deny,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AuthorizationRule {
    /// For people to read.
    pub name: Option<Str>,
    /// What a request that matches gets.
    pub action: Decision,
    /// What is asked for.
    pub operation: Option<Operation>,
    /// Who asks. Every field that is set must match.
    pub principal: Option<Principal>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Operation {
    /// Any one of these.
    pub methods: Vec<HttpMethod>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Principal {
    /// Any one of these must hold the client's address, as the ClientTrafficPolicy finds it.
    #[serde(rename = "clientCIDRs")]
    pub client_cidrs: Vec<Str>,
    /// Each of these must match.
    pub headers: Vec<HeaderValues>,
    /// What the token must say.
    pub jwt: Option<JwtPrincipal>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HeaderValues {
    /// The header's name.
    pub name: Str,
    /// Any one of these.
    #[schemars(length(min = 1, max = 256))]
    pub values: Vec<Str>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct JwtPrincipal {
    /// A provider of this policy's `jwt`.
    pub provider: Str,
    /// Each of these must match.
    #[serde(default)]
    pub claims: Vec<Claim>,
    /// The claim `scope` must have each of these.
    #[serde(default)]
    pub scopes: Vec<Str>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Claim {
    /// Dots lead into objects.
    #[schemars(length(min = 1, max = 253))]
    pub name: Str,
    /// Whether the claim is one string or a list.
    #[serde(default)]
    pub value_type: ClaimType,
    /// The claim must be, or have, one of these.
    #[schemars(length(min = 1, max = 128))]
    pub values: Vec<Str>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum ClaimType {
    #[default]
    String,
    StringArray,
}

//! Rate limits.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Str;
use crate::policy::HttpMethod;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct RateLimit {
    /// Has no effect: `local` and `global` each hold where they are set.
    #[schemars(extend("enum" = ["Global", "Local"]))]
    pub r#type: Option<Str>,
    /// Counted by each proxy, for each of its listeners.
    pub local: Option<LocalRateLimit>,
    /// Counted across all proxies, by Portico's rate-limit service.
    pub global: Option<GlobalRateLimit>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct LocalRateLimit {
    /// A request counts towards each that it matches.
    #[schemars(length(max = 16))]
    pub rules: Vec<RateLimitRule>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct GlobalRateLimit {
    /// A request counts towards each that it matches.
    #[schemars(length(max = 128))]
    pub rules: Vec<RateLimitRule>,
    /// Answers 503 while the service or its Redis is down. Otherwise requests then pass uncounted.
    pub fail_closed: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RateLimitRule {
    /// All of these must match. With none, every request does.
    #[serde(default)]
    #[schemars(length(max = 8))]
    pub client_selectors: Vec<ClientSelector>,
    /// How many requests may pass.
    pub limit: Rate,
    /// How many may pass at once, for a local limit. They then come back at an even pace. The default is `limit.requests`.
    #[schemars(range(min = 1))]
    pub burst: Option<u32>,
    /// Counts all the policy's routes together. Otherwise each has its own count.
    #[serde(default)]
    pub shared: bool,
    /// Counts, but refuses nothing.
    #[serde(default)]
    pub shadow_mode: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Rate {
    /// In each `unit`.
    pub requests: u32,
    /// A month has 30 days, and a year 365.
    pub unit: RateUnit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum RateUnit {
    Second,
    Minute,
    Hour,
    Day,
    Week,
    Month,
    Year,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ClientSelector {
    /// Each of these must match.
    #[schemars(length(max = 16))]
    pub headers: Vec<ValueSelector>,
    /// Each of these must match.
    #[schemars(length(max = 16))]
    pub query_params: Vec<ValueSelector>,
    /// Any one of these, and none of those that are inverted.
    pub methods: Vec<MethodSelector>,
    /// The path, without its query.
    pub path: Option<PathSelector>,
    /// The client's address, as the ClientTrafficPolicy finds it.
    #[serde(rename = "sourceCIDR")]
    pub source_cidr: Option<SourceSelector>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ValueSelector {
    /// Its name.
    #[schemars(length(min = 1, max = 256))]
    pub name: Str,
    /// `Distinct` matches any value, and counts each apart.
    #[serde(default)]
    pub r#type: ValueSelection,
    /// Text, or RE2 for the whole value. `Distinct` takes none.
    pub value: Option<Str>,
    /// Matches every other request.
    #[serde(default)]
    pub invert: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum ValueSelection {
    #[default]
    Exact,
    RegularExpression,
    Distinct,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MethodSelector {
    /// The method.
    pub value: HttpMethod,
    /// Matches every other.
    #[serde(default)]
    pub invert: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PathSelector {
    /// How `value` is compared.
    #[serde(default)]
    pub r#type: PathSelection,
    /// A path, or RE2 for the whole of one.
    pub value: Str,
    /// Matches every other.
    #[serde(default)]
    pub invert: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum PathSelection {
    Exact,
    #[default]
    PathPrefix,
    RegularExpression,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SourceSelector {
    /// `Distinct` counts each IPv4 address, and each IPv6 /64, apart.
    #[serde(default)]
    pub r#type: SourceSelection,
    /// A network, such as `0.0.0.0/0`.
    pub value: Str,
    /// Matches every other address.
    #[serde(default)]
    pub invert: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum SourceSelection {
    #[default]
    Exact,
    Distinct,
}

//! Choosing an endpoint.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Span, Str};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LoadBalancer {
    /// `RoundRobin`, `LeastRequest`, `Random` or `ConsistentHash`.
    pub r#type: Str,
    /// For type `ConsistentHash`.
    pub consistent_hash: Option<ConsistentHash>,
    /// Gives a new endpoint a growing share. For types `RoundRobin` and `LeastRequest`.
    pub slow_start: Option<SlowStart>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ConsistentHash {
    /// What is hashed. A request that lacks it goes anywhere.
    pub r#type: HashSource,
    /// For type `Header`.
    pub header: Option<Named>,
    /// For type `Headers`.
    #[serde(default)]
    pub headers: Vec<Named>,
    /// For type `Cookie`.
    pub cookie: Option<HashCookie>,
    /// For type `QueryParams`.
    #[serde(default)]
    pub query_params: Vec<Named>,
    /// The size of the Maglev table: a prime. The default is 65537, which is also the most.
    #[schemars(range(min = 2))]
    pub table_size: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum HashSource {
    SourceIP,
    Header,
    Headers,
    Cookie,
    QueryParams,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Named {
    /// Its name.
    #[schemars(length(min = 1, max = 256))]
    pub name: Str,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HashCookie {
    /// The cookie's name.
    pub name: Str,
    /// With this, the proxy sets the cookie where a request lacks it. `0s` lasts until the browser closes.
    pub ttl: Option<Span>,
    /// Of the cookie that it sets, such as `SameSite: Lax`.
    #[serde(default)]
    pub attributes: BTreeMap<Str, Str>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SlowStart {
    /// How long until it has its full share.
    pub window: Span,
}

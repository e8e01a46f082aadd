//! `HTTPRouteFilter`: what a rule can do through an `ExtensionRef`.

use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Str;
use crate::policy::CustomResponse;

/// A filter that rules of the same namespace name in an `ExtensionRef`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema, CustomResource)]
#[kube(group = "gateway.portico.dev", version = "v1alpha1", kind = "HTTPRouteFilter", namespaced)]
#[kube(
    root = "HttpRouteFilter",
    shortname = "hrf",
    category = "portico",
    doc = "Rewrites and direct responses."
)]
#[serde(rename_all = "camelCase")]
pub struct HttpRouteFilterSpec {
    /// Changes the request for the backend.
    pub url_rewrite: Option<UrlRewrite>,
    /// Answers in the backend's place, once the guards have passed the request.
    pub direct_response: Option<CustomResponse>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct UrlRewrite {
    /// A new path.
    pub path: Option<PathRewrite>,
    /// A new `Host`.
    pub hostname: Option<HostRewrite>,
    /// Whether the old `Host` is then added to `X-Forwarded-Host`. The default is true.
    pub append_x_forwarded_host: Option<bool>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PathRewrite {
    /// Always `ReplaceRegexMatch`.
    #[schemars(extend("enum" = ["ReplaceRegexMatch"]))]
    pub r#type: Str,
    /// Replaces each match within the path. The query stays.
    pub replace_regex_match: Substitution,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Substitution {
    /// RE2.
    pub pattern: Str,
    /// `\1` to `\9` stand for its groups.
    pub substitution: Str,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HostRewrite {
    /// `Header` takes it from a header, and `Backend` from the name of an external endpoint.
    pub r#type: Str,
    /// For type `Header`.
    pub header: Option<Str>,
}

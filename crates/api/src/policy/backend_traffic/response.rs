//! What is done to responses.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::gateway::{HeaderModifier, ObjectReference};
use crate::policy::TextSource;
use crate::{Amount, Embedded, Str};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Compression {
    /// The encoding.
    pub r#type: Encoding,
    /// A shorter body is left as it is. The default is 30 bytes.
    pub min_content_length: Option<Amount>,
    /// Has no settings.
    pub gzip: Option<Embedded>,
    /// Has no settings.
    pub brotli: Option<Embedded>,
    /// Has no settings.
    pub zstd: Option<Embedded>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Encoding {
    Gzip,
    Brotli,
    Zstd,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ResponseOverride {
    /// The responses to replace.
    pub r#match: ResponseMatch,
    /// Whose responses: the proxy's own, the backend's, or both.
    #[serde(default)]
    pub source: ResponseSource,
    /// What the client gets.
    pub response: Option<CustomResponse>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ResponseMatch {
    /// Any one of these.
    #[schemars(length(max = 50))]
    pub status_codes: Vec<StatusMatch>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct StatusMatch {
    /// Has no effect: whichever of `value` and `range` is set holds.
    #[schemars(extend("enum" = ["Value", "Range"]))]
    pub r#type: Option<Str>,
    /// One status.
    #[schemars(range(min = 100, max = 599))]
    pub value: Option<u16>,
    /// Several.
    pub range: Option<StatusRange>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StatusRange {
    /// The first.
    #[schemars(range(min = 100, max = 599))]
    pub start: u16,
    /// The last.
    #[schemars(range(min = 100, max = 599))]
    pub end: u16,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum ResponseSource {
    #[default]
    All,
    Local,
    Backend,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct CustomResponse {
    /// An error page keeps the status that it replaces, and a direct response has 200.
    #[schemars(range(min = 200, max = 599))]
    pub status_code: Option<u16>,
    /// The default is `text/plain`.
    pub content_type: Option<Str>,
    /// At most 64 KiB. In a ConfigMap it is under `response.body`, or its only key.
    pub body: Option<TextSource>,
    /// Further headers.
    pub header: Option<HeaderModifier>,
}

impl CustomResponse {
    pub(crate) fn reference(&self) -> Option<ObjectReference> {
        self.body.as_ref()?.value_ref.as_ref().map(ObjectReference::from)
    }
}

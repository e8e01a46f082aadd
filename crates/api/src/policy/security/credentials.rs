//! API keys and passwords.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Str;
use crate::policy::SecretReference;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ApiKeyAuth {
    /// Secrets in which each key is a client's name, and its value that client's API key.
    #[schemars(length(min = 1, max = 64))]
    pub credential_refs: Vec<SecretReference>,
    /// Where to look for the key, in order.
    #[schemars(length(min = 1, max = 16))]
    pub extract_from: Vec<KeySource>,
    /// A header that tells the backend the client's name.
    #[serde(rename = "forwardClientIDHeader")]
    pub forward_client_id_header: Option<Str>,
    /// Takes the key out of the request.
    #[serde(default)]
    pub sanitize: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct KeySource {
    /// Names of headers. A leading `Bearer ` is not part of the key.
    pub headers: Vec<Str>,
    /// Names of query parameters.
    pub params: Vec<Str>,
    /// Names of cookies.
    pub cookies: Vec<Str>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct BasicAuth {
    /// A Secret whose key `.htpasswd`, or else `auth`, holds what `htpasswd` writes, with bcrypt, apr1 or SHA hashes.
    pub users: SecretReference,
    /// A header that tells the backend the user's name.
    pub forward_username_header: Option<Str>,
    /// What a browser shows when it asks for the password. The default is the request's URL.
    #[schemars(length(max = 256))]
    pub realm: Option<Str>,
    /// Takes `Authorization` out of the request.
    #[serde(default)]
    pub sanitize: bool,
}

//! Authorization by a GET to one URL, as with nginx's `auth_request`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Str;
use crate::policy::{HttpMethod, Server};

/// Its URLs and values take nginx's variables, such as `$host` and `$escaped_request_uri`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ForwardAuth {
    /// Is asked with the request's headers and no body. 2xx admits, 401 and 403 go to the client, and the rest give 500.
    pub url: Str,
    /// Where to connect. The default is the URL's host, which must then hold no variable.
    #[serde(flatten)]
    pub server: Server,
    /// The default is `GET`.
    pub method: Option<HttpMethod>,
    /// More headers for the server.
    #[serde(default)]
    pub headers: std::collections::BTreeMap<Str, Str>,
    /// Headers of the server's answer to give the backend. What a client sends in them is removed.
    #[serde(default)]
    pub headers_to_backend: Vec<Str>,
    /// Where a client is sent in place of a 401, with the URL that it asked for.
    #[serde(rename = "signInURL")]
    pub sign_in_url: Option<Str>,
    /// The query parameter that carries that URL. The default is `rd`.
    pub return_parameter: Option<Str>,
    /// Passes the server's cookies on with the backend's errors too.
    #[serde(default)]
    pub always_set_cookie: bool,
}

//! Logging in through OpenID Connect.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::policy::{SecretReference, Server};
use crate::{Span, Str};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Oidc {
    /// Where users log in.
    pub provider: OidcProvider,
    /// The client's id. Give this or `clientIDRef`.
    #[serde(rename = "clientID")]
    pub client_id: Option<Str>,
    /// A Secret whose key `client-id` holds the client's id.
    #[serde(rename = "clientIDRef")]
    pub client_id_ref: Option<SecretReference>,
    /// A Secret whose key `client-secret` holds the client's secret. A new one ends every session.
    pub client_secret: SecretReference,
    /// Where the provider sends users back. Its path must meet a rule that this policy guards. The default is
    /// `/oauth2/callback` on the request's host.
    #[serde(rename = "redirectURL")]
    pub redirect_url: Option<Str>,
    /// The path that ends the session. It must meet a rule that this policy guards. The default is `/logout`.
    pub logout_path: Option<Str>,
    /// Asked for besides `openid`.
    #[serde(default)]
    pub scopes: Vec<Str>,
    /// Resource indicators, as in RFC 8707.
    #[serde(default)]
    pub resources: Vec<Str>,
    /// Gives the backend the access token, as `Authorization: Bearer`.
    #[serde(default)]
    pub forward_access_token: bool,
    /// Gives the backend the ID token.
    #[serde(rename = "forwardIDToken")]
    pub forward_id_token: Option<ForwardedToken>,
    /// Lets a request with a token in a header go to `jwt` without a login. The policy must have `jwt`.
    #[serde(default)]
    pub pass_through_auth_header: bool,
    /// Requests that get 401 in place of a redirect, such as those of scripts.
    pub deny_redirect: Option<DenyRedirect>,
    /// Whether an expired token is renewed with the refresh token. The default is true.
    pub refresh_token: Option<bool>,
    /// How long a token lasts if the provider does not say.
    #[serde(rename = "defaultTokenTTL")]
    pub default_token_ttl: Option<Span>,
    /// How long a refresh token lasts if it does not say. The default is a week.
    #[serde(rename = "defaultRefreshTokenTTL")]
    pub default_refresh_token_ttl: Option<Span>,
    /// How long a login may take. The default is `10m`.
    #[serde(rename = "csrfTokenTTL")]
    pub csrf_token_ttl: Option<Span>,
    /// Shares the session with the domain's subdomains.
    #[schemars(regex(pattern = r"^\.?[a-zA-Z0-9]([-.a-zA-Z0-9]*[a-zA-Z0-9])?$"))]
    pub cookie_domain: Option<Str>,
    /// By default, names are made from the policy's.
    pub cookie_names: Option<CookieNames>,
    /// Attributes of all the session's cookies.
    pub cookie_config: Option<CookieConfig>,
    /// Leaves the tokens in their cookies readable.
    #[serde(default)]
    pub disable_token_encryption: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OidcProvider {
    /// Its URL. Unless both endpoints are given, Portico finds them by OpenID Connect Discovery.
    pub issuer: Str,
    /// Where browsers are sent to log in.
    pub authorization_endpoint: Option<Str>,
    /// Where the proxies exchange a code for tokens.
    pub token_endpoint: Option<Str>,
    /// Where browsers are sent after logging out.
    pub end_session_endpoint: Option<Str>,
    #[serde(flatten)]
    pub server: Server,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ForwardedToken {
    /// The header's name.
    pub header: Str,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DenyRedirect {
    /// Any one of these will do.
    #[schemars(length(min = 1, max = 16))]
    pub headers: Vec<HeaderPattern>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HeaderPattern {
    /// The header's name.
    pub name: Str,
    /// How `value` is compared.
    #[serde(default)]
    pub r#type: Comparison,
    /// Text, or RE2 for the whole value.
    pub value: Str,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Comparison {
    #[default]
    Exact,
    Prefix,
    Suffix,
    RegularExpression,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct CookieNames {
    /// Of the access token's cookie.
    pub access_token: Option<Str>,
    /// Of the ID token's cookie.
    pub id_token: Option<Str>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct CookieConfig {
    /// Without it, browsers choose.
    pub same_site: Option<SameSite>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum SameSite {
    Lax,
    Strict,
    None,
}

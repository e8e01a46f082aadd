//! Logging in through OpenID Connect, by Envoy's OAuth2 filter.

use envoy_types::pb::envoy::config::core::v3::TypedExtensionConfig;
use envoy_types::pb::envoy::extensions::filters::http::oauth2::v3::o_auth2_config::AuthType;
use envoy_types::pb::envoy::extensions::filters::http::oauth2::v3::o_auth2_credentials::{
    CookieNames, TokenFormation,
};
use envoy_types::pb::envoy::extensions::filters::http::oauth2::v3::{
    CookieConfig, CookieConfigs, OAuth2, OAuth2Config, OAuth2Credentials, OAuth2TokenForwarding,
    cookie_config,
};
use envoy_types::pb::envoy::extensions::transport_sockets::tls::v3::{GenericSecret, Secret, secret};
use envoy_types::pb::envoy::r#type::matcher::v3::{PathMatcher, path_matcher};
use portico_model::{Callback, Confidential, Fingerprint, Login, SameSite, Str, TextMatch};

use super::http_uri;
use crate::matching::{header, text};
use crate::proto::{boolean, duration, extension, inline};
use crate::tls::discovered;

pub(crate) fn filter(login: &Login) -> TypedExtensionConfig {
    let [client_secret, cookie_secret] = login.secrets().map(|(name, _)| discovered(&name));
    let credentials = OAuth2Credentials {
        client_id: login.client_id.to_string(),
        token_secret: Some(client_secret),
        token_formation: Some(TokenFormation::HmacSecret(cookie_secret)),
        cookie_names: Some(cookie_names(login)),
        cookie_domain: login.cookies.domain.as_deref().unwrap_or_default().into(),
    };
    let writes_authorization =
        login.forwards_access_token || login.id_token_header.as_deref() == Some("authorization");
    let time_to_log_in = login.time_to_log_in.and_then(duration);
    let config = OAuth2Config {
        authorization_endpoint: login.authorization_url.to_string(),
        token_endpoint: http_uri(&login.token_endpoint),
        end_session_endpoint: login.logout_url.as_deref().unwrap_or_default().into(),
        credentials: Some(credentials),
        // The one method that every provider must support.
        auth_type: AuthType::BasicAuth.into(),
        redirect_uri: redirect_format(&login.callback),
        redirect_path_matcher: exactly(&login.callback.path),
        signout_path: exactly(&login.logout_path),
        auth_scopes: login.scopes.iter().map(ToString::to_string).collect(),
        resources: login.resources.iter().map(ToString::to_string).collect(),
        forward_bearer_token: login.forwards_access_token,
        forward_id_token: login
            .id_token_header
            .as_ref()
            .map(|name| OAuth2TokenForwarding { header: name.to_string() }),
        preserve_authorization_header: !writes_authorization,
        pass_through_matcher: login.passed_on.iter().map(header).collect(),
        deny_redirect_matcher: login.never_redirected.iter().map(header).collect(),
        use_refresh_token: boolean(login.refreshes),
        default_expires_in: login.token_lifetime.and_then(duration),
        default_refresh_token_expires_in: login.refresh_token_lifetime.and_then(duration),
        csrf_token_expires_in: time_to_log_in,
        code_verifier_token_expires_in: time_to_log_in,
        cookie_configs: login.cookies.same_site.map(cookie_configs),
        disable_token_encryption: !login.cookies.encrypts_tokens,
        ..Default::default()
    };
    extension(login.origin.path(), OAuth2 { config: Some(config) })
}

/// One of a login's.
pub fn generic_secret(name: &str, value: &Confidential) -> Secret {
    let generic = GenericSecret { secret: inline(value.reveal()), ..Default::default() };
    Secret { name: name.into(), r#type: Some(secret::Type::GenericSecret(generic)) }
}

fn redirect_format(Callback { scheme, authority, path }: &Callback) -> String {
    let literal = |text: &Str| text.replace('%', "%%");
    let scheme = scheme.as_ref().map_or_else(|| "%REQ(x-forwarded-proto)%".into(), literal);
    let authority = authority.as_ref().map_or_else(|| "%REQ(:authority)%".into(), literal);
    format!("{scheme}://{authority}{}", literal(path))
}

fn exactly(path: &Str) -> Option<PathMatcher> {
    Some(PathMatcher { rule: Some(path_matcher::Rule::Path(text(&TextMatch::Exact(path.clone())))) })
}

/// Each policy has its own, so that two on one host keep out of each other's way.
fn cookie_names(login: &Login) -> CookieNames {
    let suffix = Fingerprint::of(&login.origin.path()).short();
    let own = |name: &str| format!("{name}-{suffix}");
    let chosen = |name: &Option<Str>, usual| name.as_ref().map_or_else(|| own(usual), ToString::to_string);
    CookieNames {
        bearer_token: chosen(&login.cookies.access_token_name, "AccessToken"),
        id_token: chosen(&login.cookies.id_token_name, "IdToken"),
        refresh_token: own("RefreshToken"),
        oauth_hmac: own("OauthHMAC"),
        oauth_expires: own("OauthExpires"),
        oauth_nonce: own("OauthNonce"),
        code_verifier: own("CodeVerifier"),
    }
}

fn cookie_configs(same_site: SameSite) -> CookieConfigs {
    let same_site = match same_site {
        SameSite::Lax => cookie_config::SameSite::Lax,
        SameSite::Strict => cookie_config::SameSite::Strict,
        SameSite::None => cookie_config::SameSite::None,
    };
    let config = || Some(CookieConfig { same_site: same_site.into(), ..Default::default() });
    CookieConfigs {
        bearer_token_cookie_config: config(),
        oauth_hmac_cookie_config: config(),
        oauth_expires_cookie_config: config(),
        id_token_cookie_config: config(),
        refresh_token_cookie_config: config(),
        oauth_nonce_cookie_config: config(),
        code_verifier_cookie_config: config(),
    }
}

//! Passwords, and servers that are asked.

use portico_api::{Name, Str};
use portico_model::Upkeep;

use super::Home;
use crate::reader::Reader;
use crate::{Text, Url, value};

#[derive(Clone, Debug, PartialEq)]
pub struct BasicAuth {
    pub secret: Name,
    /// Whether each key of the Secret is a user. Otherwise `auth` holds what `htpasswd` writes.
    pub is_map: bool,
    pub realm: Str,
    /// The header in which a snippet gives the backend `$remote_user`.
    pub user_header: Option<Str>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ExternalAuth {
    pub url: Url,
    pub method: Str,
    pub sign_in: Option<Text>,
    pub return_parameter: Str,
    /// Each takes the place of one of [`Self::USUAL_HEADERS`], or adds to them.
    pub headers: Vec<(Str, Text)>,
    /// A ConfigMap with more.
    pub header_map: Option<Name>,
    pub copied_headers: Vec<Str>,
    pub always_sets_cookies: bool,
    pub upkeep: Upkeep,
}

impl BasicAuth {
    pub(super) fn read(reader: &mut Reader, home: Home) -> Option<Self> {
        let (has_type, has_secret) = (reader.has("auth-type"), reader.has("auth-secret"));
        let r#type = reader.guard("auth-type", |text| match text {
            "digest" => Err("must be `basic`, since Envoy has no digest authentication".into()),
            _ => value::one_of(text, &[("basic", ())]),
        });
        let secret = reader.guard("auth-secret", |text| home.object(text));
        let is_map = reader.guard("auth-secret-type", |text| {
            value::one_of(text, &[("auth-file", false), ("auth-map", true)])
        });
        let realm = reader.get("auth-realm", value::line).unwrap_or_default();
        match (has_type, has_secret) {
            (true, false) => reader.close(
                "auth-type",
                "invalid-value",
                "`auth-secret` is missing".into(),
                "name the Secret of the users",
            ),
            (false, true) => reader.warn(
                "auth-secret",
                "no-effect",
                "no password is asked for without `auth-type`",
                "set it to `basic`",
            ),
            _ => {}
        }
        r#type.and(Some(Self {
            secret: secret?,
            is_map: is_map.unwrap_or_default(),
            realm,
            user_header: None,
        }))
    }
}

impl ExternalAuth {
    /// What the server is told, beside the request's own headers.
    pub const USUAL_HEADERS: [(&str, &str); 5] = [
        ("x-original-url", "$scheme://$http_host$request_uri"),
        ("x-original-method", "$request_method"),
        ("x-auth-request-redirect", "$request_uri"),
        ("x-sent-from", "nginx-ingress-controller"),
        ("x-real-ip", "$remote_addr"),
    ];

    /// Its keys start with `prefix`.
    pub(crate) fn read(reader: &mut Reader, prefix: &str, home: Home) -> Option<Self> {
        let key = |name: &str| format!("{prefix}-{name}");
        let methods = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"].map(|it| (it, it));
        let method = reader.get(&key("method"), |text| value::one_of(text, &methods));
        let redirect = reader.get(&key("request-redirect"), Text::parse);
        // ingress-nginx sends these two only where a method is named.
        let with_method = [("x-original-uri", "$request_uri"), ("x-scheme", "$scheme")]
            .map(|(name, text)| (name, method.and_then(|_| Text::parse(text).ok())));
        let headers = with_method.into_iter().chain([("x-auth-request-redirect", redirect)]);
        let reuses = reader.get(&key("keepalive"), value::number) != Some(0);
        let most_requests = reader.get(&key("keepalive-requests"), value::within(1..=u32::MAX));
        let upkeep = Upkeep {
            max_requests_per_connection: if reuses { most_requests } else { Some(1) },
            connection_idle_timeout: reader.get(&key("keepalive-timeout"), value::positive_seconds),
            ..Upkeep::default()
        };
        let sign_in = reader.get(&key("signin"), Text::parse);
        let return_parameter =
            reader.get(&key("signin-redirect-param"), value::token).unwrap_or(Str::new_static("rd"));
        let header_map = reader.guard(&key("proxy-set-headers"), |text| home.object(text));
        let copied_headers = reader.guard(&key("response-headers"), value::list(value::writable_header));
        let always_sets_cookies = reader.get(&key("always-set-cookie"), value::flag).unwrap_or_default();
        Some(Self {
            url: reader.guard(&key("url"), Url::parse)?,
            method: method.unwrap_or("GET").into(),
            sign_in,
            return_parameter,
            headers: headers.filter_map(|(name, text)| Some((name.into(), text?))).collect(),
            header_map,
            copied_headers: copied_headers.unwrap_or_default(),
            always_sets_cookies,
            upkeep,
        })
    }

    /// With the URL that the client asked for, unless it names one itself.
    pub fn sign_in_url(sign_in: &Text, parameter: &str) -> Text {
        let query = sign_in.as_str().split_once('?').map(|(_, query)| query);
        let is_set = |pair: &str| {
            pair.split_once('=').is_some_and(|(name, value)| name == parameter && !value.is_empty())
        };
        if query.is_some_and(|query| query.split('&').any(is_set)) {
            return sign_in.clone();
        }
        let joint = if query.is_some() { '&' } else { '?' };
        let whole =
            format!("{}{joint}{parameter}=$scheme://$http_host$escaped_request_uri", sign_in.as_str());
        Text::parse(&whole).unwrap_or_else(|_| sign_in.clone())
    }
}

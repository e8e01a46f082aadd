//! Sessions that stay with one endpoint.
//!
//! Envoy's filter remembers an endpoint, but heeds it only once a backend is chosen. Where a rule has several, a
//! second cookie remembers the backend.

use envoy_types::pb::envoy::config::core::v3::TypedExtensionConfig;
use envoy_types::pb::envoy::config::route::v3::{CookieMatcher, Route};
use envoy_types::pb::envoy::extensions::filters::http::stateful_session::v3::StatefulSession;
use envoy_types::pb::envoy::extensions::http::stateful_session::cookie::v3::CookieBasedSessionState;
use envoy_types::pb::envoy::extensions::http::stateful_session::header::v3::HeaderBasedSessionState;
use envoy_types::pb::envoy::r#type::http::v3::{Cookie, CookieAttribute};
use portico_model::{Backend, Fingerprint, Scheme, Session, SessionCookie, TextMatch};

use crate::proto::{duration, extension};
use crate::{headers, matching};

pub(crate) fn filter(session: &Session, scheme: Scheme) -> TypedExtensionConfig {
    let state = match session {
        Session::Header(name) => extension(
            "envoy.http.stateful_session.header",
            HeaderBasedSessionState { name: name.to_string() },
        ),
        Session::Cookie(cookie) => {
            let attributes = attributes(cookie, scheme)
                .map(|(name, value)| CookieAttribute { name: name.into(), value: value.into() });
            let cookie = Cookie {
                name: cookie.name.to_string(),
                path: cookie.path.to_string(),
                ttl: cookie.lifetime.and_then(duration),
                attributes: attributes.collect(),
            };
            extension("envoy.http.stateful_session.cookie", CookieBasedSessionState { cookie: Some(cookie) })
        }
    };
    extension("session", StatefulSession { session_state: Some(state), ..Default::default() })
}

fn attributes(cookie: &SessionCookie, scheme: Scheme) -> impl Iterator<Item = (&str, &str)> {
    let own = cookie.attributes.iter().map(|(name, value)| (name.as_str(), value.as_str()));
    let lacks_secure = scheme == Scheme::Https && own.clone().all(|(name, _)| name != "Secure");
    own.chain(lacks_secure.then_some(("Secure", "")))
}

/// The cookie that keeps a session with one of several backends.
pub(crate) struct Pin<'a> {
    session: &'a SessionCookie,
    name: String,
    value: String,
}

impl<'a> Pin<'a> {
    /// `None` for a backend that serves nothing. Weights and positions may change without moving a session.
    pub(crate) fn to(backend: &Backend, session: &'a SessionCookie) -> Option<Self> {
        let cluster = backend.cluster.as_ref().filter(|_| backend.filters.redirect.is_none())?;
        let identity =
            (&cluster.namespace, &cluster.service, cluster.port, &backend.request_headers, &backend.filters);
        let value = Fingerprint::of(&identity).short().to_string();
        Some(Self { session, name: format!("{}-backend", session.name), value })
    }

    pub(crate) fn require(&self, mut route: Route) -> Route {
        let value = matching::text(&TextMatch::Exact(self.value.as_str().into()));
        let cookie =
            CookieMatcher { name: self.name.clone(), string_match: Some(value), invert_match: false };
        route.r#match.get_or_insert_default().cookies.push(cookie);
        route
    }

    pub(crate) fn hand_out(&self, route: &mut Route, scheme: Scheme) {
        let Self { session, name, value } = self;
        let max_age =
            session.lifetime.map(|time| format!("; Max-Age={}", time.as_secs())).unwrap_or_default();
        let more = String::from_iter(attributes(session, scheme).map(|attribute| match attribute {
            (name, "") => format!("; {name}"),
            (name, value) => format!("; {name}={value}"),
        }));
        let cookie = format!("{name}={value}{max_age}; Path={}{more}; HttpOnly", session.path);
        route.response_headers_to_add.push(headers::add("set-cookie", &cookie));
    }
}

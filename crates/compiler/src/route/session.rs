//! Session persistence, in the shape of Gateway API v1.6 and in that of v1.7.

use std::time::Duration;

use portico_api::Str;
use portico_api::gateway::{SessionCookie as CookieSpec, SessionPersistence};
use portico_model::{Fingerprint, Session, SessionCookie, is_token};
use smol_str::format_smolstr;

use super::rule::RuleScope;
use super::{headers, retry};
use crate::fault::{Fault, Place};

impl RuleScope<'_> {
    pub(super) fn session(
        &mut self,
        spec: &SessionPersistence,
        place: &Place,
        backends: usize,
    ) -> Result<Session, Fault> {
        let timeout = retry::timeout(&spec.absolute_timeout, place, "absoluteTimeout")?;
        match spec.r#type.as_deref().unwrap_or("Cookie") {
            "Cookie" => cookie(spec, timeout, place).map(Session::Cookie),
            "Header" => {
                if timeout.is_some() {
                    let consequence = "a session in a header does not expire";
                    self.warnings.push(place.field("absoluteTimeout").not_implemented(consequence));
                }
                if backends > 1 {
                    let message = "a session in a header does not hold across several backends";
                    let help = "use `type: Cookie`, or one backend";
                    self.warnings.push(place.field("type").warning("unsupported-field", message, help));
                }
                let own = spec.header.as_ref().and_then(|header| header.name.as_ref());
                let (name, place) = name(spec, own, place, "header.name");
                headers::writable_name(&name, &place).map(Session::Header)
            }
            other => Err(place.field("type").unknown_value(other, "Cookie or Header")),
        }
    }
}

fn cookie(
    spec: &SessionPersistence,
    timeout: Option<Duration>,
    place: &Place,
) -> Result<SessionCookie, Fault> {
    let unset = CookieSpec::default();
    let (cookie, settings) = match &spec.cookie_config {
        Some(cookie) => (cookie, place.field("cookieConfig")),
        None => (spec.cookie.as_ref().unwrap_or(&unset), place.field("cookie")),
    };
    match cookie.lifetime_type.as_deref().unwrap_or("Session") {
        "Permanent" if timeout.is_none() => {
            return Err(place.unsupported("a permanent cookie needs a lifetime", "set `absoluteTimeout`"));
        }
        "Session" | "Permanent" => {}
        other => return Err(settings.field("lifetimeType").unknown_value(other, "Session or Permanent")),
    }
    let (name, name_place) = name(spec, cookie.name.as_ref(), place, "cookie.name");
    if !is_token(&name) {
        let message = format!("{name:?} is not a cookie's name");
        return Err(name_place.unsupported(message, "use letters, digits and `-`"));
    }
    let path = cookie.path.clone().unwrap_or(Str::new_static("/"));
    if !path.starts_with('/') || !path.bytes().all(|byte| byte.is_ascii_graphic() && byte != b';') {
        let help = "start it with `/`, and percent-encode spaces and `;`";
        return Err(settings.field("path").unsupported(format!("{path:?} is not a cookie's path"), help));
    }
    // Cookies know no fractions of a second, and zero would be no limit.
    let lifetime =
        timeout.map(|limit| Duration::from_secs(limit.as_secs() + u64::from(limit.subsec_nanos() > 0)));
    Ok(SessionCookie { name, path, lifetime, attributes: Vec::new() })
}

/// The name and where it was written. Unless given, it is one that no other rule has.
fn name<'p>(
    spec: &SessionPersistence,
    own: Option<&Str>,
    place: &Place<'p>,
    field: &str,
) -> (Str, Place<'p>) {
    match (own, &spec.session_name) {
        (Some(name), _) => (name.clone(), place.field(field)),
        (None, Some(name)) => (name.clone(), place.field("sessionName")),
        (None, None) => {
            let rule = Fingerprint::of(&format!("{} {}", place.object, place.path));
            (format_smolstr!("session-{}", rule.short()), place.clone())
        }
    }
}

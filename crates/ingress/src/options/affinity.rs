//! Sessions that stay with one pod.

use std::time::Duration;

use portico_api::Str;

use crate::reader::Reader;
use crate::value;

#[derive(Clone, Debug, PartialEq)]
pub struct Affinity {
    pub cookie: Str,
    /// With `None`, that of the Ingress.
    pub path: Option<Str>,
    pub lifetime: Option<Duration>,
    /// A flag has an empty value.
    pub attributes: Vec<(Str, Str)>,
    /// Whether the cookie names its pod. Otherwise it is hashed, and a new pod takes over some sessions.
    pub names_pod: bool,
}

impl Affinity {
    pub(super) fn read(reader: &mut Reader) -> Option<Self> {
        let is_wanted = reader.get("affinity", |text| value::one_of(text, &[("cookie", ())])).is_some();
        let is_persistent = reader
            .get("affinity-mode", |text| value::one_of(text, &[("balanced", false), ("persistent", true)]));
        let moves = reader.get("session-cookie-change-on-failure", value::flag);
        let lifetimes = ["session-cookie-max-age", "session-cookie-expires"]
            .map(|key| reader.get(key, value::positive_seconds));
        let same_site =
            |text: &str| value::one_of(text, &["None", "Lax", "Strict"].map(|it| (it, it))).map(Str::from);
        let attributes = [
            ("Domain", reader.get("session-cookie-domain", value::word)),
            ("SameSite", reader.get("session-cookie-samesite", same_site)),
            (
                "Secure",
                reader
                    .get("session-cookie-secure", value::flag)
                    .filter(|is_set| *is_set)
                    .map(|_| Str::default()),
            ),
        ];
        let affinity = Self {
            cookie: reader
                .get("session-cookie-name", value::token)
                .unwrap_or(Str::new_static("INGRESSCOOKIE")),
            path: reader.get("session-cookie-path", value::word),
            lifetime: lifetimes.into_iter().flatten().next(),
            attributes: attributes
                .into_iter()
                .filter_map(|(name, value)| Some((name.into(), value?)))
                .collect(),
            names_pod: is_persistent == Some(true) || moves == Some(true),
        };
        is_wanted.then_some(affinity)
    }
}

//! What a ServiceAccount token says of itself. None of it is true until the API server agrees.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use serde::Deserialize;

/// A ServiceAccount.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Account {
    pub namespace: String,
    pub name: String,
    pub uid: String,
}

#[derive(Deserialize)]
pub(crate) struct Claims {
    #[serde(rename = "aud")]
    audience: Audience,
    #[serde(rename = "exp")]
    expiry: u64,
    #[serde(rename = "kubernetes.io")]
    subject: Subject,
}

/// RFC 7519 allows both.
#[derive(Deserialize)]
#[serde(untagged)]
enum Audience {
    One(String),
    Many(Vec<String>),
}

#[derive(Deserialize)]
struct Subject {
    namespace: String,
    serviceaccount: Reference,
}

#[derive(Deserialize)]
struct Reference {
    name: String,
    uid: String,
}

impl Claims {
    pub(crate) fn of(token: &str) -> Option<Self> {
        let payload = BASE64_URL_SAFE_NO_PAD.decode(token.split('.').nth(1)?).ok()?;
        serde_json::from_slice(&payload).ok()
    }

    pub(crate) fn is_for(&self, audience: &str) -> bool {
        match &self.audience {
            Audience::One(one) => one == audience,
            Audience::Many(many) => many.iter().any(|it| it == audience),
        }
    }

    /// `None` once the token has expired.
    pub(crate) fn time_left(&self) -> Option<Duration> {
        Duration::from_secs(self.expiry).checked_sub(SystemTime::now().duration_since(UNIX_EPOCH).ok()?)
    }

    pub(crate) fn into_account(self) -> Account {
        let Subject { namespace, serviceaccount: Reference { name, uid } } = self.subject;
        Account { namespace, name, uid }
    }
}

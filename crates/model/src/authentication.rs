//! Guards that find out who sent a request.

use std::sync::Arc;
use std::time::Duration;

use smol_str::format_smolstr;

use crate::{Cluster, Confidential, HeaderMatch, Network, Origin, Protocol, Str};

/// Where a request may carry a key or a token.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Carrier {
    Header { name: Str, prefix: Str },
    Cookie(Str),
    Parameter(Str),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ApiKeys {
    pub origin: Origin,
    /// Each client's name and key. No key is there twice.
    pub clients: Vec<(Str, Confidential)>,
    /// At least one.
    pub carriers: Vec<Carrier>,
    pub client_header: Option<Str>,
    pub hides_key: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Passwords {
    pub origin: Origin,
    /// Lines of `name:hash`.
    pub users: Confidential,
    pub user_header: Option<Str>,
    /// `None` where a proxy can check every hash by itself.
    pub verifier: Option<Arc<Cluster>>,
    /// Only a verifier can name one.
    pub realm: Option<Str>,
    pub hides_credentials: bool,
    /// Clients that need no password.
    pub waived_for: Vec<Network>,
}

/// A token of any one provider will do.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Jwt {
    pub origin: Origin,
    /// At least one.
    pub providers: Vec<JwtProvider>,
    pub is_optional: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct JwtProvider {
    pub name: Str,
    pub issuer: Option<Str>,
    pub audiences: Vec<Str>,
    pub keys: KeySet,
    /// With none, the usual ones.
    pub carriers: Vec<Carrier>,
    /// Each claim with the header that passes it on.
    pub claim_headers: Vec<(Str, Str)>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum KeySet {
    /// As JSON.
    Local(Str),
    Remote {
        location: Location,
        kept_for: Duration,
    },
}

/// A URL, and where to connect for it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Location {
    pub url: Str,
    pub cluster: Arc<Cluster>,
}

impl Jwt {
    /// How many of one rule's guards can have keys that outlast a change of routes.
    pub const CACHES: usize = 2;

    pub fn locations(&self) -> impl Iterator<Item = &Location> {
        self.providers.iter().filter_map(|provider| match &provider.keys {
            KeySet::Remote { location, .. } => Some(location),
            KeySet::Local(_) => None,
        })
    }

    pub(crate) fn without_clusters(&self) -> Self {
        let mut bare = self.clone();
        bare.clusters_mut().into_iter().for_each(|cluster| *cluster = nowhere());
        bare
    }

    pub(crate) fn clusters_mut(&mut self) -> Vec<&mut Arc<Cluster>> {
        let remote = self.providers.iter_mut().filter_map(|provider| match &mut provider.keys {
            KeySet::Remote { location, .. } => Some(&mut location.cluster),
            KeySet::Local(_) => None,
        });
        remote.collect()
    }
}

/// OpenID Connect's authorization code flow, with the session in cookies.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Login {
    pub origin: Origin,
    pub authorization_url: Str,
    pub token_endpoint: Location,
    pub logout_url: Option<Str>,
    pub client_id: Str,
    pub client_secret: Confidential,
    /// Signs and encrypts the cookies.
    pub cookie_secret: Confidential,
    pub callback: Callback,
    pub logout_path: Str,
    pub scopes: Vec<Str>,
    pub resources: Vec<Str>,
    pub forwards_access_token: bool,
    pub id_token_header: Option<Str>,
    /// A request that has any of these is left to the next guard.
    pub passed_on: Vec<HeaderMatch>,
    /// A request that has any of these, and no session, gets 401.
    pub never_redirected: Vec<HeaderMatch>,
    pub refreshes: bool,
    pub token_lifetime: Option<Duration>,
    pub refresh_token_lifetime: Option<Duration>,
    pub time_to_log_in: Option<Duration>,
    pub cookies: LoginCookies,
}

/// Where the provider sends users back. What is `None` is as in the request.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Callback {
    pub scheme: Option<Str>,
    pub authority: Option<Str>,
    pub path: Str,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LoginCookies {
    pub domain: Option<Str>,
    pub access_token_name: Option<Str>,
    pub id_token_name: Option<Str>,
    pub same_site: Option<SameSite>,
    pub encrypts_tokens: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum SameSite {
    Lax,
    Strict,
    None,
}

impl Login {
    /// The client's and the cookies', each with a name that no certificate has and that outlasts its value.
    pub fn secrets(&self) -> [(Str, &Confidential); 2] {
        [("client", &self.client_secret), ("cookies", &self.cookie_secret)]
            .map(|(purpose, value)| (format_smolstr!("{}/{purpose}", self.origin.path()), value))
    }

    /// And without its cluster.
    pub(crate) fn without_secrets(&self) -> Self {
        let token_endpoint = Location { url: self.token_endpoint.url.clone(), cluster: nowhere() };
        Self {
            client_secret: Confidential::new(""),
            cookie_secret: Confidential::new(""),
            token_endpoint,
            ..self.clone()
        }
    }
}

fn nowhere() -> Arc<Cluster> {
    Cluster::new(Str::default(), Str::default(), 0, Protocol::Http1).into()
}

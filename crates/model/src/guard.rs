//! What a request must pass.

use std::sync::Arc;

use crate::{
    Access, ApiKeys, AuthProtocol, Carrier, Cluster, ExternalAuth, Fingerprint, Jwt, Login, Origin,
    Passwords, Processor, Script, Str, Subrequest, Wasm,
};

/// Something that may refuse a request, and that no request may skip.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Guard {
    Lua(Arc<Script>),
    Processor(Arc<Processor>),
    Wasm(Arc<Wasm>),
    ExternalAuth(Arc<ExternalAuth>),
    Subrequest(Arc<Subrequest>),
    ApiKeys(Arc<ApiKeys>),
    Passwords(Arc<Passwords>),
    Login(Arc<Login>),
    Jwt(Arc<Jwt>),
    Access(Arc<Access>),
    /// A policy or filter that is invalid or not yet checked. The rule's action is then to refuse every request.
    Closed(Origin),
}

impl Guard {
    /// Each guard of a rule, with the number of the cache for its fetched keys, while there are caches left.
    pub fn with_caches(guards: &[Self]) -> impl Iterator<Item = (&Self, Option<usize>)> {
        let mut free = 0..Jwt::CACHES;
        guards.iter().map(move |guard| match guard {
            Self::Jwt(jwt) if jwt.locations().next().is_some() => (guard, free.next()),
            _ => (guard, None),
        })
    }

    pub fn origin(&self) -> &Origin {
        match self {
            Self::Lua(script) => &script.origin,
            Self::Processor(processor) => &processor.origin,
            Self::Wasm(wasm) => &wasm.origin,
            Self::ExternalAuth(auth) => &auth.origin,
            Self::Subrequest(call) => &call.origin,
            Self::ApiKeys(keys) => &keys.origin,
            Self::Passwords(passwords) => &passwords.origin,
            Self::Login(login) => &login.origin,
            Self::Jwt(jwt) => &jwt.origin,
            Self::Access(access) => &access.origin,
            Self::Closed(origin) => origin,
        }
    }

    /// Of all that decides whether a proxy takes it. Its clusters are judged on their own.
    pub fn piece(&self) -> Fingerprint {
        match self {
            Self::Lua(script) => Fingerprint::of(&script.as_loaded()),
            Self::Processor(processor) => Fingerprint::of(&processor.processing),
            Self::Wasm(wasm) => Fingerprint::of(wasm),
            Self::ExternalAuth(auth) => {
                Fingerprint::of(&(&auth.protocol, &auth.request_headers, auth.max_body_bytes))
            }
            Self::Subrequest(call) => Fingerprint::of(&(&call.target, &call.headers, &call.copied_headers)),
            // Rejections are stored where guesses at a secret could be tried against its hash.
            Self::ApiKeys(keys) => {
                Fingerprint::of(&(&keys.carriers, &keys.client_header, keys.clients.len()))
            }
            Self::Passwords(passwords) => {
                Fingerprint::of(&(&passwords.user_header, passwords.users.reveal().len()))
            }
            Self::Login(login) => Fingerprint::of(&login.without_secrets()),
            Self::Jwt(jwt) => Fingerprint::of(&jwt.without_clusters()),
            Self::Access(access) => Fingerprint::of(access),
            Self::Closed(origin) => Fingerprint::of(origin),
        }
    }

    /// The headers in which it tells the backend something, and that it does not read itself.
    pub fn written_headers(&self) -> Vec<&Str> {
        let is_read = |name: &Str, carriers: &[Carrier]| {
            name == "authorization"
                || carriers.iter().any(|it| matches!(it, Carrier::Header { name: read, .. } if read == name))
        };
        match self {
            Self::ApiKeys(keys) => {
                keys.client_header.iter().filter(|name| !is_read(name, &keys.carriers)).collect()
            }
            Self::Passwords(passwords) => {
                passwords.user_header.iter().filter(|name| !is_read(name, &[])).collect()
            }
            Self::Subrequest(call) => {
                call.copied_headers.iter().filter(|name| !is_read(name, &[]) && *name != "cookie").collect()
            }
            Self::Login(login) => login.id_token_header.iter().filter(|name| !is_read(name, &[])).collect(),
            Self::Jwt(jwt) => {
                let written = jwt.providers.iter().flat_map(|it| &it.claim_headers).map(|(_, header)| header);
                written.filter(|name| !jwt.providers.iter().any(|it| is_read(name, &it.carriers))).collect()
            }
            Self::ExternalAuth(auth) => match &auth.protocol {
                AuthProtocol::Http { response_headers: Some(copied), .. } => copied
                    .iter()
                    .filter(|name| !is_read(name, &[]) && !auth.request_headers.contains(name))
                    .collect(),
                _ => Vec::new(),
            },
            _ => Vec::new(),
        }
    }

    /// The servers that it may ask.
    pub fn clusters(&self) -> Vec<&Arc<Cluster>> {
        match self {
            Self::Lua(script) => script.backends.values().collect(),
            Self::Processor(processor) => vec![&processor.cluster],
            Self::ExternalAuth(auth) => vec![&auth.cluster],
            Self::Subrequest(call) => vec![&call.cluster],
            Self::Passwords(passwords) => passwords.verifier.iter().collect(),
            Self::Login(login) => vec![&login.token_endpoint.cluster],
            Self::Jwt(jwt) => jwt.locations().map(|location| &location.cluster).collect(),
            Self::Wasm(_) | Self::ApiKeys(_) | Self::Access(_) | Self::Closed(_) => Vec::new(),
        }
    }

    /// Those that a user may have settings for.
    pub fn clusters_mut(&mut self) -> Vec<&mut Arc<Cluster>> {
        match self {
            // One that calls nobody stays shared among its rules.
            Self::Lua(script) if script.backends.is_empty() => Vec::new(),
            Self::Lua(script) => Arc::make_mut(script).backends.values_mut().collect(),
            Self::Processor(processor) => vec![&mut Arc::make_mut(processor).cluster],
            Self::ExternalAuth(auth) => vec![&mut Arc::make_mut(auth).cluster],
            Self::Subrequest(call) => vec![&mut Arc::make_mut(call).cluster],
            Self::Login(login) => vec![&mut Arc::make_mut(login).token_endpoint.cluster],
            Self::Jwt(jwt) => Arc::make_mut(jwt).clusters_mut(),
            Self::Wasm(_) | Self::ApiKeys(_) | Self::Passwords(_) | Self::Access(_) | Self::Closed(_) => {
                Vec::new()
            }
        }
    }
}

//! Wasm modules, and the downloads that they come from.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use smol_str::format_smolstr;

use crate::{Fingerprint, Origin, ProxyId, Str};

/// A module as one Gateway's proxies run it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Wasm {
    /// The policy, and the module's field in it.
    pub origin: Origin,
    pub proxy: ProxyId,
    pub code: Code,
    pub name: Option<Str>,
    pub root_id: Str,
    /// JSON with sorted keys.
    pub config: Option<Str>,
    /// Those of the proxy's that the module sees.
    pub env_vars: Vec<Str>,
    /// Whether requests go on once it has failed.
    pub fail_open: bool,
}

impl Wasm {
    /// Any edit gives another. It differs from every cluster's name, and needs no escaping in a URL.
    pub fn id(&self) -> Str {
        let Origin { kind, namespace, name, .. } = &self.origin;
        format_smolstr!("{kind}/{namespace}/{name}/{}", Fingerprint::of(self))
    }
}

/// A file that a namespace wants. It gets the content only from its own URL, whoever else has that checksum.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Download {
    pub namespace: Str,
    /// Absolute, and `http` or `https`.
    pub url: Str,
    /// Of a module. `None` for a JSON document, which is taken as it comes.
    pub sha256: Option<Str>,
    /// As PEM. With `None`, the well-known ones are trusted.
    pub authorities: Option<Str>,
}

/// A download's bytes. They are compared, hashed and printed by their checksum alone.
#[derive(Clone)]
pub struct Code {
    pub sha256: Str,
    /// Empty where config is only checked or printed.
    pub bytes: Arc<[u8]>,
}

impl Code {
    /// Takes a download for done, without its content.
    pub fn assumed(download: &Download) -> Self {
        Self { sha256: download.sha256.clone().unwrap_or_default(), bytes: Arc::default() }
    }
}

impl PartialEq for Code {
    fn eq(&self, other: &Self) -> bool {
        self.sha256 == other.sha256
    }
}

impl Eq for Code {}

impl PartialOrd for Code {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Code {
    fn cmp(&self, other: &Self) -> Ordering {
        self.sha256.cmp(&other.sha256)
    }
}

impl Hash for Code {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.sha256.hash(state);
    }
}

impl fmt::Debug for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "sha256:{}", self.sha256)
    }
}

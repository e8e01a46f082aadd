//! What the platform team lets scripts do.

use serde::{Deserialize, Serialize};

use crate::Str;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum ValidationMode {
    #[default]
    Strict,
    InsecureSyntax,
    Disabled,
}

/// A fixed set of `Strict`'s checks. Those of later editions only warn, so an upgrade refuses no script.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Edition(pub u16);

impl Edition {
    pub const FIRST: Self = Self(1);
    pub const LATEST: Self = Self(2);
}

/// This is the first edition in every release.
impl Default for Edition {
    fn default() -> Self {
        Self::FIRST
    }
}

/// All but `mode` count only under `Strict`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct LuaRules {
    pub mode: ValidationMode,
    pub edition: Edition,
    /// Files and folders, each a [`grantable_path`](Self::grantable_path). `require` searches them in order.
    pub allowed_paths: Vec<Str>,
    pub allowed_env_vars: Vec<Str>,
}

impl LuaRules {
    /// These hold the system's and the proxy's credentials, so no grant and no link opens them.
    pub const PROTECTED_PATHS: [&str; 9] = [
        "/certs",
        "/dev",
        "/etc",
        "/proc",
        "/run/portico",
        "/run/secrets",
        "/sys",
        "/var/run/portico",
        "/var/run/secrets",
    ];

    /// `path` without doubled or trailing slashes, or why it cannot be granted.
    pub fn grantable_path(path: &str) -> Result<Str, String> {
        let segments: Vec<_> = path.split('/').filter(|segment| !segment.is_empty()).collect();
        if !path.starts_with('/') || segments.is_empty() {
            return Err("it is not an absolute path below `/`".into());
        }
        if path.contains('\0') || segments.iter().any(|segment| matches!(*segment, "." | "..")) {
            return Err("it has `.`, `..` or a NUL byte in it".into());
        }
        let plain = format!("/{}", segments.join("/"));
        match Self::PROTECTED_PATHS
            .iter()
            .find(|protected| std::path::Path::new(&plain).starts_with(protected))
        {
            Some(protected) => Err(format!("{protected} is never open to scripts")),
            None => Ok(plain.into()),
        }
    }
}

impl From<ValidationMode> for LuaRules {
    fn from(mode: ValidationMode) -> Self {
        Self { mode, ..Self::default() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_plain_paths_outside_the_protected_ones_can_be_granted() {
        assert_eq!(LuaRules::grantable_path("/opt//lua/").unwrap(), "/opt/lua");
        assert_eq!(LuaRules::grantable_path("/etcetera").unwrap(), "/etcetera");
        for path in ["", "/", "//", "lua", "/opt/../etc", "/opt/./lua", "/etc", "//etc/lua", "/proc/self"] {
            assert!(LuaRules::grantable_path(path).is_err(), "{path}");
        }
    }
}

//! Which Envoy to run.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{fmt, io};

use crate::fetch::{self, FetchError};

/// Older releases lack filters and fields that Portico's config uses, and would reject it.
const OLDEST: Release = Release { major: 1, minor: 40 };

#[derive(Debug, thiserror::Error)]
pub enum LocateError {
    #[error("cannot run {path}")]
    Unusable { path: PathBuf, source: io::Error },
    #[error("{path} is Envoy {found}, which is too old for Portico's config: it needs {OLDEST} or later")]
    TooOld { path: PathBuf, found: Release },
    #[error(transparent)]
    Fetch(#[from] FetchError),
}

/// The path of a usable Envoy: `explicit`, else the one on `PATH`, else the pinned release in the
/// user's cache, which is fetched on first use. Blocks. Many processes may call it at once.
pub fn locate(explicit: Option<&Path>) -> Result<PathBuf, LocateError> {
    if let Some(path) = explicit {
        return vet(path.to_owned());
    }
    match which::which("envoy").map(vet) {
        Ok(Ok(path)) => return Ok(path),
        Ok(Err(error)) => tracing::warn!("{error}; using Envoy {} instead", fetch::VERSION),
        Err(_) => {}
    }
    vet(fetch::cached()?)
}

fn vet(path: PathBuf) -> Result<PathBuf, LocateError> {
    match release_of(&path) {
        Err(source) => Err(LocateError::Unusable { path, source }),
        Ok(Some(found)) if found < OLDEST => Err(LocateError::TooOld { path, found }),
        // A custom build may spell its version in its own way.
        Ok(_) => Ok(path),
    }
}

fn release_of(path: &Path) -> io::Result<Option<Release>> {
    let output = Command::new(path).arg("--version").stdin(Stdio::null()).output()?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        let report = format!("`--version` ended with {}\n{said}", output.status);
        return Err(io::Error::other(report.trim_end()));
    }
    Ok(Release::parse(&String::from_utf8_lossy(&output.stdout)))
}

/// An Envoy release line, such as 1.40.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Release {
    major: u32,
    minor: u32,
}

impl Release {
    /// Reads `envoy  version: COMMIT/1.40.2/Clean/RELEASE/BoringSSL`.
    fn parse(banner: &str) -> Option<Self> {
        let (_, build) = banner.rsplit_once("version:")?;
        let mut numbers = build.split('/').nth(1)?.split('.').map(|number| number.parse().ok());
        Some(Self { major: numbers.next()??, minor: numbers.next()?? })
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_release_from_the_banner() {
        let release = |banner| Release::parse(banner).map(|release| release.to_string());
        assert_eq!(release("\n/a/b/envoy  version: b2d8/1.40.2/Clean/RELEASE/BoringSSL\n").unwrap(), "1.40");
        assert_eq!(release("envoy  version: 0c/1.9.0-dev/Modified/DEBUG/BoringSSL").unwrap(), "1.9");
        assert_eq!(release("our own proxy"), None);
    }
}

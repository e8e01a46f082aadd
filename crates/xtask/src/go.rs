//! The repository's Go modules. Each pins a version of Gateway API.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::process::Run;
use crate::workspace;

pub(crate) const CONFORMANCE: Module = Module { folder: "conformance", file: "go.mod", toolchain: None };
pub(crate) const CONFORMANCE_1_7: Module =
    Module { file: "v1.7.mod", toolchain: Some("go1.27.3"), ..CONFORMANCE };
pub(crate) const OLDEST: Module = Module { folder: "crates/e2e/oldest-gateway-api", ..CONFORMANCE };

const GATEWAY_API: &str = "sigs.k8s.io/gateway-api";

pub(crate) struct Module {
    folder: &'static str,
    file: &'static str,
    /// The release of Go to fetch and use in place of the installed one.
    toolchain: Option<&'static str>,
}

impl Module {
    /// `go` in this module. What it builds is static.
    pub(crate) fn go(&self, verb: &[&str]) -> Result<Command> {
        let mut go = Command::new(which::which("go").context("Go is needed: put `go` on PATH")?);
        go.current_dir(workspace::root().join(self.folder)).args(verb).args(["-modfile", self.file]);
        go.env("CGO_ENABLED", "0").envs(self.toolchain.map(|release| ("GOTOOLCHAIN", release)));
        Ok(go)
    }

    /// Fetches a dependency, and gives its folder.
    pub(crate) fn source_of(&self, dependency: &str) -> Result<PathBuf> {
        self.go(&["mod", "download"])?.arg(dependency).read()?;
        let folder = self.go(&["list"])?.args(["-m", "-f", "{{.Dir}}", dependency]).read()?;
        Ok(Path::new(folder.trim()).to_owned())
    }

    /// The folder of a channel's CRDs.
    pub(crate) fn crds(&self, channel: &str) -> Result<PathBuf> {
        Ok(self.source_of(GATEWAY_API)?.join("config/crd").join(channel))
    }

    pub(crate) fn gateway_api_version(&self) -> Result<String> {
        Ok(self.go(&["list"])?.args(["-m", "-f", "{{.Version}}", GATEWAY_API]).read()?.trim().to_owned())
    }
}

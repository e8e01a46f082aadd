//! Programs from conda-forge.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use etcetera::BaseStrategy;

use crate::process::Run;

/// Gives the path of the program that has the package's name. It is kept in the user's cache.
pub(crate) fn install(package: &str, version: &str) -> Result<PathBuf> {
    let prefix = etcetera::choose_base_strategy()?.cache_dir().join(format!("portico/{package}-{version}"));
    let program = prefix.join("bin").join(package);
    if !program.exists() {
        let mut micromamba = Command::new("micromamba");
        micromamba.args(["create", "--quiet", "--yes", "--override-channels", "--channel", "conda-forge"]);
        micromamba.arg("--prefix").arg(prefix).arg(format!("{package}={version}"));
        micromamba.run().with_context(|| format!("cannot install {package} from conda-forge"))?;
    }
    Ok(program)
}

//! The chart's CRDs, which are what `portico crds` prints, their reference, the table of annotations, and the files that
//! describe the Lua API.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};

use crate::process::Run;
use crate::{annotations, reference, workspace};

const HEADER: &str = "# Generated from the types in crates/api by `cargo xtask codegen`. Do not edit.\n";

fn path() -> PathBuf {
    workspace::chart().join("files/crds.yaml")
}

fn reference_path() -> PathBuf {
    workspace::root().join("docs/reference.md")
}

fn annotations_path() -> PathBuf {
    workspace::root().join("docs/ingress-annotations.md")
}

pub(crate) fn run() -> Result<()> {
    fs::write(reference_path(), reference::page())?;
    fs::write(annotations_path(), annotations::page())?;
    write_crds()?;
    write_lua_api()
}

/// The test that finds them stale also writes them, which keeps LuaJIT out of this crate.
fn write_lua_api() -> Result<()> {
    let test = ["test", "--package", "portico-lua", "--lib", "generated_files_are_current"];
    workspace::cargo().args(test).env("PORTICO_CODEGEN", "1").run()
}

fn write_crds() -> Result<()> {
    let portico = workspace::build_debug(&["--bin", "portico"])?.executable("portico")?;
    let crds = Command::new(portico).arg("crds").read()?;
    fs::write(path(), format!("{HEADER}{crds}")).with_context(|| format!("cannot write {}", path().display()))
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    fn committed() -> String {
        std::fs::read_to_string(super::path()).unwrap()
    }

    #[test]
    fn the_charts_crds_are_those_of_the_types() {
        let committed: Vec<Value> = serde_saphyr::from_multiple(&committed()).unwrap();
        let current = serde_json::to_value(portico_api::crds::all()).unwrap();
        assert!(Value::from(committed) == current, "the chart's CRDs are stale: run `cargo xtask codegen`");
    }

    #[test]
    fn the_reference_is_that_of_the_types() {
        let committed = std::fs::read_to_string(super::reference_path()).unwrap();
        assert!(committed == super::reference::page(), "the reference is stale: run `cargo xtask codegen`");
    }

    #[test]
    fn the_table_of_annotations_is_that_of_the_catalog() {
        let committed = std::fs::read_to_string(super::annotations_path()).unwrap();
        assert!(committed == super::annotations::page(), "the table is stale: run `cargo xtask codegen`");
    }

    /// Helm keeps a release, which holds them twice, in one Secret of at most 1 MiB.
    #[test]
    fn the_charts_crds_stay_under_400_kb() {
        let size = committed().len();
        assert!(size < 400_000, "the CRDs take {size} bytes");
    }
}

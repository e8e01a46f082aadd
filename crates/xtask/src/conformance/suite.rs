//! A release of the suite: its programs, its tests and its images.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, bail};

use crate::cluster::{Cluster, Image};
use crate::process::Run;
use crate::{go, workspace};

const UPSTREAM: &str = "sigs.k8s.io/gateway-api/conformance";
const ECHO: &str = "echo-basic";

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub(super) enum Release {
    #[default]
    #[value(name = "v1.6")]
    V1_6,
    #[value(name = "v1.7")]
    V1_7,
}

pub(super) struct Suite {
    module: go::Module,
    /// Holds what was built.
    folder: PathBuf,
}

impl Suite {
    pub(super) fn build(release: Release) -> Result<Self> {
        let (module, echo) = match release {
            Release::V1_6 => (go::CONFORMANCE, UPSTREAM),
            Release::V1_7 => (go::CONFORMANCE_1_7, "sigs.k8s.io/gateway-api-conformance-images"),
        };
        let version = module.gateway_api_version()?;
        eprintln!("Building the suite of Gateway API {version}");
        let suite = Self { module, folder: workspace::target().join("conformance").join(version) };
        suite.module.go(&["test"])?.args(["-c", "-vet=off", "-o"]).arg(suite.program()).run()?;
        suite
            .module
            .go(&["build"])?
            .arg("-o")
            .arg(suite.folder.join(ECHO))
            .arg(format!("{echo}/{ECHO}"))
            .run()?;
        Ok(suite)
    }

    pub(super) fn module(&self) -> &go::Module {
        &self.module
    }

    pub(super) fn program(&self) -> PathBuf {
        self.folder.join("suite")
    }

    /// The names of the tests outside mesh.
    pub(super) fn tests(&self, only_core: bool) -> Result<Vec<String>> {
        let names =
            Command::new(self.program()).arg(if only_core { "-list-core" } else { "-list-all" }).read()?;
        Ok(names.lines().map(str::to_owned).collect())
    }

    /// Gives the node an image under each name in the suite's manifests.
    pub(super) fn load_images(&self, cluster: &Cluster) -> Result<()> {
        let source = self.module.source_of(UPSTREAM)?;
        for name in images_in(&[&source.join("base"), &source.join("tests")])? {
            let image = match name.rsplit('/').next().and_then(|last| last.split(':').next()) {
                Some(ECHO) => Image::of(&name, self.folder.join(ECHO)),
                // Only root keeps the capability that its pod is given to bind port 53.
                Some("coredns") => Image::of(&name, cluster.tool("coredns")?).run_by_root(),
                _ => bail!("the suite uses the image {name}, and xtask has no program for it"),
            };
            cluster.load(&image)?;
        }
        Ok(())
    }
}

fn images_in(folders: &[&Path]) -> Result<BTreeSet<String>> {
    let mut images = BTreeSet::new();
    for folder in folders {
        for entry in fs::read_dir(folder)? {
            let path = entry?.path();
            if path.extension().is_some_and(|extension| extension == "yaml") {
                images.extend(fs::read_to_string(path)?.lines().filter_map(image_on).map(str::to_owned));
            }
        }
    }
    Ok(images)
}

fn image_on(line: &str) -> Option<&str> {
    Some(line.trim_start_matches([' ', '-']).strip_prefix("image:")?.trim().trim_matches('"'))
}

//! The options that are common to the benchmarks that crates/bench drives.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::value_parser;

use crate::workspace;

#[derive(clap::Args)]
pub(super) struct Driver {
    /// Measures Portico once for each of these values of routeShards
    #[arg(long, value_name = "N,...", value_delimiter = ',', default_value = "1,64", value_parser = value_parser!(u32).range(1..=64))]
    pub(super) route_shards: Vec<u32>,
    /// The folder for tables, samples and plots [default: target/bench/BENCHMARK]
    #[arg(long, value_name = "PATH")]
    output: Option<PathBuf>,
    /// Runs this portico-bench, in place of a release build
    #[arg(long, value_name = "PATH")]
    driver: Option<PathBuf>,
}

impl Driver {
    pub(super) fn program(&self) -> Result<PathBuf> {
        match &self.driver {
            Some(path) => path.canonicalize().with_context(|| format!("cannot find {}", path.display())),
            None => workspace::build_release_beside("portico-bench"),
        }
    }

    pub(super) fn output(&self, benchmark: &str) -> PathBuf {
        self.output.clone().unwrap_or_else(|| workspace::target().join("bench").join(benchmark))
    }
}

pub(super) fn ascending(sizes: &[u32]) -> Vec<u32> {
    std::collections::BTreeSet::from_iter(sizes.iter().copied()).into_iter().collect()
}

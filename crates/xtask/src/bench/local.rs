//! `cargo xtask bench files` and `proxies`, which the driver runs through `portico run`.

use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use clap::value_parser;
use serde_json::json;

use super::driver::{Driver, ascending};

#[derive(clap::Args)]
pub(super) struct Files {
    /// The numbers of routes
    #[arg(long, value_name = "N,...", value_delimiter = ',', default_value = "100,1000,5000,50000")]
    #[arg(value_parser = value_parser!(u32).range(1..))]
    routes: Vec<u32>,
    /// The number of changes that each workload times
    #[arg(long, value_name = "N", default_value = "20")]
    samples: u32,
    /// What tells routes apart: a host each, a path each on one host, or a ListenerSet and a certificate each
    #[arg(long, default_value = "hosts", value_parser = ["hosts", "paths", "certificates"])]
    shape: String,
    /// Puts a Lua policy on every route
    #[arg(long)]
    lua: bool,
    #[command(flatten)]
    driver: Driver,
}

impl Files {
    pub(super) fn run(self, portico: &Path) -> Result<()> {
        let plan = json!({
            "sizes": ascending(&self.routes),
            "samples": self.samples,
            "shape": self.shape,
            "lua": self.lua,
            "routeShards": self.driver.route_shards,
            "portico": portico,
            "envoy": portico_launcher::locate(None)?,
        });
        self.driver.drive(Command::new(self.driver.program()?), "files", plan)
    }
}

#[derive(clap::Args)]
pub(super) struct Proxies {
    /// The numbers of routes, over all Gateways
    #[arg(long, value_name = "N,...", value_delimiter = ',', default_value = "100,1000,5000")]
    routes: Vec<u32>,
    /// The number of new routes that are timed
    #[arg(long, value_name = "N", default_value = "10")]
    samples: u32,
    /// The numbers of Gateways
    #[arg(long, value_name = "N,...", value_delimiter = ',', default_value = "1,100")]
    #[arg(value_parser = value_parser!(u32).range(1..))]
    gateways: Vec<u32>,
    /// The number of simulated proxies, over all Gateways
    #[arg(long, value_name = "N", default_value = "1000")]
    proxies: u32,
    #[command(flatten)]
    driver: Driver,
}

impl Proxies {
    pub(super) fn run(self, portico: &Path) -> Result<()> {
        for &gateways in &self.gateways {
            ensure!(self.proxies > gateways, "--proxies must be more than the {gateways} of --gateways");
            ensure!(
                self.routes.iter().all(|&it| it >= gateways),
                "--routes must give each of {gateways} Gateways a route"
            );
        }
        let plan = json!({
            "sizes": ascending(&self.routes),
            "samples": self.samples,
            "gateways": self.gateways,
            "proxies": self.proxies,
            "routeShards": self.driver.route_shards,
            "portico": portico,
        });
        self.driver.drive(Command::new(self.driver.program()?), "proxies", plan)
    }
}

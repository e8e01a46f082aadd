//! Benchmarks. Each prints a Markdown table, and fails if a target is missed.

mod check;
mod idle;

#[derive(clap::Subcommand)]
pub(crate) enum Benchmark {
    /// Time and memory of `portico check` on 1,000 and 10,000 routes
    Check,
    /// Memory of the idle controller on a fresh local cluster, alone and beside 2,000 Secrets
    Idle,
}

impl Benchmark {
    pub(crate) fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Check => check::run(),
            Self::Idle => idle::run(),
        }
    }
}

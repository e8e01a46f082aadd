//! Benchmarks. Each prints a Markdown table, and fails if a target is missed.

mod check;

#[derive(clap::Subcommand)]
pub(crate) enum Benchmark {
    /// Time and memory of `portico check` on 1,000 and 10,000 routes
    Check,
}

impl Benchmark {
    pub(crate) fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Check => check::run(),
        }
    }
}

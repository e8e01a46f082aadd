//! Developer commands: `cargo xtask --help`.

mod bench;
mod workspace;

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Measures a release build
    #[command(subcommand)]
    Bench(bench::Benchmark),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Bench(benchmark) => benchmark.run(),
    }
}

//! `portico check`.

use std::process::ExitCode;

use clap::Args;
use portico_compiler::{Compiler, OUTSIDE_INPUT};
use portico_identity::FallbackCertificate;
use portico_manifest::{Manifests, Problem};

use super::offline;
use crate::cli::InputArgs;
use crate::coverage::Coverage;
use crate::diagnostics::{self, Format};
use crate::output::count;

#[derive(Args)]
pub(crate) struct CheckArgs {
    #[command(flatten)]
    input: InputArgs,
    /// How diagnostics are written
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub(crate) fn run(args: &CheckArgs) -> anyhow::Result<ExitCode> {
    let manifests = Manifests::read(&args.input.paths)?;
    let mut compiler = Compiler::new(args.input.settings(FallbackCertificate::specimen()?));
    let mut problems = offline::settle(&manifests, &mut compiler)?;

    let coverage = Coverage::new(&manifests, &compiler.passed_over());
    if !problems.iter().any(|problem| problem.diagnostic.is_error()) {
        problems.extend(coverage.complaint().map(|diagnostic| Problem { diagnostic, location: None }));
    }
    let mut summary = vec![format!("Checked {}: {}.", coverage.taken(), diagnostics::tally(&problems))];
    summary.extend(coverage.passed_over());
    match problems.iter().filter(|problem| problem.diagnostic.code == OUTSIDE_INPUT).count() {
        0 => {}
        outside => {
            summary.push(format!("Could not follow {} outside the input.", count(outside, "reference")));
        }
    }

    // The process is about to end, and freeing a large input piece by piece takes a while.
    std::mem::forget((manifests, compiler));
    diagnostics::report(&problems, &summary.join("\n"), args.format)
}

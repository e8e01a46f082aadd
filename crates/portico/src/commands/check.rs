//! `portico check`.

use std::process::ExitCode;

use clap::Args;
use portico_compiler::{Compiler, Focus, OUTSIDE_INPUT};
use portico_identity::FallbackCertificate;
use portico_manifest::{Manifests, Problem};

use super::offline;
use super::preview::PreviewArgs;
use crate::cli::InputArgs;
use crate::coverage::Coverage;
use crate::diagnostics::{self, Format};
use crate::host;
use crate::output::count;

#[derive(Args)]
pub(crate) struct CheckArgs {
    #[command(flatten)]
    input: InputArgs,
    /// How diagnostics are written
    #[arg(long, value_enum, default_value_t)]
    format: Format,

    #[command(flatten)]
    preview: PreviewArgs,
}

pub(crate) fn run(args: &CheckArgs) -> anyhow::Result<ExitCode> {
    let manifests = Manifests::read(&args.input.paths)?;
    if args.preview.remote.cluster || args.preview.remote.admin.is_some() {
        return against_cluster(args, &manifests);
    }
    let mut compiler = Compiler::new(args.input.choice.settings(FallbackCertificate::specimen()?));
    let mut problems = offline::settle(&manifests, &mut compiler)?;
    problems.extend(manifests.locate_all(portico_insight::lint(&compiler.picture(&Focus::Everything))));
    diagnostics::arrange(&mut problems);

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

fn against_cluster(args: &CheckArgs, manifests: &Manifests) -> anyhow::Result<ExitCode> {
    let preview = host::block_on(args.preview.run(manifests, None, ""))?;
    let mut problems = diagnostics::of_compiler(manifests, preview.diagnostics);
    problems.extend(manifests.problems().cloned());
    let coverage = Coverage::new(manifests, &[]);
    problems.extend(coverage.complaint().map(|diagnostic| Problem { diagnostic, location: None }));
    diagnostics::arrange(&mut problems);
    let summary =
        format!("Checked {} against the cluster: {}.", coverage.taken(), diagnostics::tally(&problems));
    diagnostics::report(
        &problems,
        &Vec::from_iter([summary].into_iter().chain(coverage.passed_over())).join("\n"),
        args.format,
    )
}

//! Compiles manifests once, to the end, with every script's verdict.

use portico_api::Str;
use portico_compiler::Compiler;
use portico_manifest::{Manifests, Problem};
use portico_model::ScriptCheck;
use portico_pipeline::Pipeline;

use crate::{diagnostics, host};

/// The compiler alone, or with the stages that make Envoy's resources behind it.
pub(super) trait Stages {
    fn compiler(&mut self) -> &mut Compiler;

    /// Returns the checks that are newly wanted.
    fn advance(&mut self) -> Vec<(Str, ScriptCheck)>;
}

impl Stages for Compiler {
    fn compiler(&mut self) -> &mut Compiler {
        self
    }

    fn advance(&mut self) -> Vec<(Str, ScriptCheck)> {
        self.compile().checks_wanted
    }
}

impl Stages for Pipeline {
    fn compiler(&mut self) -> &mut Compiler {
        self.compiler_mut()
    }

    fn advance(&mut self) -> Vec<(Str, ScriptCheck)> {
        self.run().checks_wanted
    }
}

/// Returns all that the reader and the compiler have found, in reading order.
pub(super) fn settle(manifests: &Manifests, stages: &mut impl Stages) -> anyhow::Result<Vec<Problem>> {
    stages.compiler().set_time(host::unix_seconds());
    manifests.objects().for_each(|object| stages.compiler().put(object.clone()));
    loop {
        let checks: Vec<_> = stages.advance().into_iter().map(|(_, check)| check).collect();
        if checks.is_empty() {
            break;
        }
        let verdicts = portico_lua::check_all(host::sandbox_command()?, checks.clone());
        for (check, verdict) in checks.into_iter().zip(verdicts) {
            stages.compiler().set_verdict(check, verdict);
        }
    }

    let found = stages.compiler().reports().flat_map(|(_, report)| report.diagnostics.iter().cloned());
    let mut problems = diagnostics::of_compiler(manifests, found);
    problems.extend(manifests.problems().cloned());
    diagnostics::arrange(&mut problems);
    Ok(problems)
}

//! Compiles manifests once, to the end, with every script's verdict. Wasm modules are taken to be there.

use portico_api::{Object, Str};
use portico_compiler::Compiler;
use portico_manifest::{Manifests, Problem};
use portico_model::{Code, Download, ScriptCheck};
use portico_pipeline::Pipeline;

use crate::{diagnostics, host};

type Wanted = (Vec<(Str, ScriptCheck)>, Vec<Download>);

/// The compiler alone, or with the stages that make Envoy's resources behind it.
pub(super) trait Stages {
    fn compiler(&mut self) -> &mut Compiler;

    /// Returns the checks and downloads that are newly wanted.
    fn advance(&mut self) -> Wanted;
}

impl Stages for Compiler {
    fn compiler(&mut self) -> &mut Compiler {
        self
    }

    fn advance(&mut self) -> Wanted {
        let changes = self.compile();
        (changes.checks_wanted, changes.downloads_wanted)
    }
}

impl Stages for Pipeline {
    fn compiler(&mut self) -> &mut Compiler {
        self.compiler_mut()
    }

    fn advance(&mut self) -> Wanted {
        let output = self.run();
        (output.checks_wanted, output.downloads_wanted)
    }
}

/// Returns all that the reader and the compiler have found, in reading order.
pub(super) fn settle(manifests: &Manifests, stages: &mut impl Stages) -> anyhow::Result<Vec<Problem>> {
    settle_amended(manifests, stages, Object::clone, ScriptCheck::clone)
}

/// Like [`settle`], as if each object and each check were what the two functions make of it.
pub(super) fn settle_amended(
    manifests: &Manifests,
    stages: &mut impl Stages,
    amend_object: impl Fn(&Object) -> Object,
    amend_check: impl Fn(&ScriptCheck) -> ScriptCheck,
) -> anyhow::Result<Vec<Problem>> {
    stages.compiler().set_time(host::unix_seconds());
    manifests.objects().for_each(|object| stages.compiler().put(amend_object(object)));
    loop {
        let (checks, downloads) = stages.advance();
        if checks.is_empty() && downloads.is_empty() {
            break;
        }
        for download in downloads {
            let code = Code::assumed(&download);
            stages.compiler().set_download(download, Ok(code));
        }
        let checks: Vec<_> = checks.into_iter().map(|(_, check)| check).collect();
        let verdicts =
            portico_lua::check_all(host::sandbox_command()?, checks.iter().map(&amend_check).collect());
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

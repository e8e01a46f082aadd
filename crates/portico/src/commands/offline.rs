//! Compiles manifests once, to the end, with every script's verdict. Wasm modules are taken to be there.

use portico_api::{Object, Str};
use portico_compiler::{Compiler, Focus, Picture, Settings};
use portico_manifest::{Manifests, Problem};
use portico_model::{Code, Download, ScriptCheck};
use portico_pipeline::Pipeline;

use crate::{diagnostics, host};

type Wanted = (Vec<(Str, ScriptCheck)>, Vec<Download>);

/// The compiler alone, or with the stages that make Envoy's resources behind it.
pub(crate) trait Stages {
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
    answer_all(stages, |check| Some(amend_check(check)))?;
    let found = stages.compiler().reports().flat_map(|(_, report)| report.diagnostics.iter().cloned());
    let mut problems = diagnostics::of_compiler(manifests, found);
    problems.extend(manifests.problems().cloned());
    diagnostics::arrange(&mut problems);
    Ok(problems)
}

/// Compiles until nothing more is wanted. A check for which `amend` gives none is taken as passed.
pub(crate) fn answer_all(
    stages: &mut impl Stages,
    amend: impl Fn(&ScriptCheck) -> Option<ScriptCheck>,
) -> anyhow::Result<()> {
    loop {
        let (checks, downloads) = stages.advance();
        let compiler = stages.compiler();
        let (checks, downloads) = compiler.unanswered(checks.into_iter().map(|(_, check)| check), downloads);
        if checks.is_empty() && downloads.is_empty() {
            return Ok(());
        }
        for download in downloads {
            let code = Code::assumed(&download);
            compiler.set_download(download, Ok(code));
        }
        let amended = Vec::from_iter(checks.iter().map(&amend));
        let mut verdicts =
            portico_lua::check_all(host::sandbox_command()?, amended.iter().flatten().cloned().collect())
                .into_iter();
        for (check, amended) in checks.into_iter().zip(amended) {
            compiler.set_verdict(check, amended.and_then(|_| verdicts.next()).unwrap_or_default());
        }
    }
}

/// What the objects come to.
pub(super) fn picture<'o>(
    objects: impl Iterator<Item = &'o Object>,
    settings: Settings,
    focus: &Focus,
) -> anyhow::Result<Picture> {
    let mut compiler = Compiler::new(settings);
    compiler.set_time(host::unix_seconds());
    objects.for_each(|object| compiler.put(object.clone()));
    answer_all(&mut compiler, |check| Some(check.clone()))?;
    let picture = compiler.picture(focus);
    // The process is about to end, and freeing a large input piece by piece takes a while.
    std::mem::forget(compiler);
    Ok(picture)
}

//! `portico migrate`.

mod envoy_gateway;

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, ValueHint};
use portico_api::{Diagnostic, GROUP};
use portico_compiler::{Compiler, OUTSIDE_INPUT, Settings};
use portico_manifest::{Manifests, Problem};
use serde_json::Value;

use super::offline;
use crate::diagnostics;
use crate::output::{self, count};

/// What a cluster has added, and that would stand in the way of a new object.
const CLUSTERS_METADATA: [&str; 5] = ["generation", "managedFields", "resourceVersion", "selfLink", "uid"];
const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

#[derive(Args)]
pub(crate) struct MigrateArgs {
    /// Files and folders of YAML or JSON; `-` is standard input
    #[arg(required = true, value_name = "PATH", value_hint = ValueHint::AnyPath)]
    paths: Vec<PathBuf>,
    /// Print only Portico's own kinds and the classes, which can be applied while Envoy Gateway goes on serving
    #[arg(long)]
    beside: bool,
}

pub(crate) fn run(args: &MigrateArgs) -> anyhow::Result<ExitCode> {
    let input = Manifests::read(&args.paths)?;
    let unreadable = input.problems().filter(|it| it.diagnostic.is_error() && it.diagnostic.object.is_none());
    let unreadable = Vec::from_iter(unreadable.cloned());
    if !unreadable.is_empty() || input.hides_guard() {
        return Ok(conclude(
            &unreadable,
            "Nothing is migrated, since text that cannot be read may hold a policy.",
        ));
    }

    let mut documents = input.documents();
    documents.iter_mut().for_each(forget_cluster);
    let mut losses = envoy_gateway::migrate(&mut documents, args.beside);
    losses.extend(check(&documents)?);
    let mut problems = input.locate_all(losses);
    diagnostics::arrange(&mut problems);

    documents.retain(|document| !args.beside || is_porticos(document));
    output::print(|out| output::yaml(out, &documents))?;
    let summary = format!("Wrote {}: {}.", count(documents.len(), "object"), diagnostics::tally(&problems));
    Ok(conclude(&problems, &summary))
}

fn forget_cluster(document: &mut Value) {
    let remove = |object: Option<&mut Value>, keys: &[&str]| {
        object
            .and_then(Value::as_object_mut)
            .into_iter()
            .for_each(|it| it.retain(|key, _| !keys.contains(&key.as_str())));
    };
    remove(document.pointer_mut("/metadata/annotations"), &[LAST_APPLIED]);
    remove(document.get_mut("metadata"), &CLUSTERS_METADATA);
    remove(Some(document), &["status"]);
}

fn is_porticos(document: &Value) -> bool {
    document["apiVersion"].as_str().is_some_and(|version| version.starts_with(GROUP))
        || document["spec"]["controllerName"] == portico_api::CONTROLLER_NAME
}

/// What Portico will say of the result.
fn check(documents: &[Value]) -> anyhow::Result<impl Iterator<Item = Diagnostic> + use<>> {
    let text = String::from_iter(documents.iter().map(|document| format!("---\n{document}\n")));
    let mut compiler = Compiler::new(Settings { external_backends: true, ..Settings::files() });
    let problems = offline::settle(&Manifests::from_text("migrated.yaml", &text), &mut compiler)?;
    Ok(problems.into_iter().map(|problem| problem.diagnostic).filter(|it| it.code != OUTSIDE_INPUT))
}

fn conclude(problems: &[Problem], summary: &str) -> ExitCode {
    output::eprint(|out| {
        diagnostics::draw(out, problems, output::wants_colour(&io::stderr()))?;
        writeln!(out, "{summary}")
    });
    diagnostics::exit_code(problems)
}

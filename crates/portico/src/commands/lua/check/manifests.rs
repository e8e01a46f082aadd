//! The Lua in manifests: what `portico check` says of it, and the verdicts of ConfigMaps that no policy names.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::sync::Arc;

use portico_api::policy::{LuaScript, PolicySettings};
use portico_api::{Kind, Name, Object};
use portico_compiler::{Compiler, OUTSIDE_INPUT, Settings};
use portico_lua_tools::{StoredProgram, is_case_file};
use portico_manifest::{Manifests, Problem};
use portico_model::ScriptCheck;

use super::{Checked, LuaCheckArgs};
use crate::commands::offline;

impl Checked {
    /// `text` is given where the manifests are in no file that could be read again.
    pub(super) fn add_manifests(
        &mut self,
        manifests: &Manifests,
        text: Option<&str>,
        args: &LuaCheckArgs,
    ) -> anyhow::Result<()> {
        let mut compiler = Compiler::new(Settings::files());
        let amend_object =
            |object: &Object| if args.rules.mode.is_some() { without_mode(object) } else { object.clone() };
        let amend_check = |check: &ScriptCheck| ScriptCheck {
            rules: args.rules.laid_over(&check.rules).into(),
            ..check.clone()
        };
        let problems = offline::settle_amended(manifests, &mut compiler, amend_object, amend_check)?;
        self.problems.extend(problems.into_iter().filter(is_about_lua));
        self.problems.extend(hiding_lua(manifests, text));

        let (passed_over, mut named) = (compiler.passed_over(), BTreeSet::new());
        for object in manifests.objects() {
            let scripts = scripts_of(object);
            if passed_over.contains(object.id()) {
                self.scripts_passed_over += scripts.len();
            } else {
                self.scripts_of_policies += scripts.len();
                let references = scripts.iter().filter_map(|script| script.value_ref.as_ref());
                named
                    .extend(references.map(|to| Name::new(object.id().namespace().clone(), to.name.clone())));
            }
        }

        let unnamed = manifests.objects().flat_map(|object| match object {
            Object::ConfigMap(config_map) if !named.contains(&object.id().name) => {
                StoredProgram::all_in(config_map)
            }
            _ => Vec::new(),
        });
        let unnamed: Vec<_> = unnamed.collect();
        let verdicts = args.verdicts(unnamed.iter().map(|stored| stored.program.clone()))?;
        let found = unnamed.iter().zip(&verdicts).flat_map(|(stored, verdict)| stored.diagnostics(verdict));
        self.problems.extend(manifests.locate_all(found));
        self.loose_scripts += unnamed.len();
        Ok(())
    }
}

/// Under `Disabled`, the compiler would ask for no check that `--mode` could change.
fn without_mode(object: &Object) -> Object {
    let mut object = object.clone();
    if let Object::EnvoyProxy(proxy) = &mut object {
        let spec = &mut Arc::make_mut(proxy).spec;
        spec.lua_validation = None;
        spec.lua.iter_mut().for_each(|lua| lua.validation_type = None);
    }
    object
}

fn scripts_of(object: &Object) -> &[LuaScript] {
    match object {
        Object::Policy(policy) if let PolicySettings::Extension { lua, .. } = &policy.spec.settings => lua,
        _ => &[],
    }
}

/// A Service or Secret that lives elsewhere is no news here. A ConfigMap that does is a script left unchecked.
fn is_about_lua(Problem { diagnostic, .. }: &Problem) -> bool {
    let is_beside_the_point = diagnostic.code == OUTSIDE_INPUT
        && diagnostic.missing.as_ref().is_none_or(|id| id.kind != Kind::ConfigMap);
    diagnostic.code.starts_with("lua-")
        || diagnostic.field.as_str().starts_with("spec.lua") && !is_beside_the_point
}

/// The reader's errors that may have kept a script from its check.
fn hiding_lua(manifests: &Manifests, text: Option<&str>) -> Vec<Problem> {
    let read = |file: &str| String::from_utf8_lossy(&fs::read(file).unwrap_or_default()).replace('\0', "");
    let mut known = HashMap::new();
    let hiding = manifests.problems().filter(|Problem { diagnostic, location }| {
        let kind = diagnostic.object.as_ref().map(|object| object.kind);
        let Some(file) = location.as_ref().map(|at| &*at.file) else { return false };
        diagnostic.is_error()
            && matches!(kind, None | Some(Kind::ConfigMap | Kind::EnvoyExtensionPolicy))
            && !is_case_file(file.as_ref())
            && *known
                .entry(file)
                .or_insert_with(|| text.map_or_else(|| may_hold_lua(&read(file)), may_hold_lua))
    });
    hiding.cloned().collect()
}

fn may_hold_lua(text: &str) -> bool {
    let has = |word| text.contains(word);
    has("envoy_on_") || has(".lua:") || has("EnvoyExtensionPolicy") && has("lua")
}

//! Finds a module by its name, as `require` does in Envoy.

use portico_model::{Finding, ScriptCheck};

use crate::compile::Source;
use crate::finding::{Code, likely_spelling};
use crate::grants::Grants;
use crate::rules;

pub(super) enum Module<'a> {
    BuiltIn(&'static str),
    Own(Source<'a>),
}

#[derive(Clone, Copy)]
pub(super) struct Resolver<'a> {
    pub check: &'a ScriptCheck,
    pub grants: &'a Grants,
}

impl<'a> Resolver<'a> {
    pub(super) fn resolve(self, name: &str) -> Option<Module<'a>> {
        let name = name.replace('/', ".");
        let bundled = [name.clone(), format!("{name}.init")]
            .into_iter()
            .find_map(|name| self.check.program.modules.get_key_value(name.as_str()));
        let mounted = || {
            let nested = name.replace('.', "/");
            let files = [format!("{nested}.lua"), format!("{nested}/init.lua"), format!("{name}.lua")];
            let roots = self.check.rules.allowed_paths.iter();
            let mut paths = roots.flat_map(|root| files.iter().map(move |file| format!("{root}/{file}")));
            paths.find_map(|path| self.grants.files.get_key_value(path.as_str()))
        };
        match rules::modules().find(|built_in| *built_in == name) {
            Some(built_in) if bundled.is_none() => Some(Module::BuiltIn(built_in)),
            _ => bundled
                .or_else(mounted)
                .map(|(module, text)| Module::Own(Source { module: Some(module), text })),
        }
    }

    /// What a computed name may stand for. A granted folder serves many scripts, so its files are left out.
    pub(super) fn starting_with(self, start: &str) -> Vec<Module<'a>> {
        let start = start.replace('/', ".");
        let modules = self.check.program.modules.iter().filter(|(name, _)| name.starts_with(&start));
        modules.map(|(module, text)| Module::Own(Source { module: Some(module), text })).collect()
    }

    /// Why a name has not resolved.
    pub(super) fn refusal(self, name: &str) -> Finding {
        let name = name.replace('/', ".");
        let mut finding = rules::refuse_module(&name);
        if Code::UnknownModule.is_of(&finding) {
            let own = self.check.program.modules.keys().map(|name| name.as_str());
            if let Some(spelling) = likely_spelling(&name, own) {
                finding.help = format!("did you mean `{spelling}`?");
            } else if !self.check.rules.allowed_paths.is_empty() {
                finding.help += ". If the proxy has it under `allowedPaths`, mount it in the controller too";
            }
        }
        finding
    }
}

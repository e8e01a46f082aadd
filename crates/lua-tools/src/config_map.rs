//! The programs in a ConfigMap that is met without a policy.

use portico_api::core::ConfigMap;
use portico_api::{Diagnostic, FieldPath, ObjectId, Resource, Str};
use portico_model::{Program, Verdict};

use crate::program::{MAIN, findings, position};
use crate::scan::names_a_handler;

const ENTRY_KEYS: [&str; 2] = ["lua", MAIN];

pub struct StoredProgram {
    pub program: Program,
    config_map: ObjectId,
    entry_key: Str,
}

impl StoredProgram {
    /// Without a key for an entry point, those that name a handler are scripts. Other Lua is not Envoy's to run.
    pub fn all_in(config_map: &Resource<ConfigMap>) -> Vec<Self> {
        let data = &config_map.spec.data;
        let has_entry_key = ENTRY_KEYS.iter().any(|key| data.contains_key(*key));
        let entries = data.iter().filter(|(key, text)| match has_entry_key {
            true => ENTRY_KEYS.contains(&key.as_str()),
            false => (data.len() == 1 || key.ends_with(".lua")) && names_a_handler(text),
        });
        let programs = entries.map(|(entry_key, main)| {
            let others = data.iter().filter(|(key, _)| *key != entry_key && *key != MAIN);
            let modules =
                others.filter_map(|(key, text)| Some((key.strip_suffix(".lua")?.into(), text.clone())));
            let program = Program { main: main.clone(), modules: modules.collect() };
            Self { program, config_map: config_map.meta.id.clone(), entry_key: entry_key.clone() }
        });
        programs.collect()
    }

    pub fn diagnostics(&self, verdict: &Verdict) -> Vec<Diagnostic> {
        let placed = findings(verdict).map(|(finding, mut diagnostic)| {
            diagnostic.inner_position = position(finding);
            let key = match &finding.module {
                None => self.entry_key.to_string(),
                Some(module) if self.program.modules.contains_key(module) => Program::file_name(Some(module)),
                Some(file) => {
                    let line = diagnostic.inner_position.take().map(|at| format!(":{}", at.line));
                    diagnostic.message = format!("{file}{}: {}", line.unwrap_or_default(), finding.message);
                    self.entry_key.to_string()
                }
            };
            diagnostic.at(&self.config_map, FieldPath::new("data").item(key))
        });
        placed.collect()
    }
}

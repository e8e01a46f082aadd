//! The scripts of an `EnvoyExtensionPolicy`, and their verdicts.

use std::sync::Arc;

use itertools::Itertools;
use portico_api::policy::{LuaScript, LuaSourceType};
use portico_api::{Diagnostic, FieldPath, Kind, ObjectId, Severity, TextPosition};
use portico_incremental::Reads;
use portico_model::{Finding, Guard, Script, ScriptCheck, ValidationMode};
use serde_json::Value;

use super::{GuardsKey, PolicyGuards};
use crate::fault::{Fault, Place};
use crate::inputs::{Inputs, origin};

const INVALID: &str = "Invalid";
const CONFIG_MAP_KEY: &str = "lua";

/// A script's text, and the field that holds it.
struct Source<'a> {
    text: &'a str,
    object: &'a ObjectId,
    path: FieldPath,
}

pub(super) fn add_scripts(
    inputs: &Inputs,
    reads: &mut Reads,
    key: &GuardsKey,
    specs: &[LuaScript],
    result: &mut PolicyGuards,
) {
    for (index, spec) in specs.iter().enumerate() {
        let place = Place::new(&key.policy, "spec").item("lua", index);
        let source = match source(inputs, reads, spec, &place) {
            Ok(source) => source,
            Err(fault) => {
                result.faults.push(fault);
                continue;
            }
        };
        let script = Script {
            origin: origin(&key.policy, &place.path),
            source: source.text.into(),
            context: context(spec),
        };
        if let Some(message) = inputs.rejection(reads, &key.policy, &script) {
            result.faults.push(place.rejected(INVALID, "this script", message));
        }
        if key.mode != ValidationMode::Disabled {
            let check = ScriptCheck {
                source: script.source.clone(),
                context: script.context.clone(),
                mode: key.mode,
            };
            match reads.get(&inputs.verdicts, &check) {
                Some(verdict) => {
                    let errors =
                        verdict.errors.iter().map(|finding| source.diagnostic(finding, Severity::Error));
                    result
                        .faults
                        .extend(errors.map(|error| Fault { reason: INVALID, diagnostic: Box::new(error) }));
                    result.warnings.extend(
                        verdict.warnings.iter().map(|finding| source.diagnostic(finding, Severity::Warning)),
                    );
                }
                None => result.is_pending = true,
            }
            result.checks.push(check);
        }
        result.guards.push(Guard::Lua(Arc::new(script)));
    }
}

fn source<'a>(
    inputs: &'a Inputs,
    reads: &mut Reads,
    spec: &'a LuaScript,
    place: &Place<'a>,
) -> Result<Source<'a>, Fault> {
    let invalid =
        |place: &Place, message: String, help: &str| place.fault(INVALID, "no-script", message, help);
    let reference = match (spec.r#type, &spec.inline, &spec.value_ref) {
        (LuaSourceType::Inline, Some(text), _) => {
            return Ok(Source { text, object: place.object, path: place.path.field("inline") });
        }
        (LuaSourceType::ValueRef, _, Some(reference)) if reference.kind == Kind::ConfigMap.as_str() => {
            reference
        }
        _ => {
            let help = "give `inline` for type Inline, or a `valueRef` to a ConfigMap for type ValueRef";
            return Err(invalid(place, "the script has no text".to_owned(), help));
        }
    };

    let place = place.field("valueRef");
    let id = ObjectId::new(Kind::ConfigMap, place.object.namespace().clone(), reference.name.clone());
    let config_map = reads
        .get(&inputs.config_maps, &id.name)
        .ok_or_else(|| place.missing(&inputs.settings, INVALID, &id))?;
    let data = &config_map.spec.data;
    let (key, text) =
        data.get_key_value(CONFIG_MAP_KEY).or_else(|| data.iter().exactly_one().ok()).ok_or_else(|| {
            let message = format!(
                "{id} has no key `{CONFIG_MAP_KEY}`, and not just one other: [{}]",
                data.keys().format(", ")
            );
            invalid(&place, message, "put the script under the key `lua`")
        })?;
    Ok(Source { text, object: &config_map.meta.id, path: FieldPath::new("data").item(key) })
}

fn context(spec: &LuaScript) -> Option<Arc<str>> {
    let mut context = Value::Object(spec.filter_context.clone()?);
    context.sort_all_objects();
    Some(context.to_string().into())
}

impl Source<'_> {
    fn diagnostic(&self, finding: &Finding, severity: Severity) -> Diagnostic {
        let inner_position = finding.line.map(|line| TextPosition { line, column: finding.column });
        let diagnostic = Diagnostic::error(finding.code.clone(), &finding.message, &finding.help);
        Diagnostic { severity, inner_position, ..diagnostic.at(self.object, self.path.clone()) }
    }
}

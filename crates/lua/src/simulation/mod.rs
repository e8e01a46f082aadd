//! Runs a script against an imitation of Envoy: on given exchanges, or on one scenario after another.
//!
//! The imitation is written in Lua, in `lua/`, because its methods must yield as Envoy's do. `stage` sets it up.

mod bytecode;
mod explorer;
mod faults;
mod headers;
mod native;
mod rehearsal;
mod scenario;
mod sources;
mod stage;

use std::collections::BTreeSet;

use mlua::LuaSerdeExt;
use portico_model::{Finding, ScriptCheck, Str, Verdict};
use serde_json::Value as Json;

use self::explorer::Explorer;
pub(crate) use self::rehearsal::play;
use self::scenario::Input;
use self::stage::{Purpose, Stage, new_state, to_lua};
use crate::analysis::Constants;
use crate::finding::{self, refusal};
use crate::grants::Grants;
use crate::limits;
use crate::sandbox::meter;

const MAX_RUNS: usize = 256;

/// What the runs find: at most one error, and any warnings.
///
/// `constants` is on its way out: the runs are to find such values themselves, so the analysis need not.
pub(crate) fn simulate(
    check: &ScriptCheck,
    grants: &Grants,
    constants: Constants,
) -> Result<Verdict, Finding> {
    let fault = first_fault(check, grants, constants).map_err(finding::sandbox_failed)?;
    Ok(fault.map(refusal).unwrap_or_default())
}

fn first_fault(
    check: &ScriptCheck,
    grants: &Grants,
    mut constants: Constants,
) -> mlua::Result<Option<Finding>> {
    let lua = new_state()?;
    let stage = Stage::build(&lua, check, grants, Purpose::Check)?;
    collect_strings(&Json::Object(check.context.values()), &mut constants.others);
    let mut explorer = Explorer::new(&constants);
    for _ in 0..MAX_RUNS {
        let Some(scenario) = explorer.next_scenario() else { break };
        let covered = stage.meter.lines_covered();
        if let Some(fault) = stage.load("plain")? {
            return Ok(Some(fault));
        }
        meter::set_occasion(scenario.describe(&[]));
        let asked: Vec<Input> =
            lua.from_value(stage.call("explore", to_lua(&lua, &scenario.exchange())?)?)?;
        if let Some(fault) = stage.take_faults().into_iter().next() {
            meter::set_occasion(scenario.describe(&asked));
            return Ok(Some(meter::locate(fault)));
        }
        explorer.learn(scenario, &asked, stage.meter.lines_covered() > covered);
        // A script that is slow but ends gets fewer runs, and no worse a verdict.
        if meter::steps() > limits::STEPS / 4 {
            break;
        }
    }
    Ok(None)
}

/// What the context names, such as roles or tenants, is worth trying in headers.
fn collect_strings(json: &Json, strings: &mut BTreeSet<Str>) {
    match json {
        Json::String(text) => strings.extend([text.into()]),
        Json::Array(items) => items.iter().for_each(|item| collect_strings(item, strings)),
        Json::Object(fields) => {
            strings.extend(fields.keys().map(Str::from));
            fields.values().for_each(|value| collect_strings(value, strings));
        }
        Json::Null | Json::Bool(_) | Json::Number(_) => {}
    }
}

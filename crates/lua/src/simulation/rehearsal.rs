//! Plays given exchanges through one instance of a script. Runs inside the sandbox.

use std::sync::Arc;

use mlua::{LuaString, Table};
use portico_model::{Finding, ScriptCheck, ValidationMode};

use super::bytecode::lines_with_code;
use super::stage::{Form, Purpose, Stage, new_state, to_lua};
use crate::exchange::{Coverage, Exchange, Message, Outcome, Playback, Rehearsal};
use crate::finding;
use crate::grants::Grants;
use crate::judge::judge;
use crate::sandbox::{meter, secrets};

pub(crate) fn play(rehearsal: &Rehearsal, grants: &Grants) -> Result<Playback, Finding> {
    let rules = Arc::new(ValidationMode::InsecureSyntax.into());
    let syntax = judge(&ScriptCheck { rules, ..rehearsal.check.clone() }, grants);
    match syntax.errors.into_iter().next() {
        Some(error) => Err(error),
        None => play_compiled(rehearsal, grants).map_err(finding::sandbox_failed)?,
    }
}

fn play_compiled(rehearsal: &Rehearsal, grants: &Grants) -> mlua::Result<Result<Playback, Finding>> {
    let lua = new_state()?;
    let stage = Stage::build(&lua, &rehearsal.check, grants, Purpose::Rehearsal)?;
    if let Some(fault) = stage.load(Form::Plain)? {
        return Ok(Err(fault));
    }
    let outcomes = rehearsal.exchanges.iter().map(|exchange| outcome(&stage, exchange, rehearsal.fail_open));
    let outcomes = outcomes.collect::<mlua::Result<_>>()?;
    let coverage = rehearsal.check.program.sources().enumerate().map(|(position, (module, text))| {
        let lines = lines_with_code(&lua.load(&**text).into_function()?.dump(false)).unwrap_or_default();
        let reached = &stage.meter.reached(position) & &lines;
        Ok((module.cloned(), Coverage { lines, reached }))
    });
    Ok(Ok(Playback { outcomes, coverage: coverage.collect::<mlua::Result<_>>()? }))
}

fn outcome(stage: &Stage, exchange: &Exchange, fail_open: bool) -> mlua::Result<Outcome> {
    meter::begin_run();
    let outcome: Table = stage.call("rehearse", (to_lua(stage.lua, exchange)?, fail_open))?;
    let calls = outcome.get::<Vec<Table>>("calls")?;
    let calls = calls.iter().map(|call| Ok((call.get::<String>("backend")?.into(), message(call)?)));
    let logs = outcome.get::<Vec<LuaString>>("logs")?;
    Ok(Outcome {
        forwarded: outcome.get::<Option<Table>>("forwarded")?.as_ref().map(message).transpose()?,
        response: message(&outcome.get("response")?)?,
        calls: calls.collect::<mlua::Result<_>>()?,
        logs: logs.iter().map(|line| secrets::redact(&line.to_string_lossy())).collect(),
        errors: stage.take_faults(),
    })
}

fn message(table: &Table) -> mlua::Result<Message> {
    let entries = |entries: Vec<[LuaString; 2]>| {
        entries.iter().map(|[name, value]| (name.to_string_lossy(), value.to_string_lossy())).collect()
    };
    let chunks = table.get::<Vec<LuaString>>("chunks")?;
    Ok(Message {
        headers: entries(table.get("headers")?),
        chunks: chunks.iter().map(LuaString::to_string_lossy).filter(|chunk| !chunk.is_empty()).collect(),
        trailers: table.get::<Option<_>>("trailers")?.map(entries),
    })
}

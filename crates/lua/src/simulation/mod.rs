//! Runs a script against an imitation of Envoy, on one [`Scenario`](scenario::Scenario) after another.
//!
//! The imitation is written in Lua, in `lua/`, because its methods must yield as Envoy's do. It builds its
//! objects from [`api`], and sets its traps by [`rules`].

mod explorer;
mod headers;
mod scenario;

use std::collections::BTreeSet;
use std::sync::OnceLock;

use base64::alphabet;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use base64::prelude::{BASE64_STANDARD, Engine};
use mlua::chunk::ChunkMode;
use mlua::serde::SerializeOptions;
use mlua::{Function, Lua, LuaSerdeExt, LuaString, Table};
use portico_model::{Finding, Str};
use serde::Serialize;
use serde_json::Value as Json;

use self::explorer::Explorer;
use self::scenario::{Input, Scenario};
use crate::analysis::Constants;
use crate::finding::{self, Code};
use crate::judge::split_line;
use crate::sandbox::halt;
use crate::sandbox::meter::{self, Meter};
use crate::{api, limits, rules};

/// In the order in which they are loaded. Each is handed the same table, and adds to it.
const PARTS: [&str; 8] = [
    include_str!("lua/objects.lua"),
    include_str!("lua/environment.lua"),
    include_str!("lua/headers.lua"),
    include_str!("lua/handle.lua"),
    include_str!("lua/stream_info.lua"),
    include_str!("lua/stats.lua"),
    include_str!("lua/utilities.lua"),
    include_str!("lua/play.lua"),
];

const MAX_RUNS: usize = 256;

/// The first fault that a run shows, if any.
pub(crate) fn simulate(
    lua: &Lua,
    script: &Function,
    context: &Json,
    mut constants: Constants,
) -> mlua::Result<Option<Finding>> {
    let play = build(lua, script, context)?;
    collect_strings(context, &mut constants.others);
    let mut explorer = Explorer::new(&constants);
    let _meter = Meter::attach(lua);
    for _ in 0..MAX_RUNS {
        let Some(scenario) = explorer.next_scenario() else { break };
        let covered = meter::lines_covered();
        match play.run(lua, &scenario)? {
            Ok(asked) => explorer.learn(scenario, &asked, meter::lines_covered() > covered),
            Err(finding) => return Ok(Some(finding)),
        }
        // A script that is slow but ends gets fewer runs, and no worse a verdict.
        if meter::steps() > limits::STEPS / 4 {
            break;
        }
    }
    Ok(None)
}

/// The two entry points of `lua/play.lua`.
struct Play {
    load: Function,
    exchange: Function,
}

impl Play {
    /// What the script asked for, or its fault.
    fn run(&self, lua: &Lua, scenario: &Scenario) -> mlua::Result<Result<Vec<Input>, Finding>> {
        meter::begin_run();
        let (has_handler, error): (bool, Option<LuaString>) = self.load.call(())?;
        if let Some(error) = error {
            return Ok(Err(thrown(Code::LoadError, "the script fails as it loads", &error)));
        }
        if !has_handler {
            return Ok(Err(Code::NoEntryPoint.finding(
                "the script defines neither `envoy_on_request` nor `envoy_on_response`, so it would do nothing",
                "define `function envoy_on_request(handle)`, spelt just so and without `local`",
            )));
        }
        meter::set_occasion(scenario.describe(&[]));
        let (asked, handler, error): (_, Option<String>, Option<LuaString>) =
            self.exchange.call(to_lua(lua, &scenario.exchange())?)?;
        let asked: Vec<Input> = lua.from_value(asked)?;
        let Some((handler, error)) = handler.zip(error) else { return Ok(Ok(asked)) };
        meter::set_occasion(scenario.describe(&asked));
        Ok(Err(thrown(Code::RuntimeError, &format!("`{handler}` fails"), &error)))
    }
}

fn build(lua: &Lua, script: &Function, context: &Json) -> mlua::Result<Play> {
    let simulation = lua.create_table()?;
    simulation.set("script", script)?;
    simulation.set("types", to_lua(lua, &api::TYPES)?)?;
    simulation.set("logging", to_lua(lua, &api::LOGGING)?)?;
    simulation.set("globals", rules::GLOBALS)?;
    simulation.set("modules", rules::MODULES)?;
    simulation.set("bans", lua.create_sequence_from(rules::BANS.iter().map(|ban| ban.name))?)?;
    simulation
        .set("context", lua.to_value_with(context, SerializeOptions::new().set_array_metatable(false))?)?;
    simulation.set("null", lua.null())?;
    add_trap(lua, &simulation, "refuse_banned", |name| {
        rules::ban(name).map_or_else(|| rules::refuse_module(name), rules::Ban::finding)
    })?;
    add_trap(lua, &simulation, "refuse_module", rules::refuse_module)?;
    add_trap(lua, &simulation, "refuse_coroutine", |method| {
        Code::Forbidden.finding(
            format!("`{method}` is called from a coroutine of the script's own, which can crash Envoy"),
            "call it from the handler, or from a function that the handler calls",
        )
    })?;
    add_base64(lua, &simulation)?;
    for part in stripped_parts(lua)? {
        lua.load(&part[..]).set_name("=simulation").set_mode(ChunkMode::Binary).call::<()>(&simulation)?;
    }
    Ok(Play { load: simulation.get("load")?, exchange: simulation.get("exchange")? })
}

/// A function that never returns, so that `pcall` cannot excuse what it was called for.
fn add_trap(lua: &Lua, simulation: &Table, name: &str, finding: fn(&str) -> Finding) -> mlua::Result<()> {
    let trap = move |_: &Lua, what: LuaString| -> mlua::Result<()> { halt(finding(&what.to_string_lossy())) };
    simulation.set(name, lua.create_function(trap)?)
}

/// Envoy decodes with or without padding, and overlooks white space and stray bits.
fn add_base64(lua: &Lua, simulation: &Table) -> mlua::Result<()> {
    let config = GeneralPurposeConfig::new()
        .with_decode_padding_mode(DecodePaddingMode::Indifferent)
        .with_decode_allow_trailing_bits(true);
    let lenient = GeneralPurpose::new(&alphabet::STANDARD, config);
    let decode = move |lua: &Lua, text: LuaString| {
        let mut text = text.as_bytes().to_vec();
        text.retain(|byte| !byte.is_ascii_whitespace());
        let is_half_padded = text.ends_with(b"=") && !text.len().is_multiple_of(4);
        lenient
            .decode(text)
            .ok()
            .filter(|_| !is_half_padded)
            .map(|bytes| lua.create_string(bytes))
            .transpose()
    };
    let encode = |_: &Lua, bytes: LuaString| Ok(BASE64_STANDARD.encode(bytes.as_bytes()));
    simulation.set("decode_base64", lua.create_function(decode)?)?;
    simulation.set("encode_base64", lua.create_function(encode)?)
}

/// Without line numbers, so that the current line is always one of the script's.
fn stripped_parts(lua: &Lua) -> mlua::Result<&'static [Vec<u8>]> {
    static COMPILED: OnceLock<Vec<Vec<u8>>> = OnceLock::new();
    if let Some(parts) = COMPILED.get() {
        return Ok(parts);
    }
    // `Function::dump` cannot strip under LuaJIT.
    let dump: Function = lua.globals().get::<Table>("string")?.get("dump")?;
    let parts = PARTS.iter().map(|part| {
        let bytecode: LuaString = dump.call((lua.load(*part).into_function()?, true))?;
        Ok(bytecode.as_bytes().to_vec())
    });
    let parts = parts.collect::<mlua::Result<_>>()?;
    Ok(COMPILED.get_or_init(|| parts))
}

fn to_lua(lua: &Lua, value: &impl Serialize) -> mlua::Result<mlua::Value> {
    lua.to_value_with(value, SerializeOptions::new().set_array_metatable(false).serialize_none_to_null(false))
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

/// The finding for an error that the script did not catch.
fn thrown(code: Code, what: &str, error: &LuaString) -> Finding {
    let error = error.to_string_lossy();
    // An error of a built-in that the simulation called for the script says where that was.
    let (line, message) = split_line(error.strip_prefix("simulation:0: ").unwrap_or(&error));
    meter::locate(if message.ends_with("stack overflow") {
        finding::stack_overflow()
    } else if message == "not enough memory" {
        finding::memory_limit()
    } else {
        Finding { line, ..code.finding(format!("{what}: {message}"), help(code, message)) }
    })
}

fn help(code: Code, message: &str) -> &'static str {
    const BY_SYMPTOM: [(&str, &str); 8] = [
        ("with a colon", "write `object:method()`, not `object.method()`"),
        (
            "outside of proper scope",
            "fetch the object from the handle again after `httpCall`, `body()` or `trailers()`, and keep none between handlers",
        ),
        ("iterat", "let the `pairs` loop run to its end, without `break`, and make changes after it"),
        (
            "cannot call body",
            "call `body()` before `httpCall` and `trailers()`, and do not mix it with `bodyChunks()`",
        ),
        (
            "no longer be modified",
            "change headers before `bodyChunks()` or `trailers()`, or buffer with `body()`",
        ),
        ("have been continued", "respond before `bodyChunks()` or `trailers()`, or buffer with `body()`"),
        ("no value", "Envoy returns no value for what is absent: put it in a local first, or add `or \"\"`"),
        ("nil", "test for nil first, or give a default with `or`"),
    ];
    let fallback = match code {
        Code::LoadError => "correct the top-level code: Envoy cannot load a script that fails there",
        _ => "handle this case; to turn a request away, call `handle:respond`",
    };
    BY_SYMPTOM.iter().find(|(symptom, _)| message.contains(symptom)).map_or(fallback, |(_, help)| help)
}

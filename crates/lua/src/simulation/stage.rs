//! A Lua state that holds the imitation of Envoy and a script's texts.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::OnceLock;

use mlua::chunk::ChunkMode;
use mlua::serde::SerializeOptions;
use mlua::{FromLuaMulti, Function, IntoLuaMulti, Lua, LuaOptions, LuaSerdeExt, LuaString, StdLib, Table};
use portico_model::{Finding, ScriptCheck};
use serde::Serialize;

use super::faults::{self, Place};
use super::native;
use super::sources::{Source, sources};
use crate::grants::Grants;
use crate::sandbox::meter::{self, Meter};
use crate::sandbox::{halt, secrets};
use crate::{api, limits, rules};

/// In the order in which they are loaded. Each is handed the same table, and adds to it.
const PARTS: &[&str] = &[
    include_str!("lua/objects.lua"),
    include_str!("lua/environment.lua"),
    include_str!("lua/headers.lua"),
    include_str!("lua/handle.lua"),
    include_str!("lua/stream_info.lua"),
    include_str!("lua/stats.lua"),
    include_str!("lua/utilities.lua"),
    include_str!("lua/framing.lua"),
    include_str!("lua/confinement.lua"),
    include_str!("lua/modules.lua"),
    include_str!("lua/grants.lua"),
    include_str!("lua/inputs.lua"),
    include_str!("lua/patterns.lua"),
    include_str!("lua/probes.lua"),
    include_str!("lua/shapes.lua"),
    include_str!("lua/play.lua"),
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    /// What is forbidden springs a trap.
    Check,
    /// What is forbidden is an error, as in Envoy.
    Rehearsal,
}

/// In which a script's texts run.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Form {
    /// As written.
    Plain,
    /// Telling what they compare.
    Probed,
    /// With the counters that stop loops in Envoy.
    Metered,
}

/// An error that the script did not catch: the handler, if it was in one, the message and the last line run.
type Thrown = (Option<String>, String, Place);

pub(super) struct Stage<'a> {
    pub lua: &'a Lua,
    pub meter: Meter<'a>,
    simulation: Table,
    sources: Vec<Source<'a>>,
    thrown: Rc<RefCell<Vec<Thrown>>>,
}

/// Without the `jit` library the compiler stays off; hooks would not fire in compiled code.
pub(super) fn new_state() -> mlua::Result<Lua> {
    let libraries =
        StdLib::STRING | StdLib::TABLE | StdLib::MATH | StdLib::BIT | StdLib::OS | StdLib::PACKAGE;
    Lua::new_with(libraries, LuaOptions::default())
}

impl<'a> Stage<'a> {
    pub(super) fn build(
        lua: &'a Lua,
        check: &'a ScriptCheck,
        grants: &'a Grants,
        purpose: Purpose,
    ) -> mlua::Result<Self> {
        let sources = sources(&check.program, grants);
        let simulation = lua.create_table()?;
        simulation.set("is_check", purpose == Purpose::Check)?;
        simulation.set("texts", lua.create_table_from(sources.iter().map(|it| (&*it.file, it.text)))?)?;
        add_rules(lua, &simulation)?;
        add_policy(lua, &simulation, check, grants)?;
        let thrown = add_reports(lua, &simulation)?;
        native::add(lua, &simulation)?;
        simulation.set("json", stripped(lua, &JSON, &[portico_lua_runtime::JSON])?.pop())?;
        for part in stripped(lua, &COMPILED_PARTS, PARTS)? {
            part.call::<()>(&simulation)?;
        }
        let meter = Meter::attach(lua, sources.iter().map(|it| (it.module.clone(), &*it.file)));
        Ok(Self { lua, meter, simulation, sources, thrown })
    }

    /// Calls a function of the parts.
    pub(super) fn call<T: FromLuaMulti>(&self, name: &str, arguments: impl IntoLuaMulti) -> mlua::Result<T> {
        self.simulation.get::<Function>(name)?.call(arguments)
    }

    /// Starts a new instance of the script. Gives its fault, if any.
    pub(super) fn load(&self, form: Form) -> mlua::Result<Option<Finding>> {
        meter::begin_run();
        self.meter.unhooked(|| self.call::<()>("reset", to_lua(self.lua, &form)?))?;
        let has_handler: bool = self.call("load", ())?;
        Ok(self.take_faults().pop().or_else(|| (!has_handler).then(faults::no_entry_point)))
    }

    /// What the script has thrown since the last call.
    pub(super) fn take_faults(&self) -> Vec<Finding> {
        let finding =
            |(handler, error, last): Thrown| faults::thrown(handler.as_deref(), &error, &self.sources, last);
        self.thrown.take().into_iter().map(finding).collect()
    }
}

fn add_rules(lua: &Lua, simulation: &Table) -> mlua::Result<()> {
    simulation.set("types", to_lua(lua, &api::TYPES)?)?;
    simulation.set("logging", to_lua(lua, &api::LOGGING)?)?;
    simulation.set("globals", rules::GLOBALS)?;
    simulation.set("libraries", portico_lua_runtime::LIBRARIES)?;
    simulation.set("bans", lua.create_sequence_from(rules::BANS.iter().map(|ban| ban.name))?)?;
    simulation.set("reserved_prefixes", portico_lua_runtime::RESERVED_PREFIXES)?;
    simulation.set("instrumenter", portico_lua_runtime::INSTRUMENT)?;
    simulation.set("max_body_bytes", super::search::BODY_BYTES)?;
    simulation.set("max_turns", limits::TURNS)?;
    simulation.set("max_calls", portico_lua_runtime::MAX_CALLS)
}

fn add_policy(lua: &Lua, simulation: &Table, check: &ScriptCheck, grants: &Grants) -> mlua::Result<()> {
    let keep_nulls = SerializeOptions::new().set_array_metatable(false);
    simulation.set("context", lua.to_value_with(&check.context.values(), keep_nulls)?)?;
    simulation.set("null", lua.null())?;
    if let Some(backends) = &check.backends {
        simulation
            .set("backends", lua.create_table_from(backends.iter().map(|name| (name.as_str(), true)))?)?;
    }
    simulation
        .set("may_set_bytes", portico_lua_runtime::may_mention(&check.program, &check.rules, "setBytes"))?;
    simulation.set("rules", to_lua(lua, &check.rules)?)?;
    simulation.set("protected_paths", portico_model::LuaRules::PROTECTED_PATHS)?;
    simulation.set("grants", to_lua(lua, grants)?)
}

fn add_reports(lua: &Lua, simulation: &Table) -> mlua::Result<Rc<RefCell<Vec<Thrown>>>> {
    // It never returns, so that `pcall` cannot excuse what it was called for.
    let spring = |_: &Lua, (trap, what): (String, LuaString)| -> mlua::Result<()> {
        halt(faults::trapped(&trap, &what.to_string_lossy()))
    };
    simulation.set("spring", lua.create_function(spring)?)?;
    let conceal = |_: &Lua, text: LuaString| {
        secrets::conceal(&text.to_string_lossy());
        Ok(())
    };
    simulation.set("conceal", lua.create_function(conceal)?)?;
    let thrown = Rc::<RefCell<Vec<Thrown>>>::default();
    let all = Rc::clone(&thrown);
    let report = move |_: &Lua, (error, handler): (LuaString, Option<String>)| {
        all.borrow_mut().push((handler, error.to_string_lossy(), meter::place()));
        Ok(())
    };
    simulation.set("report", lua.create_function(report)?)?;
    Ok(thrown)
}

static COMPILED_PARTS: OnceLock<Vec<Vec<u8>>> = OnceLock::new();
static JSON: OnceLock<Vec<Vec<u8>>> = OnceLock::new();

/// Without line numbers, so that the current line is always one of the script's.
fn stripped(lua: &Lua, kept: &OnceLock<Vec<Vec<u8>>>, texts: &[&str]) -> mlua::Result<Vec<Function>> {
    if kept.get().is_none() {
        // `Function::dump` cannot strip under LuaJIT.
        let dump: Function = lua.globals().get::<Table>("string")?.get("dump")?;
        let compiled = texts.iter().map(|text| {
            let bytecode: LuaString = dump.call((lua.load(*text).into_function()?, true))?;
            Ok(bytecode.as_bytes().to_vec())
        });
        let _ = kept.set(compiled.collect::<mlua::Result<_>>()?);
    }
    let load = |part: &Vec<u8>| {
        lua.load(&part[..]).set_name("=simulation").set_mode(ChunkMode::Binary).into_function()
    };
    kept.get().into_iter().flatten().map(load).collect()
}

pub(super) fn to_lua(lua: &Lua, value: &impl Serialize) -> mlua::Result<mlua::Value> {
    lua.to_value_with(value, SerializeOptions::new().set_array_metatable(false).serialize_none_to_null(false))
}

//! Plays one scenario through a fresh instance of the script.

use std::cell::Cell;
use std::sync::Arc;

use mlua::{Lua, LuaString, Table};
use portico_model::{Finding, Str};

use super::describe::describe;
use super::hints::{Hint, Kind};
use super::probes::{PROBES, probed};
use super::scenario::{Field, Input, Part, Scenario};
use crate::exchange::Message;
use crate::finding::Code;
use crate::sandbox::meter;
use crate::simulation::stage::{Form, Stage, to_lua};

/// Probes add steps, so top-level code that takes more than these runs without them.
const PROBED_STEPS: u64 = 100_000;
/// The runtime counts turns of loops where the sandbox counts lines. A run past this is counted both ways.
const METERED_STEPS: u64 = 100_000;
/// Later calls get the reply of the last of these.
const CALLS: u8 = 4;

pub(super) struct Run {
    pub asked: Vec<Input>,
    /// Without the scenario's description.
    pub fault: Option<Finding>,
    /// A comparison or a search came out as it never had.
    pub is_novel: bool,
    /// The granted file or variable for which the script got a stand-in.
    pub lacking: Option<Str>,
}

pub(super) struct Runner<'a> {
    stage: &'a Stage<'a>,
    form: Form,
}

impl<'a> Runner<'a> {
    pub(super) fn new(stage: &'a Stage<'a>) -> mlua::Result<Self> {
        let next_site = Cell::new(0);
        let rewrite = move |_: &Lua, text: String| {
            let mut site = next_site.get();
            Ok(probed(&text, &mut site).inspect(|_| next_site.set(site)))
        };
        let line = stage.lua.create_function(|_, ()| Ok(meter::line_number()))?;
        stage.call::<()>("use_probes", (PROBES, stage.lua.create_function(rewrite)?, line))?;
        let form = match stage.load(Form::Plain)? {
            None if meter::steps() <= PROBED_STEPS => Form::Probed,
            _ => Form::Plain,
        };
        Ok(Self { stage, form })
    }

    pub(super) fn run(&self, scenario: &Scenario) -> mlua::Result<Run> {
        let (scenario, steps) = (&Arc::new(scenario.clone()), meter::steps());
        let mut run = self.play(scenario, self.form)?;
        if self.form == Form::Probed && run.fault.is_some() {
            let Run { asked, fault, lacking, .. } = self.play(scenario, Form::Plain)?;
            // The probes see more of what is asked for, unless they ended the run early.
            let asked = if asked.len() > run.asked.len() { asked } else { run.asked };
            run = Run { asked, fault, lacking, ..run };
        }
        if run.fault.is_none() && meter::steps() - steps > METERED_STEPS {
            let metered = self.stage.meter.unhooked(|| self.play(scenario, Form::Metered))?;
            run.fault = metered.fault.filter(|fault| Code::StepLimit.is_of(fault));
        }
        Ok(run)
    }

    /// What the last run with probes looked for: `all` of it, or what no earlier run did.
    pub(super) fn hints(&self, all: bool) -> mlua::Result<Vec<Hint>> {
        let hints: Vec<[LuaString; 4]> = self.stage.meter.unhooked(|| self.stage.call("hints", all))?;
        let hint = |texts: &[LuaString; 4]| {
            let [site, kind, old, new] =
                texts.each_ref().map(|text| text.to_str().ok().map(|text| text.to_owned()));
            let kind = match kind?.as_str() {
                "add" => Kind::Add,
                "estimate" => Kind::Estimate,
                "null" => Kind::Null,
                "number" => Kind::Number,
                _ => Kind::Replace,
            };
            Some(Hint { site: site?.into(), kind, old: old?, new: new? })
        };
        Ok(hints.iter().filter_map(hint).collect())
    }

    fn play(&self, scenario: &Arc<Scenario>, form: Form) -> mlua::Result<Run> {
        let mut fault = self.stage.load(form)?;
        let mut asked = String::new();
        for _ in 0..=u8::from(scenario.repeats) {
            if fault.is_none() {
                let occasion = Arc::clone(scenario);
                meter::set_occasion(move || describe(&occasion, &[]));
                asked = self.stage.call("explore", self.exchange(scenario)?)?;
                fault = self.stage.take_faults().pop();
            }
        }
        let asked: Vec<_> = asked.lines().filter_map(Input::parse).collect();
        let (is_novel, is_misread, lacking): (bool, bool, Option<String>) = self.stage.call("sum_up", ())?;
        let fault = fault.filter(|_| !is_misread && scenario.is_possible(&asked));
        Ok(Run { asked, fault, is_novel, lacking: lacking.map(Str::from) })
    }

    fn exchange(&self, scenario: &Arc<Scenario>) -> mlua::Result<Table> {
        let lua = self.stage.lua;
        let exchange = lua.create_table()?;
        for (name, part) in [("request", Part::Request), ("response", Part::Response)] {
            let message = message(lua, scenario.message(part))?;
            if let Some(padding) = scenario.padding(part) {
                message.raw_set("padding", padding)?;
            }
            exchange.raw_set(name, message)?;
        }
        exchange.raw_set("protocol", scenario.text(&Field::Protocol).as_deref())?;
        exchange.raw_set("address", scenario.text(&Field::Address).as_deref())?;
        exchange.raw_set("chance", scenario.chance.map(|is_high| if is_high { 1.0 - 1e-9 } else { 1e-9 }))?;
        exchange.raw_set("tls", to_lua(lua, &scenario.tls)?)?;
        let certificate = scenario.texts.iter().filter_map(|(field, text)| match field {
            Field::Certificate(method) => Some((method.as_str(), text.as_str())),
            _ => None,
        });
        exchange.raw_set("certificate", lua.create_table_from(certificate)?)?;
        // Most scripts make no call, so a reply is made only when it is wanted.
        let scenario = Arc::clone(scenario);
        let reply = move |lua: &Lua, count: u32| {
            let number = count.min(CALLS.into()) as u8;
            let reply =
                (!scenario.failed_calls.contains(&number)).then(|| scenario.message(Part::Reply(number)));
            Ok((number, reply.map(|reply| message(lua, reply)).transpose()?))
        };
        exchange.raw_set("reply", lua.create_function(reply)?)?;
        Ok(exchange)
    }
}

fn message(lua: &Lua, Message { headers, chunks, trailers }: Message) -> mlua::Result<Table> {
    let entries =
        |entries: Vec<(String, String)>| lua.create_sequence_from(entries.into_iter().map(<[_; 2]>::from));
    let message = lua.create_table()?;
    message.raw_set("headers", entries(headers)?)?;
    message.raw_set("chunks", chunks)?;
    message.raw_set("trailers", trailers.map(entries).transpose()?)?;
    Ok(message)
}

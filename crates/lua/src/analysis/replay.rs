//! Plays the handlers' traces along every branch, and into every call, for the faults that depend on order.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use portico_model::{Finding, Str};

use super::Walker;
use super::envoy::{BUFFER, wrong_phase};
use super::lifetimes::{Death, Lifetimes};
use super::trace::{Routine, Step, Subject, Subjects, Wait};
use super::values::Id;
use crate::api::Phase;
use crate::finding::Code;
use crate::limits;

/// Calls multiply the paths. What lies beyond this many steps is left to the simulation.
const MAX_STEPS: usize = 100_000;

impl Walker<'_> {
    pub(super) fn report_replayed(&mut self) {
        let routines = mem::take(&mut self.notes.routines);
        let mut replay = Replay::new(&routines);
        let mut lifetimes = Lifetimes::default();
        for phase in Phase::ALL {
            let sure = Sure { of_response: phase == Phase::Response, ..Sure::default() };
            let play = |handler| replay.call(handler, lifetimes.clone(), sure);
            let ends: Vec<_> = self.handler(phase).functions().filter_map(play).collect();
            lifetimes = Lifetimes::join(&ends, &[Subject::Callee].into()).unwrap_or_default();
            lifetimes.wait(Wait::HandlerEnd, 0);
        }
        for &function in routines.keys() {
            if !replay.called.contains(&function) {
                replay.call(function, Lifetimes::midway(), Sure::default());
            }
        }
        for at in replay.late_responses {
            self.refuse(at, wrong_phase());
        }
        for at in replay.streamed_responses {
            self.refuse(at, streamed_response());
        }
        for (at, (r#type, death)) in replay.dead_uses.into_iter().take(limits::FINDINGS) {
            self.refuse(at, dead_object(r#type, death.cause, &self.files.describe(death.at, at)));
        }
    }
}

fn streamed_response() -> Finding {
    Code::WrongPhase.finding(
        "`respond` cannot be called in a `bodyChunks()` loop, since the request is already on its way",
        "test `content-length` before the loop, or buffer with `body()`",
    )
}

fn dead_object(r#type: &str, cause: Wait, place: &str) -> Finding {
    let call = match cause {
        Wait::HttpCall => "`httpCall`",
        Wait::Body { .. } => "`body()`",
        Wait::Trailers => "`trailers()`",
        Wait::Chunk => "`bodyChunks()`",
        Wait::HandlerEnd => {
            return Code::DeadObject.finding(
                format!("this {type} is kept from `envoy_on_request`, and Envoy has destroyed it since"),
                "use `handle:requestHeaders()`, or pass plain values in `handle:streamInfo():dynamicMetadata()`",
            );
        }
    };
    Code::DeadObject.finding(
        format!("this {type} is used after {call} on {place} has waited, which destroys it"),
        format!("fetch it from the handle again after {call}, or copy what you need from it before"),
    )
}

struct Replay<'a> {
    routines: &'a BTreeMap<Id, Routine>,
    stack: Vec<Id>,
    called: BTreeSet<Id>,
    /// How each call has ended, by all that it depends on.
    outcomes: BTreeMap<(Id, Lifetimes, Sure), Option<Lifetimes>>,
    steps_left: usize,
    dead_uses: BTreeMap<usize, (&'static str, Death)>,
    late_responses: BTreeSet<usize>,
    streamed_responses: BTreeSet<usize>,
}

/// What holds whenever this point is reached.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Sure {
    /// Until a branch in a function that both handlers use, which may tell them apart.
    of_response: bool,
    /// Within a `bodyChunks()` loop, and until a branch in a function that it calls.
    of_streaming: bool,
}

/// One call, and the paths in it that have jumped ahead.
#[derive(Default)]
struct Frame {
    returns: Vec<Lifetimes>,
    breaks: Vec<Lifetimes>,
    gotos: BTreeMap<Str, Vec<Lifetimes>>,
    /// The conditions under which paths have jumped.
    partings: Subjects,
    is_for_responses: bool,
    is_in_chunk_loop: bool,
    sure: Sure,
}

impl<'a> Replay<'a> {
    fn new(routines: &'a BTreeMap<Id, Routine>) -> Self {
        Self {
            routines,
            stack: Vec::new(),
            called: BTreeSet::new(),
            outcomes: BTreeMap::new(),
            steps_left: MAX_STEPS,
            dead_uses: BTreeMap::new(),
            late_responses: BTreeSet::new(),
            streamed_responses: BTreeSet::new(),
        }
    }

    /// Like the other methods, gives `None` if no path comes out at the end.
    fn call(&mut self, function: Id, mut lifetimes: Lifetimes, sure: Sure) -> Option<Lifetimes> {
        let Some(routine) = self.routines.get(&function).filter(|_| !self.stack.contains(&function)) else {
            lifetimes.doubt();
            return Some(lifetimes);
        };
        let key = (function, lifetimes.clone(), sure);
        if let Some(outcome) = self.outcomes.get(&key) {
            return outcome.clone();
        }
        self.called.insert(function);
        self.stack.push(function);
        let mut frame = Frame { is_for_responses: routine.is_for_responses, sure, ..Frame::default() };
        let end = self.block(&routine.steps, lifetimes, &mut frame);
        self.stack.pop();
        frame.returns.extend(end);
        let outcome = Lifetimes::join(&frame.returns, &frame.partings);
        self.outcomes.insert(key, outcome.clone());
        outcome
    }

    fn block(&mut self, steps: &[Step], start: Lifetimes, frame: &mut Frame) -> Option<Lifetimes> {
        let mut lifetimes = Some(start);
        for step in steps {
            lifetimes = match step {
                // A jump back to a label finds it passed, which ends that path.
                Step::Label(label) => {
                    let mut paths = frame.gotos.remove(label).unwrap_or_default();
                    paths.extend(lifetimes);
                    Lifetimes::join(&paths, &frame.partings)
                }
                _ => lifetimes.and_then(|lifetimes| self.step(step, lifetimes, frame)),
            };
        }
        lifetimes
    }

    fn step(&mut self, step: &Step, mut lifetimes: Lifetimes, frame: &mut Frame) -> Option<Lifetimes> {
        self.steps_left = self.steps_left.checked_sub(1)?;
        let jump = |paths: &mut Vec<_>, lifetimes| {
            paths.push(lifetimes);
            None
        };
        match step {
            Step::Fetch(holder) => lifetimes.fetch(holder),
            Step::Copy { to, from } => lifetimes.copy(to, from.as_ref()),
            Step::Use { holder, r#type, at } => match lifetimes.death(holder) {
                Some(death) => drop(self.dead_uses.entry(*at).or_insert_with(|| (r#type, death.clone()))),
                None if *r#type == BUFFER => lifetimes.confirm_body(),
                None => {}
            },
            Step::Wait(cause, at) => lifetimes.wait(*cause, *at),
            Step::Succeed(holder) => lifetimes.succeed(holder),
            Step::Assume(holder) => lifetimes.assume(holder),
            Step::UnknownCall => lifetimes.doubt(),
            Step::MayBreak => {
                frame.partings.insert(Subject::Other);
                frame.breaks.push(lifetimes.clone());
            }
            Step::Label(_) => {}
            Step::Stream => (frame.is_in_chunk_loop, frame.sure.of_streaming) = (true, true),
            Step::Respond(at) => {
                self.late_responses.extend(frame.sure.of_response.then_some(at));
                self.streamed_responses.extend(frame.sure.of_streaming.then_some(at));
                return None;
            }
            Step::Throw => return None,
            Step::Call(function) => return self.call(*function, lifetimes, frame.sure),
            Step::Branch(condition, arms) => return self.branch(condition, arms, &lifetimes, frame),
            Step::Loop(steps) => return self.repeat(steps, lifetimes, frame),
            Step::Break => return jump(&mut frame.breaks, lifetimes),
            Step::Return => return jump(&mut frame.returns, lifetimes),
            Step::Goto(label) => return jump(frame.gotos.entry(label.clone()).or_default(), lifetimes),
        }
        Some(lifetimes)
    }

    fn branch(
        &mut self,
        condition: &Subjects,
        arms: &[Vec<Step>],
        before: &Lifetimes,
        frame: &mut Frame,
    ) -> Option<Lifetimes> {
        let is_callee_known = !condition.contains(&Subject::Callee);
        frame.sure.of_response &= frame.is_for_responses && is_callee_known;
        frame.sure.of_streaming &= frame.is_in_chunk_loop && is_callee_known;
        let within = before.behind(condition);
        let jumps = frame.jumps();
        let ends: Vec<_> = arms.iter().filter_map(|arm| self.block(arm, within.clone(), frame)).collect();
        if frame.jumps() > jumps {
            frame.partings.extend(condition.iter().cloned());
        }
        let mut after = Lifetimes::join(&ends, condition)?;
        if ends.len() == arms.len() {
            after.revoke_excuses(before, &within, &ends);
        }
        Some(after)
    }

    /// A second turn shows what the first has left for it.
    fn repeat(&mut self, steps: &[Step], start: Lifetimes, frame: &mut Frame) -> Option<Lifetimes> {
        let (outer, streaming) =
            (mem::take(&mut frame.breaks), (frame.is_in_chunk_loop, frame.sure.of_streaming));
        if let Some(second) = self.block(steps, start.clone(), frame).filter(|second| *second != start) {
            self.block(steps, second, frame);
        }
        (frame.is_in_chunk_loop, frame.sure.of_streaming) = streaming;
        let mut end = Lifetimes::join(&mem::replace(&mut frame.breaks, outer), &frame.partings)?;
        end.allow_for_no_turn(&start);
        Some(end)
    }
}

impl Frame {
    fn jumps(&self) -> usize {
        self.returns.len() + self.breaks.len() + self.gotos.values().map(Vec::len).sum::<usize>()
    }
}

//! Chooses the scenarios. It starts from the barest request, and varies what the script asks for.
//!
//! Only a run that reached a new line or asked for something new is varied further, so the runs follow the
//! script's branches and stay few.

use std::collections::{BTreeSet, VecDeque};
use std::rc::Rc;

use portico_model::Str;

use super::headers;
use super::scenario::{Body, Call, Change, Input, Scenario, Tls};
use crate::analysis::Constants;
use crate::api::Phase;

/// Of the constants that the script compares with something other than the header at hand.
const MAX_GUESSES: usize = 24;

/// The most promising first.
#[derive(Clone, Copy)]
enum Promise {
    /// Varies an input for the first time.
    First,
    /// Tries one of the script's constants on the off chance.
    Guess,
    /// Varies an input again, on another branch.
    Again,
}

pub(super) struct Explorer<'a> {
    constants: &'a Constants,
    planned: [VecDeque<(Rc<Scenario>, Vec<Change>)>; 3],
    played: BTreeSet<Scenario>,
    asked: BTreeSet<Input>,
}

impl<'a> Explorer<'a> {
    pub(super) fn new(constants: &'a Constants) -> Self {
        let mut explorer =
            Self { constants, planned: Default::default(), played: BTreeSet::new(), asked: BTreeSet::new() };
        explorer.plan(Promise::First, &Rc::default(), Vec::new());
        explorer
    }

    pub(super) fn next_scenario(&mut self) -> Option<Scenario> {
        loop {
            let (base, changes) = self.planned.iter_mut().find_map(VecDeque::pop_front)?;
            let scenario = base.with(&changes);
            if self.played.insert(scenario.clone()) {
                return Some(scenario);
            }
        }
    }

    pub(super) fn learn(&mut self, scenario: Scenario, asked: &[Input], reached_new_lines: bool) {
        let new: Vec<_> = asked.iter().filter(|input| self.asked.insert((*input).clone())).collect();
        if new.is_empty() && !reached_new_lines {
            return;
        }
        let base = Rc::new(scenario);
        // All at once, for conditions such as `a and b`.
        let likeliest = new.iter().filter_map(|input| self.variations(input).into_iter().next()).collect();
        self.plan(Promise::First, &base, likeliest);
        for input in asked {
            let promise = if new.contains(&input) { Promise::First } else { Promise::Again };
            for change in self.variations(input) {
                self.plan(promise, &base, vec![change]);
            }
        }
        for input in new {
            if let Input::Header { phase, name } = input {
                let guesses = self.constants.others.iter().map(Str::as_str);
                for change in header_values(*phase, name, guesses).take(MAX_GUESSES) {
                    self.plan(Promise::Guess, &base, vec![change]);
                }
            }
        }
    }

    fn plan(&mut self, promise: Promise, base: &Rc<Scenario>, changes: Vec<Change>) {
        self.planned[promise as usize].push_back((Rc::clone(base), changes));
    }

    /// The likeliest to open a branch comes first.
    fn variations(&self, input: &Input) -> Vec<Change> {
        let bodies = |phase| {
            [Body::Whole, Body::ChunkedWithTrailers, Body::None].map(|body| Change::Body(phase, body))
        };
        match *input {
            Input::Header { phase, ref name } if name == "content-length" => bodies(phase).into(),
            Input::Header { ref name, .. } if name == ":scheme" || name == "x-forwarded-proto" => {
                self.variations(&Input::Tls)
            }
            Input::Header { phase, ref name } => {
                let compared = self.constants.by_header.get(name).into_iter().flatten().map(Str::as_str);
                let values = compared.filter(|value| !value.is_empty()).take(MAX_GUESSES);
                let values = values.chain(headers::typical_values(name).iter().copied()).chain([""]);
                header_values(phase, name, values)
                    .chain([Change::Header(phase, name.clone(), None)])
                    .collect()
            }
            Input::Body { phase } => bodies(phase).into(),
            Input::Tls => [Tls::ClientCertificate, Tls::Anonymous, Tls::None].map(Change::Tls).into(),
            Input::Call => [Call::Succeeds, Call::Fails, Call::IsDenied, Call::SucceedsWithoutBody]
                .map(Change::Call)
                .into(),
        }
    }
}

fn header_values<'a>(
    phase: Phase,
    name: &Str,
    values: impl Iterator<Item = &'a str>,
) -> impl Iterator<Item = Change> {
    values
        .filter(move |value| headers::can_be(phase, name, value))
        .map(move |value| Change::Header(phase, name.clone(), Some(value.into())))
}

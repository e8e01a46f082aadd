//! Chooses the scenarios. It starts from the barest request, and varies what the script asks and looks for.
//!
//! Only a run that showed something new is varied in full, so the runs follow the script's branches and stay few.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use portico_model::{Edition, Str};

use super::hints::Hint;
use super::scenario::{Change, Field, Input, Scenario};
use super::values;

/// For each edition.
const MAX_RUNS: usize = 320;
/// Of those, the runs that try on another branch what has been tried before.
const MAX_RUNS_AGAIN: usize = 96;

/// The order of runs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Turn {
    edition: Edition,
    is_again: bool,
    /// Its place among the variations of one scenario, so that every branch gets some.
    rank: usize,
    serial: usize,
}

struct Plan {
    base: Rc<Scenario>,
    changes: Vec<Change>,
    /// It is varied further even if it shows nothing new.
    is_base: bool,
}

pub(super) struct Attempt {
    pub scenario: Scenario,
    /// The first edition that makes this run.
    pub edition: Edition,
    is_base: bool,
}

/// What a run showed for the first time.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Progress {
    None,
    /// How a comparison or a search came out.
    Outcome,
    Lines,
}

#[derive(Default)]
pub(super) struct Explorer {
    planned: BTreeMap<Turn, Plan>,
    serial: usize,
    played: BTreeSet<Scenario>,
    /// By edition: all runs, and those that try something again.
    runs: BTreeMap<Edition, (usize, usize)>,
    asked: BTreeSet<Input>,
    /// By a hint's site and the field in which it was tried, what it wanted.
    followed: BTreeMap<(Str, Field), BTreeSet<Str>>,
}

impl Explorer {
    pub(super) fn new() -> Self {
        let mut explorer = Self::default();
        let barest = Plan { base: Rc::default(), changes: Vec::new(), is_base: true };
        explorer.plan(Edition::FIRST, false, [barest]);
        explorer
    }

    pub(super) fn next_attempt(&mut self) -> Option<Attempt> {
        loop {
            let (Turn { edition, is_again, .. }, Plan { base, changes, is_base }) =
                self.planned.pop_first()?;
            let (runs, runs_again) = self.runs.entry(edition).or_default();
            if *runs == MAX_RUNS || (is_again && *runs_again == MAX_RUNS_AGAIN) {
                continue;
            }
            let scenario = base.with(&changes);
            if self.played.insert(scenario.clone()) {
                *runs += 1;
                *runs_again += usize::from(is_again);
                return Some(Attempt { scenario, edition, is_base });
            }
        }
    }

    /// Plans the runs that follow from this one. What has been tried before is tried again only on a new branch.
    pub(super) fn vary(&mut self, attempt: Attempt, asked: &[Input], hints: &[Hint], progress: Progress) {
        let (edition, base) = (attempt.edition, Rc::new(attempt.scenario));
        let plan = |changes| Plan { base: Rc::clone(&base), changes, is_base: false };

        // The latest come first: the branch that this run has opened is likelier to depend on them.
        let (new, old): (Vec<_>, Vec<_>) =
            asked.iter().rev().partition(|&input| self.asked.insert(input.clone()));
        let mut first = Vec::new();
        if new.len() > 1 {
            // All at once, for conditions such as `a and b`.
            let likeliest = new.iter().filter_map(|input| values::variations(input).into_iter().next());
            first.push(Plan { is_base: true, ..plan(likeliest.flatten().collect()) });
        }
        first.extend(new.iter().flat_map(|input| values::variations(input)).map(plan));
        let (texts, is_due) = (texts_read(&base, asked), |hint: &&Hint| hint.kind.since() <= edition);
        let (hinted, hinted_again) = self.follow(hints.iter().filter(is_due), &texts);
        first.extend(hinted.into_iter().map(plan));
        if progress == Progress::Lines {
            first.push(plan(vec![Change::Repeat(true)]));
        }
        self.plan(edition, false, first);

        if progress != Progress::None || attempt.is_base || !new.is_empty() {
            self.plan(edition, true, variations_again(&base, &old).map(plan));
            self.plan(edition, true, hinted_again.into_iter().map(plan));
        }
        for (since, changes) in new.into_iter().flat_map(values::later_variations) {
            self.plan(edition.max(since), false, [plan(changes)]);
        }
        for hint in hints.iter().filter(|hint| !is_due(hint)) {
            let (hinted, _) = self.follow([hint].into_iter(), &texts);
            self.plan(hint.kind.since(), false, hinted.into_iter().map(plan));
        }
    }

    /// What the hints ask for: for the first time, and again.
    fn follow<'a>(
        &mut self,
        hints: impl DoubleEndedIterator<Item = &'a Hint>,
        texts: &[(Field, Str)],
    ) -> (Vec<Vec<Change>>, Vec<Vec<Change>>) {
        let (mut first, mut again) = (Vec::new(), Vec::new());
        for hint in hints.rev() {
            let mut fields = BTreeMap::new();
            for change in hint.changes(texts) {
                let Change::Set(field, _) = &change else { continue };
                let is_first = *fields.entry(field.clone()).or_insert_with(|| {
                    let wanted = self.followed.entry((hint.site.clone(), field.clone())).or_default();
                    wanted.len() < hint.kind.max_values() && wanted.insert(hint.new.as_str().into())
                });
                if is_first { &mut first } else { &mut again }.push(vec![change]);
            }
        }
        (first, again)
    }

    fn plan(&mut self, edition: Edition, is_again: bool, plans: impl IntoIterator<Item = Plan>) {
        for (rank, plan) in plans.into_iter().take(MAX_RUNS).enumerate() {
            self.serial += 1;
            self.planned.insert(Turn { edition, is_again, rank, serial: self.serial }, plan);
        }
    }
}

/// Taking away each input that is there, and adding each that is not, comes before their other values.
fn variations_again(base: &Scenario, inputs: &[&Input]) -> impl Iterator<Item = Vec<Change>> {
    let mut all = Vec::new();
    for input in inputs {
        let mut variations = values::variations(input);
        if matches!(input, Input::Field(field) if base.texts.contains_key(field)) {
            variations.rotate_right(1);
        }
        all.extend(variations.into_iter().enumerate());
    }
    all.sort_by_key(|(order, _)| *order);
    all.into_iter().map(|(_, changes)| changes)
}

/// A script that walks over the headers reads those that it has not asked for, too.
fn texts_read(scenario: &Scenario, asked: &[Input]) -> Vec<(Field, Str)> {
    let asked = asked.iter().filter_map(|input| match input {
        Input::Field(field) => Some(field),
        _ => None,
    });
    let fields: BTreeSet<_> = asked.chain(scenario.texts.keys()).collect();
    fields.into_iter().filter_map(|field| Some((field.clone(), scenario.text(field)?))).collect()
}

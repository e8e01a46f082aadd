//! Which of Envoy's objects are dead at one point of a handler.
//!
//! An object may be dead on some paths only, and a later condition may steer those paths away from its use. So a
//! death remembers what it depends on, and is excused behind any condition that may be about the same.

use std::collections::{BTreeMap, BTreeSet};

use super::trace::{Holder, Subject, Subjects, Wait};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Death {
    pub cause: Wait,
    pub at: usize,
    /// Empty if it is dead on every path.
    depends_on: Subjects,
    excuses: usize,
    is_excused_by_last_branch: bool,
    /// What may be true on a path where it is dead, such as the result of the call that has waited.
    witnesses: BTreeSet<Holder>,
}

impl Death {
    fn is_same_as(&self, other: &Self) -> bool {
        (self.at, &self.depends_on) == (other.at, &other.depends_on)
    }

    fn may_be_avoided_by(&self, condition: &Subjects) -> bool {
        let is_vague = |subject: &Subject| !matches!(subject, Subject::Header(_) | Subject::Body);
        let may_be_related =
            self.depends_on.iter().chain(condition).any(is_vague) || !self.depends_on.is_disjoint(condition);
        condition.contains(&Subject::Callee) || (!self.depends_on.is_empty() && may_be_related)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Lifetimes {
    /// `None` is an object that is alive.
    objects: BTreeMap<Holder, Option<Death>>,
    /// If so, `body()` and `trailers()` need not wait.
    may_have_body: bool,
}

impl Lifetimes {
    /// For a function of which it is not known what has come before.
    pub(super) fn midway() -> Self {
        Self { may_have_body: true, ..Self::default() }
    }

    pub(super) fn fetch(&mut self, holder: &Holder) {
        self.objects.insert(holder.clone(), None);
    }

    pub(super) fn copy(&mut self, to: &Holder, from: Option<&Holder>) {
        for Death { witnesses, .. } in self.deaths() {
            if from.is_some_and(|from| witnesses.contains(from)) {
                witnesses.insert(to.clone());
            } else {
                witnesses.remove(to);
            }
        }
        match from.and_then(|from| self.objects.get(from)).cloned() {
            Some(life) => self.objects.insert(to.clone(), life),
            None => self.objects.remove(to),
        };
    }

    pub(super) fn succeed(&mut self, holder: &Holder) {
        for death in self.deaths().filter(|death| death.depends_on.is_empty()) {
            death.witnesses.insert(holder.clone());
        }
    }

    /// A test that a witness passes does not turn its path away, and so is no excuse.
    pub(super) fn assume(&mut self, holder: &Holder) {
        for death in self.deaths().filter(|death| death.witnesses.contains(holder)) {
            death.excuses -= usize::from(death.is_excused_by_last_branch);
        }
    }

    pub(super) fn death(&self, holder: &Holder) -> Option<&Death> {
        self.any_death(holder).filter(|death| death.excuses == 0)
    }

    fn any_death(&self, holder: &Holder) -> Option<&Death> {
        self.objects.get(holder)?.as_ref()
    }

    pub(super) fn wait(&mut self, cause: Wait, at: usize) {
        let depends_on = match cause {
            Wait::HttpCall | Wait::Chunk | Wait::HandlerEnd => Subjects::new(),
            Wait::Body { .. } | Wait::Trailers if self.may_have_body => return,
            Wait::Body { always_gives_buffer: true } => [Subject::Other].into(),
            Wait::Body { .. } | Wait::Trailers => [Subject::Body].into(),
        };
        for life in self.objects.values_mut() {
            if life.as_ref().is_none_or(|death| depends_on.is_empty() && !death.depends_on.is_empty()) {
                let witnesses = [Holder::Result(at)].into();
                *life = Some(Death {
                    cause,
                    at,
                    depends_on: depends_on.clone(),
                    excuses: 0,
                    is_excused_by_last_branch: false,
                    witnesses,
                });
            }
        }
        match cause {
            Wait::HttpCall => {}
            Wait::HandlerEnd => {
                // The next handler's tables may be others, with fields of the same names.
                self.objects.retain(|holder, _| matches!(holder, Holder::Variable(_)));
                self.may_have_body = false;
            }
            Wait::Body { .. } | Wait::Trailers | Wait::Chunk => self.may_have_body = true,
        }
    }

    /// The code has used a buffer, so there is a body, and the handler has waited for it.
    pub(super) fn confirm_body(&mut self) {
        for death in self.deaths().filter(|death| death.depends_on.iter().eq([&Subject::Body])) {
            death.depends_on.clear();
            death.excuses = 0;
        }
    }

    /// Code that cannot be followed has run.
    pub(super) fn doubt(&mut self) {
        self.objects.retain(|holder, life| life.is_none() && !matches!(holder, Holder::Field(_)));
        self.may_have_body = true;
    }

    /// As it is within a branch on `condition`.
    pub(super) fn behind(&self, condition: &Subjects) -> Self {
        let mut behind = self.clone();
        for death in behind.deaths() {
            death.is_excused_by_last_branch = death.may_be_avoided_by(condition);
            death.excuses += usize::from(death.is_excused_by_last_branch);
        }
        behind
    }

    /// Takes back the excuses of a branch that has turned no path away, for the objects that it has not touched.
    pub(super) fn revoke_excuses(&mut self, before: &Self, within: &Self, ends: &[Self]) {
        for (holder, life) in &before.objects {
            let (Some(death), Some(excused)) = (life, within.any_death(holder)) else { continue };
            let is_untouched = |end: &Self| {
                end.any_death(holder).is_some_and(|it| it.is_same_as(death) && it.excuses <= excused.excuses)
            };
            if ends.iter().all(is_untouched)
                && let Some(Some(joined)) = self.objects.get_mut(holder)
            {
                joined.excuses = death.excuses;
            }
        }
    }

    /// After a loop that began at `start`, and may have had no turn.
    pub(super) fn allow_for_no_turn(&mut self, start: &Self) {
        for (holder, life) in &mut self.objects {
            if let Some(death) = life
                && start.any_death(holder).is_none_or(|before| !before.is_same_as(death))
            {
                death.depends_on.insert(Subject::Other);
            }
        }
    }

    /// Where paths meet again that were parted by `condition`. `None` if none gets there.
    pub(super) fn join(paths: &[Self], condition: &Subjects) -> Option<Self> {
        let is_callers_choice = condition.contains(&Subject::Setting) || condition.contains(&Subject::Callee);
        let holders: BTreeSet<_> = paths.iter().flat_map(|path| path.objects.keys()).collect();
        let objects = holders.into_iter().map(|holder| {
            let deaths: Vec<_> = paths.iter().filter_map(|path| path.any_death(holder)).collect();
            let death = deaths.first().map(|&first| {
                let mut death = first.clone();
                for other in &deaths {
                    death.depends_on.extend(other.depends_on.iter().cloned());
                    death.witnesses.extend(other.witnesses.iter().cloned());
                    death.excuses = death.excuses.max(other.excuses);
                }
                if deaths.len() < paths.len() {
                    death.depends_on.extend(condition.iter().cloned());
                    death.excuses += usize::from(is_callers_choice);
                }
                death
            });
            (holder.clone(), death)
        });
        let may_have_body = paths.iter().any(|path| path.may_have_body);
        (!paths.is_empty()).then(|| Self { objects: objects.collect(), may_have_body })
    }

    fn deaths(&mut self) -> impl Iterator<Item = &mut Death> {
        self.objects.values_mut().flatten()
    }
}

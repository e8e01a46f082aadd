//! A queue that is fair between owners.

use std::collections::{HashMap, VecDeque};

use portico_model::Str;

/// Owners take turns. An owner's turns go to its oldest and its newest item alternately, so that a fresh
/// edit does not wait for the owner's whole backlog, and the backlog still drains.
pub(super) struct FairQueue<T> {
    turns: VecDeque<Str>,
    backlogs: HashMap<Str, Backlog<T>>,
}

struct Backlog<T> {
    items: VecDeque<T>,
    newest_next: bool,
}

impl<T> Default for FairQueue<T> {
    fn default() -> Self {
        Self { turns: VecDeque::new(), backlogs: HashMap::new() }
    }
}

impl<T> FairQueue<T> {
    pub(super) fn push(&mut self, owner: &Str, item: T) {
        let backlog = self.backlogs.entry(owner.clone()).or_insert_with(|| {
            self.turns.push_back(owner.clone());
            Backlog { items: VecDeque::new(), newest_next: false }
        });
        backlog.items.push_back(item);
    }

    pub(super) fn pop(&mut self) -> Option<T> {
        let owner = self.turns.pop_front()?;
        let backlog = self.backlogs.get_mut(&owner)?;
        let item = if backlog.newest_next { backlog.items.pop_back() } else { backlog.items.pop_front() };
        backlog.newest_next = !backlog.newest_next;
        if backlog.items.is_empty() {
            self.backlogs.remove(&owner);
        } else {
            self.turns.push_back(owner);
        }
        item
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn owners_take_turns_and_work_from_both_ends() {
        let mut queue = FairQueue::default();
        for item in ["a1", "a2", "a3", "a4", "b1", "b2", "c1"] {
            queue.push(&item[..1].into(), item);
        }
        let order: Vec<_> = std::iter::from_fn(|| queue.pop()).collect();
        assert_eq!(order, ["a1", "b1", "c1", "a4", "b2", "a2", "a3"]);
    }
}

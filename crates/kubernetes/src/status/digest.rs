//! Tells whether Portico's shares of two statuses differ, without keeping either.

use std::hash::{BuildHasher, Hash, RandomState};
use std::sync::LazyLock;

use serde_json::Value;

use super::merge::{Section, TIME, is_own_condition, items};

/// Random, so that nobody can write a status that passes for the one that Portico wants.
static HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::new);

/// Stands for all of a status that is Portico's, apart from times and the order of entries.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Digest(u64);

impl Digest {
    pub(super) const NOTHING: Self = Self(0);

    pub(super) fn of(holder: &Value, controller_name: &str) -> Self {
        let of_entries = |list: &Value, is_own: &dyn Fn(&Value) -> bool| {
            let own = items(list).iter().filter(|entry| is_own(entry));
            Self::of_set(own.map(|entry| Self::of(entry, controller_name)))
        };
        let share_of = |field: &str, value: &Value| match Section::named(field) {
            Some(section) => of_entries(value, &|entry| section.is_own(entry, controller_name)),
            None if field == "conditions" => of_entries(value, &is_own_condition),
            None if field == TIME || value.is_null() => Self::NOTHING,
            None if value.as_array().is_some_and(Vec::is_empty) => Self::NOTHING,
            None => Self::of_value(value),
        };
        let fields = holder.as_object().into_iter().flatten();
        let shares = fields.map(|(field, value)| (field, share_of(field, value)));
        Self::of_set(shares.filter(|(_, share)| *share != Self::NOTHING))
    }

    pub(super) fn of_value(value: &impl Hash) -> Self {
        Self(HASHER.hash_one(value))
    }

    /// A sum, so order makes no difference.
    fn of_set(members: impl Iterator<Item = impl Hash>) -> Self {
        Self(members.map(|member| HASHER.hash_one(member)).fold(0, u64::wrapping_add))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn digest(status: Value) -> Digest {
        Digest::of(&status, "portico.dev/test")
    }

    #[test]
    fn order_times_and_empty_lists_make_no_difference() {
        let (a, b) = (json!({"type": "Accepted"}), json!({"type": "Programmed"}));
        assert_eq!(
            digest(json!({"conditions": [a, b], "addresses": []})),
            digest(json!({"conditions": [b, {"type": "Accepted", TIME: "then"}]}))
        );
    }

    #[test]
    fn values_that_change_places_make_a_difference() {
        let counts = |a: u8, b: u8| {
            digest(
                json!({"listeners": [{"name": "a", "attachedRoutes": a}, {"name": "b", "attachedRoutes": b}]}),
            )
        };
        assert_ne!(counts(1, 2), counts(2, 1));
        assert_ne!(digest(json!({"a": "x", "b": "y"})), digest(json!({"a": "y", "b": "x"})));
    }
}

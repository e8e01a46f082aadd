//! Computation in which the work follows the change.
//!
//! - An [`Input`] is a [`Table`] that the caller writes.
//! - An [`Index`] groups a table's keys by something in their rows.
//! - A [`Projection`] cuts a table's rows into smaller ones, so that a reader depends only on its own.
//! - A [`Collation`] keeps sorted lists, to which many rows each give a few items.
//! - A [`Step`] is a table with one computed row for each key of its [`Domain`]. It looks things up only
//!   through [`Reads`], which records every lookup, misses included.
//!
//! In each [`Pass`] the caller brings all of them up to date, in a fixed order in which each reads only
//! earlier ones. A row is computed again only if something that it read has changed, and a result equal to
//! the last one ends the matter there.

mod collation;
mod index;
mod multimap;
mod pass;
mod projection;
mod readers;
mod step;
mod table;
#[cfg(test)]
mod tests;

pub use collation::Collation;
pub use index::Index;
pub use pass::{Pass, Reads};
pub use projection::Projection;
pub use step::{Domain, Step};
pub use table::{Input, RowChange, Table};

pub trait Key: Ord + std::hash::Hash {}

impl<T: Ord + std::hash::Hash> Key for T {}

/// `collect` would bring a sort for each type, and together those are half a megabyte of code.
fn set_of<T: Ord>(members: impl IntoIterator<Item = T>) -> std::collections::BTreeSet<T> {
    let mut set = std::collections::BTreeSet::new();
    set.extend(members);
    set
}

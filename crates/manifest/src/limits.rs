//! How much input is too much. `docs/input.md` states the same numbers.

pub(crate) const MIB: usize = 1 << 20;

pub(crate) const FILE_BYTES: usize = 256 * MIB;
/// Of one object as JSON: the most that the API server takes in a request.
pub(crate) const OBJECT_BYTES: usize = 3 * MIB;
pub(crate) const NESTING: usize = 100;

/// A value weighs this, plus the bytes of its text.
pub(crate) const VALUE_WEIGHT: usize = 16;
/// Of one document or one item of a `List`, with its aliases expanded.
pub(crate) const MANIFEST_WEIGHT: usize = 16 * MIB;
/// Aliases may add this many times a document's length to its weight.
pub(crate) const ALIAS_GROWTH: usize = 200;

/// More mistakes than this in one object have a common cause.
pub(crate) const PROBLEMS_PER_OBJECT: usize = 20;

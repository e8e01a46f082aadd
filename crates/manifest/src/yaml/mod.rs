//! YAML and JSON, read as kubectl reads them: `split` finds the documents of a file, `parse` makes a
//! [`Node`] of one, and `scalar` says what a word means.

mod node;
mod parse;
mod scalar;
mod split;

pub(crate) use node::{Data, DuplicateKey, Node, Span};
pub(crate) use parse::{ParseError, parse};
pub(crate) use split::documents;

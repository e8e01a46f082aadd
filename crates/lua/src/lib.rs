//! Script to verdict.

mod checker;
mod finding;
mod judge;
mod limits;
mod protocol;
mod sandbox;

pub use checker::{Checker, SandboxCommand, check_all};
pub use sandbox::serve;

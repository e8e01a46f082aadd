//! Lua as a team keeps it in its folders, and what `portico lua` does with it.
//!
//! - `search` finds what some paths hold. A `program` is an entry point and its modules, each a `file`; `scan`
//!   tells which neighbours a script needs. `config_map` finds the programs that manifests hold.
//! - `cases` reads a team's cases and judges their outcomes, and `coverage` adds up the lines that they reach.
//! - `live` plays cases through a real Envoy.
//! - `bundle` makes one ConfigMap or one file of a program.

pub mod bundle;
mod cases;
mod config_map;
mod coverage;
mod file;
pub mod live;
mod program;
mod scan;
mod search;

pub use cases::{Case, Mismatch, Suite, case_files, is_case_file};
pub use config_map::StoredProgram;
pub use coverage::{FileCoverage, LineCoverage};
pub use file::TextFile;
pub use program::LocalProgram;
pub use search::Found;

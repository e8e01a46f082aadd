//! A program in one piece: a [`config_map`] for Portico, or a [`single_file`] for any Envoy.

mod config_map;
mod single_file;

pub use config_map::{ConfigMapError, config_map, default_name};
use portico_api::Diagnostic;
use portico_manifest::Problem;
pub use single_file::single_file;

use crate::program::LocalProgram;

/// What a ConfigMap holds, and the most that Portico checks.
const MOST_BYTES: usize = 1 << 20;

/// Names the largest file, which is the first place to look.
fn too_large(program: &LocalProgram, bytes: usize) -> Option<Problem> {
    let largest = program.files().max_by_key(|file| file.text.len()).filter(|_| bytes > MOST_BYTES)?;
    let message = format!("the bundle would have {bytes} bytes, and the limit is 1 MiB");
    let help = format!(
        "split the program; its largest file is {}, with {} bytes",
        largest.name(),
        largest.text.len()
    );
    Some(program.entry.problem(Diagnostic::error("bundle-too-large", message, help), None))
}

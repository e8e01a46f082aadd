//! What the pure crates need from the machine.

use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::Context;
use portico_lua::SandboxCommand;

/// Scripts are checked by another process of this same program.
pub(crate) fn sandbox_command() -> anyhow::Result<SandboxCommand> {
    let program = std::env::current_exe().context("cannot find this program, which checks Lua scripts")?;
    Ok(SandboxCommand { program, args: vec!["lua".into(), "sandbox".into()] })
}

pub(crate) fn unix_seconds() -> i64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |elapsed| elapsed.as_secs().cast_signed())
}

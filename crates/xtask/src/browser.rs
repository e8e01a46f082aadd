//! `cargo xtask browser`: the dashboard's tests.

use std::process::Command;

use anyhow::Result;

use crate::process::Run;
use crate::workspace;

const TEST: &str = "browser";

pub(crate) fn run() -> Result<()> {
    let built =
        workspace::build_debug(&["--features", "portico-e2e/browser", "--bin", "portico", "--test", TEST])?;
    let mut tests = Command::new(built.executable(TEST)?);
    tests.args(["--test-threads", "1", "--nocapture"]).env("PORTICO", built.executable("portico")?).run()
}

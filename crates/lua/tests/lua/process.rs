//! The sandbox process, as `/proc` shows it.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};

use crate::{GOOD, Rig, SANDBOX, STUCK, eventually, strict};

fn is_gone(pid: i32) -> bool {
    !Path::new(&format!("/proc/{pid}")).exists()
}

fn is_confined(pid: i32) -> bool {
    let limits = fs::read_to_string(format!("/proc/{pid}/limits")).unwrap_or_default();
    limits.lines().any(|line| line.split_whitespace().eq(["Max", "open", "files", "0", "0", "files"]))
}

/// The sandbox of the slow lane, which is the second to start, once it is at work.
fn slow_sandbox(rig: &Rig) -> i32 {
    eventually("the slow lane runs", || rig.pids().get(1).copied().filter(|&pid| is_confined(pid)))
}

#[test]
fn it_has_nothing_of_its_parent_and_ends_with_the_checker() {
    let rig = Rig::with_prelude("exec 7</dev/zero");
    rig.checker.submit("team", strict(STUCK));
    let pid = slow_sandbox(&rig);
    assert_eq!(fs::read_dir(format!("/proc/{pid}/fd")).unwrap().count(), 3);
    let environment = fs::read_to_string(format!("/proc/{pid}/environ")).unwrap();
    assert!(std::env::var("CARGO_MANIFEST_DIR").is_ok() && !environment.contains("CARGO"), "{environment}");
    drop(rig.checker);
    eventually("it is gone", || is_gone(pid).then_some(()));
    assert_eq!(rig.verdicts.try_iter().count(), 0);
}

#[test]
fn one_that_is_killed_is_replaced_and_the_script_not_blamed() {
    let rig = Rig::new();
    rig.checker.submit("team", strict(&format!("for i = 1, 1e7 do end {GOOD}")));
    kill_process(Pid::from_raw(slow_sandbox(&rig)).unwrap(), Signal::KILL).unwrap();
    assert!(rig.next().1.is_accepted());
    assert_eq!(rig.pids().len(), 3);
}

#[test]
fn an_idle_one_ends() {
    let rig = Rig::new();
    assert!(rig.check(strict(GOOD)).is_accepted());
    eventually("it is gone", || rig.pids().into_iter().all(is_gone).then_some(()));
    assert!(rig.check(strict(&format!("{GOOD} -- later"))).is_accepted());
}

#[test]
fn a_busy_one_ends_without_an_answer_when_its_parent_is_gone() {
    let mut sandbox = Command::new(SANDBOX).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let request = serde_json::json!({
        "job": { "Check": strict(STUCK) },
        "grants": { "files": {}, "variables": {} },
        "lane": "Slow",
    });
    // A parent's death closes the pipe, however it dies.
    writeln!(sandbox.stdin.take().unwrap(), "{request}").unwrap();
    let output = sandbox.wait_with_output().unwrap();
    assert!(output.status.success());
    assert_eq!(String::from_utf8(output.stdout).unwrap().lines().count(), 1, "only the greeting");
}

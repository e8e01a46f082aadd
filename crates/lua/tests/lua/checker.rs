//! Caching, fairness, and sandboxes that fail.

use std::fs;

use portico_lua::{SandboxCommand, check_all};
use portico_model::ValidationMode;

use crate::{ENDLESS, GOOD, Rig, STUCK, codes, eventually, in_mode, strict};

#[test]
fn disabled_starts_no_process() {
    let rig = Rig::new();
    assert!(rig.check(in_mode(ValidationMode::Disabled, "not Lua\0")).is_accepted());
    assert!(rig.pids().is_empty());
}

#[test]
fn the_same_script_is_checked_once_and_answered_each_time() {
    let rig = Rig::new();
    // This ends its sandbox, so each real check would start another.
    let check = strict("pcall(('').dump)");
    rig.checker.submit("a", check.clone());
    rig.checker.submit("b", check.clone());
    let verdicts = [rig.next().1, rig.next().1, rig.check(check.clone())];
    assert!(verdicts.iter().all(|verdict| codes(verdict) == ["lua-forbidden"]));
    assert_eq!(rig.pids().len(), 1);
    assert!(rig.check(in_mode(ValidationMode::InsecureSyntax, &check.program.main)).is_accepted());
}

#[test]
fn endless_scripts_hold_up_neither_their_neighbours_nor_other_owners() {
    let rig = Rig::new();
    for n in 0..200 {
        rig.checker.submit("noisy", strict(&format!("{} -- {n}", [ENDLESS, STUCK][n % 2])));
    }
    for owner in ["quiet", "noisy"] {
        rig.checker.submit(owner, strict(&format!("{GOOD} -- {owner}")));
    }
    // This one needs the slow lane too.
    rig.checker.submit("quiet", strict(&format!("for i = 1, 1e6 do end {GOOD}")));
    let (mut accepted, mut refused) = (0, 0);
    while accepted < 3 {
        *(if rig.next().1.is_accepted() { &mut accepted } else { &mut refused }) += 1;
    }
    assert!(refused < 20, "{refused} endless scripts went first");
}

#[test]
fn a_cancelled_check_gets_no_verdict_until_it_is_submitted_again() {
    let rig = Rig::with_prelude("until [ -e go ]; do sleep 0.05; done");
    let [cancelled, kept] = ["a", "b"].map(|name| strict(&format!("{GOOD} -- {name}")));
    rig.checker.submit("team", cancelled.clone());
    eventually("it runs", || rig.pids().pop());
    rig.checker.cancel(&cancelled);
    rig.checker.submit("team", kept.clone());
    fs::write(rig.file("go"), "").unwrap();
    assert_eq!(rig.next().0, kept);
    assert!(rig.check(cancelled).is_accepted());
    drop(rig.checker);
    assert_eq!(rig.verdicts.try_iter().count(), 0);
}

#[test]
fn a_sandbox_that_cannot_start_refuses_and_says_why() {
    for (program, cause) in
        [("/no/such/portico", "/no/such/portico"), ("echo", "unreadable"), ("false", "exit status: 1")]
    {
        let command = SandboxCommand { program: program.into(), args: vec!["hello".into()] };
        let verdict = check_all(command, vec![strict(GOOD)]).remove(0);
        assert_eq!(codes(&verdict), ["lua-sandbox-failed"]);
        assert!(verdict.errors[0].message.contains(cause), "{verdict:?}");
    }
}

#[test]
fn a_failure_of_the_sandbox_is_not_remembered() {
    let rig = Rig::with_prelude("[ -e mended ] || kill -9 $$");
    assert_eq!(codes(&rig.check(strict(GOOD))), ["lua-sandbox-failed"]);
    fs::write(rig.file("mended"), "").unwrap();
    assert!(rig.check(strict(GOOD)).is_accepted());
}

//! `portico run` as a process: its Envoys, its addresses and its log.

use std::process::Command;

use rustix::process::Signal;
use serde_json::Value;

use crate::harness::{ENVOY, Folder, Running, busy_port, finish, free_port, get, signal, status};
use crate::manifests::{DENY, MISSPELT, gateway, named_gateway, policy, route};

fn shop() -> Folder {
    Folder::new(&[&gateway(free_port()), &route("shop")])
}

/// The live members of a process group. The dead may wait a while for their new parent to reap them.
fn members(group: &str) -> usize {
    let all = finish(Command::new("ps").args(["-A", "-o", "pgid=,stat="]), "").exits(0).stdout;
    all.lines().filter(|line| line.split_whitespace().next() == Some(group) && !line.contains('Z')).count()
}

fn group_of(pid: u32) -> String {
    finish(Command::new("ps").args(["-o", "pgid=", "-p", &pid.to_string()]), "").exits(0).stdout.trim().into()
}

#[test]
fn a_killed_envoy_is_restarted() {
    let folder = shop();
    let running = folder.serve("--echo");
    signal(running.envoy_pid(0), Signal::KILL);
    running.says("restarting it");
    assert_ne!(running.envoy_pid(0), running.envoy_pid(1));
    running.until_status(&running.url("/shop"), 200);
}

#[test]
fn no_process_is_left_however_portico_ends() {
    for how in [Signal::INT, Signal::TERM, Signal::KILL] {
        let folder = shop();
        let mut running = folder.serve("");
        let group = group_of(running.envoy_pid(0));
        assert_ne!(members(&group), 0);
        let ended = running.end_by(how);
        if how == Signal::KILL {
            running.until("Envoy to end", || (members(&group) == 0).then_some(()));
        } else {
            assert_eq!((ended.code(), members(&group)), (Some(0), 0));
        }
    }
}

#[test]
fn envoys_come_and_go_with_their_gateways() {
    let folder = shop();
    let running = folder.serve("--echo");
    folder.write("inner.yaml", &named_gateway("inner", free_port()));
    let inner = format!("http://{}/", running.word_after("Gateway default/inner listens on "));
    assert_eq!(status(&inner), 404);

    let group = group_of(running.envoy_pid(1));
    std::fs::remove_file(folder.path().join("inner.yaml")).unwrap();
    running.says("Gateway default/inner is gone");
    assert_eq!((members(&group), status(&inner), status(&running.url("/shop"))), (0, 0, 200));
}

#[test]
fn a_busy_port_is_moved_and_so_is_one_that_two_gateways_want() {
    let (_holder, busy) = busy_port();
    let shared = free_port();
    let folder = Folder::new(&[
        &gateway(busy),
        &named_gateway("one", shared),
        &named_gateway("two", shared),
        &route("shop"),
    ]);
    let running = folder.serve("--echo");
    assert!(running.says(&format!("moved port {busy} of Gateway default/edge to ")).ends_with("is in use"));
    assert_eq!(status(&running.url("/shop")), 200);
    running.says(&format!("moved port {shared} of Gateway default/two to "));
    assert_ne!(running.word_after("default/one listens on "), running.word_after("default/two listens on "));
}

#[test]
fn two_runs_of_one_folder_share_nothing() {
    let folder = shop();
    let (first, second) = std::thread::scope(|scope| {
        let first = scope.spawn(|| folder.serve("--echo"));
        let second = folder.serve("");
        (first.join().unwrap(), second)
    });
    assert_ne!(first.admin(""), second.admin(""));
    assert_eq!((status(&first.url("/shop")), status(&second.url("/shop"))), (200, 500));
}

#[test]
fn an_address_that_was_asked_for_is_not_moved() {
    let (_holder, busy) = busy_port();
    let failed = shop().portico(&format!("run . --no-envoy --admin 127.0.0.1:{busy}")).exits(2);
    failed.complains(&format!("cannot listen on 127.0.0.1:{busy} for --admin"));
}

#[test]
fn once_ready_the_guard_is_in_force_and_the_metrics_show_it() {
    let port = free_port();
    let folder = Folder::new(&[&gateway(port - 1000), &route("shop"), &policy("shop", DENY)]);
    let running = folder.serve("--echo --port-offset 1000 --xds-protocol sotw");
    assert_eq!(status(&format!("http://127.0.0.1:{port}/shop")), 403);
    running.says("# HTTPRoute default/shop, behind EnvoyExtensionPolicy default/guard");

    let metrics = get(&running.admin("/metrics")).prints("portico_xds_connected_proxies 1\n");
    let metrics = metrics.prints("portico_lua_verdicts_total{verdict=\"accepted\"} 1\n");
    let metrics = metrics.prints("portico_xds_rejections_total{type=\"routes\"} 0\n");
    for timer in ["portico_compile_duration_seconds_count ", "portico_xds_ack_duration_seconds_count "] {
        assert!(
            metrics.stdout.contains(timer) && !metrics.stdout.contains(&format!("{timer}0\n")),
            "{timer}"
        );
    }
}

#[test]
fn the_users_own_envoy_is_served_and_its_busy_port_is_tried_again() {
    let (holder, port) = busy_port();
    let folder = Folder::new(&[&gateway(port), &route("shop")]);
    let running = Running::start(&mut folder.command("run . --no-envoy --echo"));
    let bootstrap =
        folder.portico(&format!("render . --to bootstrap --xds {}", running.word_after("xDS on ")));
    let _envoy = Running::start(Command::new(&*ENVOY).args([
        "--disable-hot-restart",
        "--config-yaml",
        &bootstrap.stdout,
    ]));

    assert!(running.says("error[rejected-by-envoy]").contains("in use"));
    drop(holder);
    running.until_status(&format!("http://127.0.0.1:{port}/shop"), 200);
    running.says("Cleared: rejected-by-envoy in Gateway default/edge");
    assert!(running.lines_with("Envoy started").is_empty());
}

#[test]
fn a_json_log_is_json_throughout() {
    let folder = Folder::new(&[&gateway(free_port()), &route("shop"), MISSPELT]);
    let running = folder.serve("--echo --log-format json --log-level info,envoy=debug");
    running.says("curl ");
    let events: Vec<Value> =
        running.lines().iter().map(|line| serde_json::from_str(line).expect(line)).collect();
    assert!(events.iter().any(|event| event["code"] == "unknown-field" && event["level"] == "ERROR"));
    assert!(events.iter().any(|event| event["target"] == "envoy" && event["gateway"] == "default/edge"));
}

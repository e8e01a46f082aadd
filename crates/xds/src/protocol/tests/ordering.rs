use std::time::Duration;

use super::VARIANTS;
use super::rig::{Rig, SITE};
use crate::Options;
use crate::ResourceType::{Cluster, Endpoints, Extension, Routes, Secret};
use crate::protocol::{Notice, Variant};

const LONG: Duration = Duration::from_secs(3600);
const SWITCH: &str = "backend b; routes r >b; -backend a";

#[test]
fn a_backend_switch_makes_before_it_breaks() {
    for mut rig in VARIANTS.map(|it| Rig::warm(it, SITE)) {
        let expected = rig.either("cluster b; endpoints b; routes r", "cluster a b; endpoints b; routes r");
        assert_eq!(rig.apply(SWITCH), expected);
        assert!(rig.is_synced());
        assert_eq!(rig.wait(rig.options.grace - Duration::from_millis(1)), "");
        let expected = rig.either("cluster -a; endpoints -a", "cluster b; endpoints a");
        assert_eq!(rig.wait(Duration::from_millis(1)), expected);
        assert_eq!(rig.session.backlog(), 0);
    }
}

#[test]
fn no_change_is_no_push_and_changes_merge_behind_the_one_in_flight() {
    for mut rig in VARIANTS.map(|it| Rig::warm(it, SITE)) {
        assert_eq!(rig.apply(SITE), "");
        (1..=5).for_each(|edit| rig.publish(&format!("routes r >a {edit}")));
        assert_eq!(rig.settle(), "routes r; routes r");
        rig.publish("routes r >a 6");
        rig.publish("routes r >a 7; backend unused");
        rig.publish("routes r >a 6; -backend unused");
        assert_eq!(rig.settle().matches("routes").count(), 1);
    }
}

#[test]
fn a_changed_cluster_gets_its_endpoints_again_and_a_listener_its_secrets() {
    for mut rig in VARIANTS.map(|it| Rig::warm(it, SITE)) {
        assert_eq!(rig.apply("cluster a 2"), "cluster a; endpoints a");
        assert_eq!(rig.apply("listener l >r $s 2"), "listener l; secret s");
        assert_eq!(rig.apply("endpoints a 2"), "endpoints a");
    }
}

#[test]
fn a_listener_gets_its_scopes_again_and_an_old_scope_outlasts_the_drain() {
    for mut rig in VARIANTS.map(|it| Rig::warm(it, "backend a; routes r >a; scope x >r; listener l scoped")) {
        assert_eq!(rig.apply("listener l scoped 2"), "listener l; scope x");
        rig.apply("backend b; routes q >b; scope y >q; listener l scoped 3; -scope x; -routes r; -backend a");
        assert_eq!(rig.wait(rig.options.drain - Duration::from_secs(1)), "");
        assert!(rig.holds(Routes, "q") && rig.holds(Routes, "r") && rig.holds(Cluster, "a"));
        rig.wait(LONG);
        assert!(!rig.holds(Routes, "r") && !rig.holds(Cluster, "a") && rig.is_synced());
        assert_eq!(rig.session.backlog(), 0);
    }
}

#[test]
fn a_cluster_without_endpoints_is_told_that_it_has_none() {
    for mut rig in VARIANTS.map(|it| Rig::warm(it, "")) {
        assert_eq!(rig.apply("cluster a"), "cluster a; endpoints a");
        assert!(rig.proxy.warming.is_empty());
    }
}

#[test]
fn routes_wait_for_clusters_but_not_for_ever() {
    for mut rig in VARIANTS.map(|it| Rig::warm(it, SITE)) {
        rig.proxy.silent_on = Some(Cluster);
        assert!(!rig.apply(SWITCH).contains("routes"));
        assert_eq!(rig.apply("secret s 2"), "secret s");
        assert_eq!(rig.wait(rig.options.patience), "routes r");
        assert!(!rig.is_synced());
        rig.proxy.silent_on = None;
        rig.settle();
        assert!(rig.is_synced());
    }
}

#[test]
fn steady_edits_starve_neither_routes_nor_removals() {
    for mut rig in VARIANTS.map(|it| Rig::warm(it, "backend b0; routes r >b0; listener l >r")) {
        for n in 1..=300 {
            rig.publish(&format!("backend b{n}; routes r >b{n}; -backend b{}", n - 1));
            rig.now += Duration::from_millis(100);
            rig.deliver_response();
            rig.deliver_request();
            rig.deliver_request();
        }
        assert!(rig.proxy.held(Routes)["r"].body.to_vec().starts_with(b"r >b29"));
        assert!(rig.proxy.held(Cluster).keys().all(|it| it[1..].parse::<u32>().unwrap() > 200));
    }
}

#[test]
fn a_cluster_stays_until_routes_are_acknowledged() {
    for mut rig in VARIANTS.map(|it| Rig::warm(it, SITE)) {
        rig.proxy.silent_on = Some(Routes);
        rig.apply(SWITCH);
        assert_eq!(rig.wait(LONG), "");
        rig.proxy.silent_on = None;
        rig.wait(rig.options.grace);
        assert!(!rig.holds(Cluster, "a") && !rig.holds(Endpoints, "a"));
    }
}

#[test]
fn a_cluster_that_comes_back_is_not_removed() {
    for mut rig in VARIANTS.map(|it| Rig::warm(it, SITE)) {
        rig.apply(SWITCH);
        rig.apply("backend a; routes r >a >b");
        assert_eq!(rig.wait(LONG), "");
    }
}

#[test]
fn a_renamed_listener_is_swapped_in_one_response_and_drains_with_all_it_uses() {
    for mut rig in VARIANTS.map(|it| Rig::warm(it, SITE)) {
        let sent = rig.apply("backend b; routes q >b; listener m >q; -listener l; -routes r; -backend a");
        assert!(sent.ends_with(rig.either("listener m -l; routes q", "listener m; routes q")), "{sent}");
        assert_eq!(rig.wait(LONG), "");
        assert!(rig.holds(Routes, "r") && rig.holds(Cluster, "a"));
        rig.proxy.draining.clear();
        rig.wait(rig.options.grace);
        assert!(!rig.holds(Cluster, "a"));
        assert_eq!(rig.session.backlog(), 0);
    }
}

#[test]
fn a_draining_table_that_comes_back_keeps_its_clusters_until_it_is_replaced() {
    for mut rig in VARIANTS.map(|it| Rig::warm(it, SITE)) {
        rig.apply("-listener l; -routes r; -backend a");
        rig.proxy.silent_on = Some(Routes);
        rig.apply("backend b; routes r >b bad; listener l >r");
        assert_eq!(rig.wait(LONG), "listener l");
    }
}

#[test]
fn a_secret_stays_while_a_listener_uses_it() {
    for mut rig in VARIANTS.map(|it| Rig::warm(it, SITE)) {
        assert_eq!(rig.apply("-secret s") + &rig.wait(LONG), "");
        assert_eq!(rig.apply("listener l >r $s 2"), "listener l; secret s");
        rig.apply("listener l >r");
        assert!(!rig.holds(Secret, "s"));
        assert_eq!(rig.session.backlog(), 0);
    }
}

#[test]
fn lag_runs_from_the_oldest_change_to_its_last_ack() {
    let mut rig = Rig::warm(Variant::Delta, SITE);
    rig.publish(SWITCH);
    rig.now += Duration::from_secs(2);
    rig.settle();
    assert_eq!(rig.notices, [Notice::Synced { lag: Duration::from_secs(2) }]);
}

#[test]
fn a_proxy_that_never_answers_is_sent_one_response_and_owed_no_history() {
    let mut rig = Rig::cold(Variant::Delta, Options::default(), SITE);
    rig.settle();
    rig.proxy.silent_on = Some(Endpoints);
    (0..1000).for_each(|edit| rig.publish(&format!("endpoints a {edit}")));
    assert_eq!(rig.wait(LONG), "endpoints a");
    assert_eq!(rig.session.backlog(), 0);
}

#[test]
fn routes_follow_the_extension_that_they_use_but_wait_for_no_answer_for_ever() {
    for mut rig in VARIANTS.map(|it| Rig::warm(it, "backend a; routes r >a; extension e; listener l >r +e")) {
        rig.proxy.silent_on = Some(Extension);
        assert_eq!(rig.apply("routes r >a 1; extension e 1"), "extension e; routes r");
        assert_eq!(rig.apply("routes r >a 2; extension e 2"), "");
        assert_eq!(rig.wait(rig.options.patience), "extension e; routes r");
    }
}

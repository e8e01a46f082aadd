//! The controller stops, and nothing else notices.

use std::time::Duration;

use anyhow::ensure;
use portico_testkit::SteadyTraffic;
use tokio::time::sleep;

use crate::support::manifest::{condition, policy, reported};
use crate::support::{Controller, Kind, Namespace, Shop, WriteCounter, holds, until};

const GUARDS: usize = 200;
/// That nothing happens can only be shown by waiting.
const QUIET: Duration = Duration::from_secs(5);

pub(crate) async fn nothing_is_written_at_rest_or_after_a_restart(shop: &Shop) {
    Namespace::deletions_done().await;
    let writes = WriteCounter::install().await;
    let start = writes.count().await;
    shop.expect_a_new_route_to_work("counted").await;
    let at_rest = until(async || {
        let before = writes.count().await;
        sleep(QUIET).await;
        ensure!(writes.count().await == before, "the controller keeps writing");
        Ok(before)
    })
    .await;
    assert!(at_rest > start, "the counter missed the new route's status");

    Controller::stop().await;
    let lease = Controller::object(Kind::LEASE).get().await;
    assert_eq!(lease["spec"]["holderIdentity"].as_str().unwrap_or_default(), "", "the Lease is handed back");
    Controller::start().await;
    sleep(QUIET).await;
    assert_eq!(writes.count().await - at_rest, 0, "writes across the restart");
    writes.remove().await;
}

pub(crate) async fn no_request_fails_when_the_leader_is_killed(shop: &Shop) {
    let leader = Controller::settled().await;
    let mut traffic = shop.steady_traffic().await;
    Controller::kill(&leader).await;
    shop.expect_a_new_route_to_work("after-the-leader").await;
    assert_ne!(Controller::settled().await, leader);
    traffic.confirm().await;
}

pub(crate) async fn no_guard_opens_or_closes_when_all_controllers_come_back(shop: &Shop) {
    const LABEL: &str = "guard-";
    let guarded = |number| {
        let script = format!(
            "function envoy_on_request(handle)
               if handle:headers():get('x-key') ~= 'key-{number}' then handle:respond({{[':status'] = '403'}}, 'no') end
             end"
        );
        let name = format!("{LABEL}{number}");
        policy(&name, &script) + &Shop::route(&name)
    };
    shop.namespace.apply(&(0..GUARDS).map(guarded).collect::<String>()).await;
    let admitted = |number| format!("http://{LABEL}{number}.test/ | x-key: key-{number} => v1");
    let refused = |number| format!("http://{LABEL}{number}.test/ | x-key: key-{} => 403", number + 1);
    let cases: Vec<String> = (0..GUARDS).flat_map(|number| [admitted(number), refused(number)]).collect();
    for case in &cases {
        shop.client.wait_for(case).await;
    }
    let accepted = reported("ancestors", condition("Accepted", "True"));
    let policy_versions = async || {
        let mut policies = Kind::POLICY.list(Some(&shop.namespace.name), "").await?;
        policies.retain(|it| it["metadata"]["name"].as_str().is_some_and(|name| name.starts_with(LABEL)));
        policies.iter().try_for_each(|policy| holds(policy, &accepted))?;
        Ok(policies.iter().map(|it| it["metadata"]["resourceVersion"].clone()).collect::<Vec<_>>())
    };
    let versions = until(policy_versions).await;

    let mut traffic = SteadyTraffic::in_turn(&shop.client, cases).await;
    let reloads = shop.edge.stat("envoy_http_rds_config_reload").await;
    Controller::stop().await;
    traffic.confirm().await;
    Controller::start().await;
    shop.expect_a_new_route_to_work("after-the-outage").await;
    traffic.confirm().await;

    // Traffic could miss a table that lasted only a moment. Envoy's own count cannot.
    assert_eq!(shop.edge.stat("envoy_http_rds_config_reload").await, reloads + 1, "only for the new route");
    assert_eq!(policy_versions().await.unwrap(), versions, "no policy's status was written");
}

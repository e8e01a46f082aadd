//! Counts and times requests by route and backend.
//!
//! Routes share clusters, and a route's own statistics know no backend. So a logger does it, which also makes a series
//! only once it has had a request.

use envoy_types::pb::envoy::config::accesslog::v3::AccessLog;
use envoy_types::pb::envoy::extensions::access_loggers::stats::v3::Config;
use envoy_types::pb::envoy::extensions::access_loggers::stats::v3::config::{
    Counter, Histogram, Stat, Tag, histogram::Unit,
};
use envoy_types::pb::envoy::extensions::matching::actions::transform_stat::v3::{
    TransformStat, transform_stat::UpdateTag,
};
use envoy_types::pb::envoy::extensions::matching::common_inputs::stats::v3::StatTagValueInput;
use envoy_types::pb::envoy::r#type::v3::Scope;
use envoy_types::pb::google::protobuf::UInt64Value;
use envoy_types::util::pack_any;

use super::{BACKEND, NAMESPACE, ROUTE, access_log};
use crate::selector;

pub(super) fn logger() -> AccessLog {
    let tag = |name: &str, format: &str| Tag { name: name.into(), value_format: format.into(), rules: None };
    let labels = vec![tag("namespace", NAMESPACE), tag("route", ROUTE), tag("backend", BACKEND)];
    // The commonest first. A request that the client gave up on has status 0.
    let classes = ['2', '4', '3', '5', '1'].map(|digit| {
        let rename = TransformStat {
            update_tag: Some(UpdateTag { new_tag_value: format!("{digit}xx") }),
            ..Default::default()
        };
        (selector::starts_with(StatTagValueInput {}, digit.into()), selector::action("class", rename))
    });
    let class = Tag { rules: Some(selector::first_of(classes)), ..tag("status_class", "%RESPONSE_CODE%") };
    let requests = Counter {
        stat: Some(Stat { name: "requests_total".into(), tags: [labels.clone(), vec![class]].concat() }),
        value_fixed: Some(UInt64Value { value: 1 }),
        ..Default::default()
    };
    let latency = Histogram {
        stat: Some(Stat { name: "request_duration_milliseconds".into(), tags: labels }),
        unit: Unit::Milliseconds.into(),
        value_format: "%DURATION%".into(),
    };
    // Shared, so that the counts outlast a listener.
    let scope = Scope {
        prefix: "route".into(),
        sharing_name: "routes".into(),
        enable_eviction: true,
        ..Default::default()
    };
    let config = Config {
        stats_scope: Some(scope),
        counters: vec![requests],
        histograms: vec![latency],
        ..Default::default()
    };
    access_log("route-stats", pack_any(config))
}

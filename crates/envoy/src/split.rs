//! A route for each backend, where weighted clusters will not do: they cannot rewrite paths, redirect, mirror
//! or keep a session.

use envoy_types::pb::envoy::config::core::v3::RuntimeFractionalPercent;
use envoy_types::pb::envoy::config::route::v3::Route;
use envoy_types::pb::envoy::r#type::v3::FractionalPercent;
use envoy_types::pb::envoy::r#type::v3::fractional_percent::DenominatorType;
use portico_model::{Action, Backend, BackendFilters, Forward, Match, Session, Target};

use crate::headers::compose;
use crate::route::{self, Site};
use crate::session::Pin;

/// Mirrors draw on the same random number, in millionths. A coarser unit here keeps the two choices apart.
const SHARES: u64 = 10_000;

pub(crate) fn is_needed(forward: &Forward) -> bool {
    (forward.backends.len() > 1 && matches!(forward.session.as_deref(), Some(Session::Cookie(_))))
        || forward.backends.iter().any(|backend| *backend.filters != BackendFilters::default())
}

/// Envoy draws one number for a request and holds it against each route's share, so the shares are running
/// totals.
pub(crate) fn routes(matcher: &Match, action: &Action, forward: &Forward, site: Site<'_>) -> Vec<Route> {
    let total: u64 = forward.backends.iter().map(|backend| u64::from(backend.weight)).sum();
    let (mut pinned, mut drawn, mut so_far) = (Vec::new(), Vec::new(), 0);
    for backend in &forward.backends {
        so_far += u64::from(backend.weight);
        let pin = match forward.session.as_deref() {
            Some(Session::Cookie(cookie)) if forward.backends.len() > 1 => Pin::to(backend, cookie),
            _ => None,
        };
        for mut route in route::for_target(matcher, &only(backend, action, forward), site) {
            if let Some(pin) = &pin {
                pinned.push(pin.require(route.clone()));
                pin.hand_out(&mut route, site.scheme);
            }
            route.r#match.get_or_insert_default().runtime_fraction =
                (so_far < total).then(|| share(so_far, total));
            drawn.push(route);
        }
    }
    pinned.extend(drawn);
    pinned
}

/// What the rule would do if it had no other backend.
fn only(backend: &Backend, action: &Action, forward: &Forward) -> Action {
    let BackendFilters { mirrors, redirect, host_rewrite, path_rewrite } =
        BackendFilters::clone(&backend.filters);
    let target = match (&backend.cluster, redirect) {
        (None, _) => Target::Respond(forward.invalid_status),
        (Some(_), Some(redirect)) => Target::Redirect(redirect),
        (Some(cluster), None) => Target::Forward(Forward {
            backends: vec![Backend::plain(Some(cluster.clone()), backend.weight)],
            mirrors: [forward.mirrors.clone(), mirrors].concat(),
            host_rewrite: host_rewrite.or_else(|| forward.host_rewrite.clone()),
            path_rewrite: path_rewrite.map(Box::new).or_else(|| forward.path_rewrite.clone()),
            ..forward.clone()
        }),
    };
    Action {
        target,
        request_headers: compose(&action.request_headers, &backend.request_headers).into(),
        response_headers: compose(&action.response_headers, &backend.response_headers).into(),
        cors: None,
        handling: None,
        computed: Default::default(),
    }
}

fn share(weight: u64, total: u64) -> RuntimeFractionalPercent {
    let numerator = (weight * SHARES).div_ceil(total).try_into().unwrap_or(u32::MAX);
    let share = FractionalPercent { numerator, denominator: DenominatorType::TenThousand.into() };
    RuntimeFractionalPercent { default_value: Some(share), ..Default::default() }
}

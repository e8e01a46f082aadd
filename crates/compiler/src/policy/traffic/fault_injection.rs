//! Delays and failures on purpose.

use std::time::Duration;

use portico_api::policy::{FaultAbort, FaultDelay};
use portico_model::{Abort, Injected};

use crate::fault::{Fault, Place};
use crate::value;

pub(super) fn delay(spec: &FaultDelay, place: &Place) -> Result<Injected<Duration>, Fault> {
    let time = value::positive(Some(spec.fixed_delay), place, "fixedDelay")?.unwrap_or_default();
    injected(time, spec.percentage, place)
}

pub(super) fn abort(spec: &FaultAbort, place: &Place) -> Result<Injected<Abort>, Fault> {
    match (spec.http_status, spec.grpc_status) {
        (Some(status), None) => injected(Abort::Http(status), spec.percentage, place),
        (None, Some(status)) => injected(Abort::Grpc(status), spec.percentage, place),
        _ => Err(place.invalid("exactly one of `httpStatus` and `grpcStatus` must be set", "keep one")),
    }
}

fn injected<T>(fault: T, percentage: Option<f64>, place: &Place) -> Result<Injected<T>, Fault> {
    match percentage.unwrap_or(100.0) {
        share @ 0.0..=100.0 => Ok(Injected { fault, per_million: (share * 10_000.0).round() as u32 }),
        _ => Err(place.field("percentage").invalid("the share is out of range", "use 0 to 100")),
    }
}

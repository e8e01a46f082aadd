//! Retries, for rules that have none of their own.

use std::time::Duration;

use itertools::Itertools;
use portico_api::Str;
use portico_api::policy as api;
use portico_model::Retry;

use crate::fault::{Fault, Place};
use crate::value;

const DEFAULT_ATTEMPTS: u32 = 2;
const DEFAULT_CAUSES: &str = "connect-failure,refused-stream,unavailable,cancelled,retriable-status-codes";
const DEFAULT_CODE: u32 = 503;

#[derive(Clone, PartialEq)]
pub(crate) struct RetryTuning {
    pub(crate) attempts: Option<u32>,
    /// With the statuses.
    pub(crate) causes: Option<(Str, Vec<u32>)>,
    pub(crate) try_timeout: Option<Duration>,
    /// The base, and the longest.
    pub(crate) backoff: Option<(Duration, Duration)>,
}

impl RetryTuning {
    pub(super) fn new(spec: &api::Retry, place: &Place) -> Result<Self, Fault> {
        let each = spec.per_retry.clone().unwrap_or_default();
        Ok(Self {
            attempts: spec.num_retries,
            causes: spec.retry_on.as_ref().map(causes),
            try_timeout: value::duration(each.timeout),
            backoff: each
                .back_off
                .map(|spec| backoff(&spec, &place.field("perRetry.backOff")))
                .transpose()?,
        })
    }

    pub(super) fn complete(&self) -> Retry {
        let (causes, codes) = self.causes.clone().unwrap_or_else(|| causes(&api::RetryOn::default()));
        let (backoff, max_backoff) =
            self.backoff.unwrap_or((Retry::BACKOFF, Retry::BACKOFF * Retry::MAX_BACKOFFS));
        let attempts = self.attempts.unwrap_or(DEFAULT_ATTEMPTS);
        Retry {
            attempts,
            causes: Some(causes),
            codes,
            try_timeout: self.try_timeout,
            backoff,
            max_backoff,
            is_for_idempotent: false,
            try_silence: None,
        }
    }
}

fn causes(api::RetryOn { triggers, http_status_codes: codes }: &api::RetryOn) -> (Str, Vec<u32>) {
    if triggers.is_empty() {
        return (
            Str::new_static(DEFAULT_CAUSES),
            if codes.is_empty() { vec![DEFAULT_CODE] } else { codes.clone() },
        );
    }
    // Without this trigger, Envoy would pass the statuses over.
    let by_status = (!codes.is_empty()).then_some("retriable-status-codes");
    (triggers.iter().map(Str::as_str).chain(by_status).unique().join(",").into(), codes.clone())
}

fn backoff(spec: &api::BackOff, place: &Place) -> Result<(Duration, Duration), Fault> {
    let base = value::positive(spec.base_interval, place, "baseInterval")?.unwrap_or(Retry::BACKOFF);
    match value::duration(spec.max_interval).unwrap_or(base * Retry::MAX_BACKOFFS) {
        longest if longest >= base => Ok((base, longest)),
        _ => Err(place.field("maxInterval").invalid("it is shorter than `baseInterval`", "raise it")),
    }
}

//! Delays and failures on purpose.

use envoy_types::pb::envoy::config::core::v3::TypedExtensionConfig;
use envoy_types::pb::envoy::extensions::filters::common::fault::v3::{
    FaultDelay, fault_delay::FaultDelaySecifier,
};
use envoy_types::pb::envoy::extensions::filters::http::fault::v3::{
    FaultAbort, HttpFault, fault_abort::ErrorType,
};
use portico_model::{Abort, Handling};

use crate::proto::{duration, extension, per_million};

pub(super) fn filter(handling: &Handling) -> Option<TypedExtensionConfig> {
    let delay = handling.delay.map(|delay| FaultDelay {
        percentage: per_million(delay.per_million),
        fault_delay_secifier: duration(delay.fault).map(FaultDelaySecifier::FixedDelay),
    });
    let abort = handling.abort.map(|abort| FaultAbort {
        percentage: per_million(abort.per_million),
        error_type: Some(match abort.fault {
            Abort::Http(status) => ErrorType::HttpStatus(status.into()),
            Abort::Grpc(status) => ErrorType::GrpcStatus(status.into()),
        }),
        ..Default::default()
    });
    (delay.is_some() || abort.is_some())
        .then(|| extension("fault", HttpFault { delay, abort, ..Default::default() }))
}

//! The types and methods of Envoy 1.40.2, and the words in which they are written down.

mod handle;
mod message;
mod stats;
mod stream;
mod tls;

use super::Kind::{self, Bytes};
use super::{Method, Parameter, Phase, Returns, Sample, Type};

pub(crate) const HANDLE: &str = "handle";

pub(crate) const TYPES: &[Type] = &[
    handle::STREAM_HANDLE,
    message::HEADER_MAP,
    message::BUFFER,
    stream::METADATA_MAP,
    stream::ROUTE,
    stream::VIRTUAL_HOST,
    stream::STREAM_INFO,
    stream::DYNAMIC_METADATA_MAP,
    stream::FILTER_STATE,
    stream::CONNECTION_STREAM_INFO,
    stream::CONNECTION_METADATA_MAP,
    tls::CONNECTION,
    tls::TLS_CONNECTION,
    tls::PARSED_NAME,
    handle::PUBLIC_KEY,
    stats::SCOPE,
    stats::COUNTER,
    stats::GAUGE,
    stats::HISTOGRAM,
    iterator("header iterator", "HeaderMapIterator"),
    iterator("metadata iterator", "MetadataMapIterator"),
    iterator("dynamic metadata iterator", "DynamicMetadataMapIterator"),
    iterator("connection metadata iterator", "ConnectionDynamicMetadataMapIterator"),
];

const MESSAGE: &[Parameter] = &[arg("message", Bytes)];

/// Every type has these.
pub(crate) const LOGGING: &[Method] = &[
    method("logTrace", "Writes to Envoy's log at level `trace`.").takes(MESSAGE),
    method("logDebug", "Writes to Envoy's log at level `debug`.").takes(MESSAGE),
    method("logInfo", "Writes to Envoy's log at level `info`.").takes(MESSAGE),
    method("logWarn", "Writes to Envoy's log at level `warning`.").takes(MESSAGE),
    method("logErr", "Writes to Envoy's log at level `error`.").takes(MESSAGE),
    method("logCritical", "Writes to Envoy's log at level `critical`.").takes(MESSAGE),
];

const fn class(name: &'static str, envoy_name: &'static str, about: &'static str) -> Type {
    Type { name, envoy_name, about, lives_forever: false, iterator: None, methods: &[] }
}

const fn iterator(name: &'static str, envoy_name: &'static str) -> Type {
    class(name, envoy_name, "Is behind the function that `pairs` returns.")
}

impl Type {
    const fn lasting(self) -> Self {
        Self { lives_forever: true, ..self }
    }

    const fn iterated_by(self, iterator: &'static str) -> Self {
        Self { iterator: Some(iterator), ..self }
    }

    const fn with(self, methods: &'static [Method]) -> Self {
        Self { methods, ..self }
    }
}

const fn arg(name: &'static str, kind: Kind) -> Parameter {
    Parameter { name, kind }
}

const fn method(name: &'static str, about: &'static str) -> Method {
    let returns = Returns::Nothing;
    Method { name, parameters: &[], returns, may_be_absent: false, waits: false, phase: None, about }
}

impl Method {
    const fn takes(self, parameters: &'static [Parameter]) -> Self {
        Self { parameters, ..self }
    }

    const fn gives(self, types: &'static [&'static str]) -> Self {
        Self { returns: Returns::Computed(types), ..self }
    }

    const fn object(self, r#type: &'static str) -> Self {
        Self { returns: Returns::Object(r#type), ..self }
    }

    const fn sample(self, value: Sample) -> Self {
        Self { returns: Returns::Sample(value), ..self }
    }

    const fn text(self, value: &'static str) -> Self {
        self.sample(Sample::Text(value))
    }

    const fn list(self, values: &'static [&'static str]) -> Self {
        self.sample(Sample::List(values))
    }

    const fn or_absent(self) -> Self {
        Self { may_be_absent: true, ..self }
    }

    const fn waiting(self) -> Self {
        Self { waits: true, ..self }
    }

    const fn request_only(self) -> Self {
        Self { phase: Some(Phase::Request), ..self }
    }
}

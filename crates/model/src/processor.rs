//! External processors.

use std::sync::Arc;
use std::time::Duration;

use crate::{Cluster, Origin, Str};

/// A gRPC server that is shown requests and responses, and may change or answer them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Processor {
    /// The policy, and the processor's field in it.
    pub origin: Origin,
    pub cluster: Arc<Cluster>,
    pub processing: Processing,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Processing {
    /// `None` shows nothing of it.
    pub request: Option<Shown>,
    pub response: Option<Shown>,
    pub allows_mode_override: bool,
    /// Whether traffic goes on without waiting for answers.
    pub only_observes: bool,
    pub message_timeout: Duration,
    /// The answer when the processor fails. With `None`, the request goes on.
    pub failure_status: Option<u16>,
    /// Namespaces of dynamic metadata.
    pub readable_metadata: Vec<Str>,
    pub writable_metadata: Vec<Str>,
}

/// What a processor sees of a request or a response, besides its headers.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Shown {
    pub body: Option<BodyMode>,
    pub attributes: Vec<Str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BodyMode {
    Streamed,
    Buffered,
    /// As much as the buffer holds.
    BufferedPartial,
    /// With the trailers, and without waiting for an answer to each piece.
    FullDuplex,
}

//! An ADS server that orders updates by acknowledgement, so that no request fails while they arrive.
//!
//! Callers [publish](Server::publish) changes to a group's [`Resource`]s and read [`Event`]s back.
//!
//! - `snapshot` holds a group's resources as immutable states that all its streams share. Each has an encoded `body`.
//! - `protocol` decides what one stream is sent, and when. It is a pure state machine, the same for
//!   delta and state of the world.
//! - `wire` turns gRPC bytes into its requests, and its responses into bytes.
//! - `stream` joins those three for one connection, after `identify` has named its group.
//! - `place` gives a stream its own form of the endpoints that depend on where its proxy runs.
//! - `attachment` serves the files that clusters make a proxy fetch.
//! - `groups` knows who is connected, and `server` is the public face.

mod attachment;
mod body;
mod event;
mod groups;
mod identify;
mod options;
mod place;
mod protocol;
mod resource;
mod server;
mod service;
mod snapshot;
mod stream;
mod wire;

pub use body::Body;
pub use event::{Event, GroupStatus, ProxyStatus};
pub use identify::{ByNodeCluster, Identify, Identity};
pub use options::Options;
pub use place::{Place, Variants};
pub use resource::{Probe, Resource, ResourceType, Update, Version};
pub use server::{ServeError, Server};
pub use service::AdsService;

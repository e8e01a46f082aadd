//! Between gRPC's bytes and the protocol's requests and responses.
//!
//! The framing is done here, not by tonic's codec, which copies each message into a buffer that the
//! stream then keeps: megabytes a proxy, after its first exchange.

mod request;
mod response;

pub(crate) use request::Inbox;
pub(crate) use response::encode;

/// A flag for compression, and a length.
const FRAME_HEADER_BYTES: usize = 5;

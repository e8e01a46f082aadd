//! How a user reaches the admin API, and is known there.
//!
//! The API server's proxy for Services needs no route to the pods, but it drops the user's credentials and speaks
//! HTTP/1.1. So `dial` upgrades one request to a tunnel, and `door` answers inside it with TLS and gRPC. There the
//! `gatekeeper` gets the same token or certificate that the API server would, and asks it whose they are.

mod dial;
mod door;
mod gatekeeper;
mod notice;

pub use self::dial::{Connection, DialError};
pub use self::gatekeeper::{Gatekeeper, User};

/// The value of `Upgrade`.
const TUNNEL: &str = "portico-admin";
/// Of the Service.
const PORT_NAME: &str = "api";

/// Names a controller's Service, and the ConfigMap that says how to know it.
#[derive(Clone, Debug)]
pub struct Installation {
    pub namespace: String,
    pub name: String,
}

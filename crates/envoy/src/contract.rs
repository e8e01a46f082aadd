//! What proxies tell Portico's services. Every request says all there is to know, so the services have no config.
//!
//! Proxies and services of different releases meet, so none of this may change.

/// Of the password service, as context extensions: lines of `name:hash`.
pub const USERS: &str = "users";
/// The header to give the user's name in, if any.
pub const USER_HEADER: &str = "user-header";
/// For the challenge, if there is one.
pub const REALM: &str = "realm";
/// The guard, whose requests take turns with those of others.
pub const GUARD: &str = "guard";

/// Of the rate-limit service, as entries of a descriptor: `REQUESTS/SECONDS`.
pub const RATE: &str = "rate";
/// There if the limit only counts.
pub const SHADOW: &str = "shadow";

//! What a proxy must do, in plain data that knows neither Kubernetes nor Envoy.
//!
//! A proxy's work is a set of [`Part`]s, each of which changes on its own:
//!
//! - a [`Port`] accepts connections, with a [`Certificate`] where it ends TLS;
//! - a [`Host`] holds the [`Rule`]s for one hostname on one port, first match first;
//! - a rule has a [`Match`], [`Guard`]s and an [`Action`], which may forward to a [`Cluster`];
//! - a cluster's addresses are its [`Endpoints`].
//!
//! Every piece names its [`Origin`], so that a fault found later can be reported where it was written.

mod action;
mod cluster;
mod endpoints;
mod filter;
mod fingerprint;
mod host;
mod hostname;
mod lua_rules;
mod matching;
mod origin;
mod part;
mod port;
mod processor;
mod script;
mod shards;
mod sparse;
mod wasm;

pub use action::{
    Action, Backend, BackendFilters, Forward, HeaderChanges, Mirror, PathRewrite, Redirect, Scheme, Target,
    Timeouts,
};
pub use cluster::{Authorities, BackendTls, Cluster, Protocol, SubjectName};
pub use endpoints::{Area, Endpoints, Family, Selection};
pub use filter::{Allowed, AuthProtocol, Cors, ExternalAuth, Retry, Session, SessionCookie};
pub use fingerprint::Fingerprint;
pub use host::{Guard, Host, Rule, Traffic};
pub use hostname::Hostname;
pub use lua_rules::{Edition, LuaRules, ValidationMode};
pub use matching::{HeaderMatch, Match, PathMatch, QueryMatch, TextMatch};
pub use origin::{Origin, Rejection};
pub use part::{Change, Part, ProxyId};
pub use port::{Certificate, ClientValidation, Port, PortId, TlsListener, TlsMode, Transport, Trust};
pub use processor::{BodyMode, Processing, Processor, Shown};
pub use script::{Context, Finding, Program, Script, ScriptCheck, Verdict};
pub use shards::Shards;
pub use sparse::{Sparse, Usual};
pub use wasm::{Code, Download, Wasm};

/// A string that is cheap to clone.
pub type Str = smol_str::SmolStr;

//! The resources that Portico reads, and what it says about them.
//!
//! - [`Object`] is any resource, decoded on its own and cut down to what the compiler needs.
//! - [`gateway`] has Gateway API's kinds, [`core`] and [`ingress`] those of Kubernetes, and [`policy`], [`envoy_proxy`],
//!   [`route_filter`] and [`backend`] Portico's own, from which [`crds`] generates the definitions.
//! - [`Lacking`] lists the fields of Envoy Gateway's that those lack.
//! - [`Diagnostic`] is a user's mistake, and [`status`] is what is written back to a resource.

pub mod backend;
pub mod core;
pub mod crds;
mod diagnostic;
pub mod envoy_proxy;
pub mod gateway;
mod id;
pub mod ingress;
mod lacking;
mod object;
pub mod policy;
mod references;
pub mod route_filter;
mod selector;
pub mod status;
mod values;

pub use diagnostic::{Diagnostic, FieldPath, Severity, TextPosition};
pub use id::{Kind, Name, ObjectId};
pub use lacking::Lacking;
pub use object::{Meta, Object, Resource};
pub use selector::{LabelRequirement, LabelSelector, Labels};
pub use values::{Amount, Embedded, Span};

/// A string that is cheap to clone.
pub type Str = smol_str::SmolStr;

pub const CONTROLLER_NAME: &str = "portico.dev/gateway-controller";
pub const GROUP: &str = "gateway.portico.dev";
pub const GATEWAY_API_GROUP: &str = "gateway.networking.k8s.io";
/// In files, Envoy Gateway's resources stand for Portico's of the same kind.
pub const ENVOY_GATEWAY_GROUP: &str = "gateway.envoyproxy.io";

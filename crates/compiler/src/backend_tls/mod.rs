//! BackendTLSPolicies: what each asks for, which holds for a port, and the clusters that follow from it.
//!
//! They are applied as a route is placed, since the client certificate is the Gateway's, and since a listener
//! that passes TLS through adds none of its own.

mod apply;
mod policy;
pub(crate) mod report;
mod target;

use portico_api::{Kind, Name, ObjectId};
use portico_incremental::{Index, Pass, Step};

pub(crate) use self::apply::{Securer, Use};
use self::policy::Policy;
pub(crate) use self::target::{targets, winner};
use crate::inputs::Inputs;

#[derive(Default)]
pub(crate) struct BackendTlsStage {
    policies: Step<Name, Policy>,
    pub(crate) ids: Index<ObjectId, Name>,
}

impl BackendTlsStage {
    pub(crate) fn run(&mut self, pass: &mut Pass, inputs: &Inputs) {
        self.policies.run("backend TLS", pass, &*inputs.backend_tls_policies, |reads, name| {
            policy::compile(inputs, reads, name)
        });
        self.ids.follow(pass, &self.policies, |name, _| [name.of_kind(Kind::BackendTlsPolicy)]);
    }
}

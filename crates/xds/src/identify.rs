//! Which group a stream belongs to.

use std::time::Instant;

use envoy_types::pb::envoy::config::core::v3::Node;
use smol_str::SmolStr;
use tonic::{Request, Status};

/// Decides whose resources a stream gets. It gets no others, whatever it asks for.
pub trait Identify: Send + Sync + 'static {
    /// `request` has the call's metadata and extensions, and the node of its first message.
    /// An error ends the stream with that status.
    fn identify(&self, request: Request<Node>) -> impl Future<Output = Result<Identity, Status>> + Send;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Identity {
    pub group: SmolStr,
    /// When the stream ends, so that the proxy has to prove itself again.
    pub deadline: Option<Instant>,
}

/// Takes a proxy's word that its group is its `node.cluster`. Only for addresses that no stranger can reach.
#[derive(Clone, Copy, Debug, Default)]
pub struct ByNodeCluster;

impl Identify for ByNodeCluster {
    async fn identify(&self, request: Request<Node>) -> Result<Identity, Status> {
        match request.get_ref().cluster.as_str() {
            "" => {
                Err(Status::invalid_argument("node.cluster is empty: set it to the Gateway's namespace/name"))
            }
            group => Ok(Identity { group: group.into(), deadline: None }),
        }
    }
}

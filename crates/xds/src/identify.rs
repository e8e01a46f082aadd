//! Which group a stream belongs to.

use std::time::Instant;

use envoy_types::pb::envoy::config::core::v3::Node;
use smol_str::SmolStr;
use tonic::{Request, Status};

use crate::Place;

/// Decides whose resources a stream gets. It gets no others, whatever it asks for.
///
/// An error from either step ends the stream with that status.
pub trait Identify: Send + Sync + 'static {
    type Proof: Send;

    /// Sees the call's metadata and extensions. No message is read before this returns, since one may be large.
    fn authenticate(&self, call: Request<()>) -> impl Future<Output = Result<Self::Proof, Status>> + Send;

    /// `node` is what the proxy says of itself in its first message.
    fn identify(&self, proof: Self::Proof, node: &Node) -> Result<Identity, Status>;
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Identity {
    pub group: SmolStr,
    /// When the stream ends, so that the proxy has to prove itself again.
    pub deadline: Option<Instant>,
    pub place: Place,
}

/// Takes a proxy's word that its group is its `node.cluster`. Only for addresses that no stranger can reach.
#[derive(Clone, Copy, Debug, Default)]
pub struct ByNodeCluster;

impl Identify for ByNodeCluster {
    type Proof = ();

    async fn authenticate(&self, _: Request<()>) -> Result<(), Status> {
        Ok(())
    }

    fn identify(&self, (): (), node: &Node) -> Result<Identity, Status> {
        match node.cluster.as_str() {
            "" => {
                Err(Status::invalid_argument("node.cluster is empty: set it to the Gateway's namespace/name"))
            }
            group => Ok(Identity { group: group.into(), ..Identity::default() }),
        }
    }
}

//! Files that a proxy fetches by plain HTTP, on the connection and with the credential of its stream.

use bytes::Bytes;
use envoy_types::pb::envoy::config::core::v3::Node;
use http::{Request, Response, StatusCode};
use http_body_util::Full;
use tonic::body::Body;

use crate::stream::Shared;

/// The cluster's name, if the path is `/SERVICE/attachments/CLUSTER`.
pub(crate) fn cluster_in(path: &str) -> Option<&str> {
    path.strip_prefix('/')?.split_once('/')?.1.strip_prefix("attachments/")
}

pub(crate) async fn respond(shared: &Shared, request: Request<()>) -> Response<Body> {
    let mut response = Response::default();
    match find(shared, request).await {
        Ok(bytes) => *response.body_mut() = Body::new(Full::new(bytes)),
        Err(status) => *response.status_mut() = status,
    }
    response
}

/// The query is the group that the proxy claims. It counts as much as a stream's `node.cluster` does.
async fn find(shared: &Shared, request: Request<()>) -> Result<Bytes, StatusCode> {
    let uri = request.uri().clone();
    let node = Node { cluster: uri.query().unwrap_or_default().into(), ..Node::default() };
    let identify = (shared.authenticate)(tonic::Request::from_http(request)).await;
    let identity = identify.and_then(|identify| identify(&node)).map_err(|status| {
        tracing::debug!(reason = status.message(), "refusing a request for an attachment");
        StatusCode::FORBIDDEN
    })?;
    let found = cluster_in(uri.path()).and_then(|cluster| shared.groups.attachment(&identity.group, cluster));
    found.ok_or(StatusCode::NOT_FOUND)
}

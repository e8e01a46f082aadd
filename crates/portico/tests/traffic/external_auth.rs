//! The ExternalAuth filter.

use std::net::Ipv4Addr;

use envoy_types::ext_authz::v3::pb::{Authorization, AuthorizationServer, CheckRequest, CheckResponse};
use envoy_types::ext_authz::v3::{CheckRequestExt, CheckResponseExt, OkHttpResponseBuilder};
use tonic::transport::Server;
use tonic::transport::server::TcpIncoming;
use tonic::{Request, Response, Status};

use crate::scene::play;

/// Admits whoever gives a name, and also asks for a change of path, which must be ignored.
struct Judge;

#[tonic::async_trait]
impl Authorization for Judge {
    async fn check(&self, request: Request<CheckRequest>) -> Result<Response<CheckResponse>, Status> {
        let Some(user) = request.get_ref().get_client_headers().and_then(|it| it.get("authorization")) else {
            return Ok(Response::new(CheckResponse::with_status(Status::permission_denied("no name"))));
        };
        let mut changes = OkHttpResponseBuilder::new();
        changes.add_header("x-user", user, None, false).add_header(":path", "/open", None, false);
        let mut response = CheckResponse::with_status(Status::ok(""));
        response.set_http_response(changes);
        Ok(Response::new(response))
    }
}

#[tokio::test]
async fn over_http_and_grpc() {
    let incoming = TcpIncoming::bind((Ipv4Addr::LOCALHOST, 0).into()).unwrap();
    let port = incoming.local_addr().unwrap().port().to_string();
    tokio::spawn(Server::builder().serve_with_incoming(AuthorizationServer::new(Judge), incoming));
    let scene = play(&include_str!("manifests/external-auth.yaml").replace("${judge}", &port)).await;

    let served = ["/http", "/body", "/grpc", "/down"].map(|path| scene.backends[0].seen(path).len());
    assert_eq!(served, [1, 1, 1, 0]);
}

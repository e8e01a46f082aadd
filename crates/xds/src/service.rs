//! The gRPC service: a task and a response body for each call.

use std::convert::Infallible;
use std::future::ready;
use std::sync::Arc;
use std::task::{Context, Poll};

use futures::future::BoxFuture;
use futures::{StreamExt, stream};
use http::HeaderMap;
use http::header::CONTENT_TYPE;
use http_body::Frame;
use http_body_util::StreamBody;
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tokio_util::sync::CancellationToken;
use tonic::Status;
use tonic::body::Body;
use tonic::codegen::Service;
use tonic::metadata::GRPC_CONTENT_TYPE;
use tonic::server::NamedService;

use crate::protocol::Variant;
use crate::stream::{Shared, run};
use crate::{attachment, wire};

/// Envoy's `AggregatedDiscoveryService`, to add to any tonic server.
#[derive(Clone)]
pub struct AdsService {
    shared: Arc<Shared>,
    closing: CancellationToken,
}

impl AdsService {
    pub(crate) fn new(shared: Arc<Shared>) -> Self {
        Self { shared, closing: CancellationToken::new() }
    }

    /// Ends the streams of this service and its clones, which a graceful shutdown would wait on for ever.
    pub fn close(&self) {
        self.closing.cancel();
    }

    fn open(&self, variant: Variant, call: tonic::Request<Body>) -> http::Response<Body> {
        let (outbox, responses) = mpsc::channel(1);
        let Self { shared, closing } = self.clone();
        let task = tokio::spawn(async move {
            let status = tokio::select! {
                result = run(&shared, variant, call, &outbox) => result.err().unwrap_or_else(|| Status::ok("")),
                () = outbox.closed() => Status::cancelled("the proxy went away"),
                () = closing.cancelled() => Status::unavailable("the server is shutting down"),
            };
            tracing::debug!(code = ?status.code(), reason = status.message(), "an xDS stream ended");
            status
        });
        let messages =
            ReceiverStream::new(responses).flat_map(move |it| stream::iter(wire::encode(variant, it)));
        let trailers = stream::once(async {
            let status = task.await.unwrap_or_else(|_| Status::internal("the stream's task failed"));
            let mut trailers = HeaderMap::new();
            status.add_header(&mut trailers).map(|()| Frame::trailers(trailers))
        });
        let frames = messages.map(|chunk| Ok(Frame::data(chunk))).chain(trailers);
        let mut response = http::Response::new(Body::new(StreamBody::new(frames)));
        response.headers_mut().insert(CONTENT_TYPE, GRPC_CONTENT_TYPE);
        response
    }
}

impl NamedService for AdsService {
    const NAME: &'static str = "envoy.service.discovery.v3.AggregatedDiscoveryService";
}

impl Service<http::Request<Body>> for AdsService {
    type Response = http::Response<Body>;
    type Error = Infallible;
    type Future = BoxFuture<'static, Result<Self::Response, Infallible>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: http::Request<Body>) -> Self::Future {
        if attachment::cluster_in(request.uri().path()).is_some() {
            let (shared, request) = (Arc::clone(&self.shared), request.map(drop));
            return Box::pin(async move { Ok(attachment::respond(&shared, request).await) });
        }
        let variant = match request.uri().path().rsplit('/').next() {
            Some("DeltaAggregatedResources") => Variant::Delta,
            Some("StreamAggregatedResources") => Variant::StateOfTheWorld,
            _ => return Box::pin(ready(Ok(Status::unimplemented("no such method").into_http()))),
        };
        Box::pin(ready(Ok(self.open(variant, tonic::Request::from_http(request)))))
    }
}

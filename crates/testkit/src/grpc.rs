//! gRPC by tonic, on both sides. Every method is a two-way stream of [`Note`]s, which a unary call also is.

use anyhow::Result;
use axum::body::Body;
use futures::{Stream, StreamExt, stream};
use prost::Message;
use tonic::transport::Channel;
use tonic::{Code, Status, Streaming};
use tonic_prost::ProstCodec;

use crate::Seen;

pub(crate) const CONTENT_TYPE: &str = "application/grpc";
/// A flag for compression, and the length.
const FRAME_HEAD: usize = 5;

#[derive(Clone, PartialEq, Message)]
pub struct Note {
    /// The number is the one that the backend of `portico run --echo` answers in.
    #[prost(string, tag = "536870911")]
    pub text: String,
}

impl Note {
    pub(crate) fn to_frame(&self) -> Vec<u8> {
        [&[0][..], &(self.encoded_len() as u32).to_be_bytes(), &self.encode_to_vec()].concat()
    }

    pub(crate) fn from_frame(frame: &[u8]) -> Option<Self> {
        Self::decode(frame.get(FRAME_HEAD..)?).ok()
    }
}

/// Answers each note with the call as seen, then ends with the code in `x-want-grpc-status`, if any.
pub(crate) async fn answer(call: http::Request<Body>, seen: Seen) -> http::Response<Body> {
    if seen.path == "/grpc.health.v1.Health/Check" {
        return answer_probe(call, seen.service).await;
    }
    let method = tower::service_fn(move |call: tonic::Request<Streaming<Note>>| {
        let seen = seen.clone();
        let failure = seen.wanted("grpc-status").map(|code| Code::from_bytes(code.as_bytes()));
        let replies = call
            .into_inner()
            .map(move |note| Ok(Note { text: Seen { body: note?.text, ..seen.clone() }.to_json() }))
            .chain(stream::iter(failure.map(|code| Err(Status::new(code, "as wanted")))));
        std::future::ready(Ok(tonic::Response::new(replies)))
    });
    tonic::server::Grpc::new(ProstCodec::default()).streaming(method, call).await.map(Body::new)
}

/// Only the service with the backend's own name is serving. Both messages have one field, as prost's scalars do.
async fn answer_probe(call: http::Request<Body>, name: String) -> http::Response<Body> {
    let method = tower::service_fn(move |call: tonic::Request<String>| {
        std::future::ready(Ok(tonic::Response::new(if *call.get_ref() == name { 1_u32 } else { 2 })))
    });
    tonic::server::Grpc::new(ProstCodec::default()).unary(method, call).await.map(Body::new)
}

pub struct GrpcClient(tonic::client::Grpc<Channel>);

impl GrpcClient {
    pub(crate) fn new(channel: Channel) -> Self {
        Self(tonic::client::Grpc::new(channel))
    }

    /// `method` is `/package.Service/Method`.
    pub async fn call(
        &mut self,
        method: &str,
        notes: tonic::Request<impl Stream<Item = Note> + Send + 'static>,
    ) -> Result<Streaming<Note>> {
        self.0.ready().await?;
        Ok(self.0.streaming(notes, method.parse()?, ProstCodec::default()).await?.into_inner())
    }
}

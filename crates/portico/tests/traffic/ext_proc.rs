//! External processors, against a real gRPC server.

use std::net::Ipv4Addr;

use envoy_types::pb::envoy::config::core::v3::{HeaderValue, HeaderValueOption};
use envoy_types::pb::envoy::extensions::filters::http::ext_proc::v3::ProcessingMode;
use envoy_types::pb::envoy::extensions::filters::http::ext_proc::v3::processing_mode::BodySendMode;
use envoy_types::pb::envoy::service::ext_proc::v3::body_mutation::Mutation;
use envoy_types::pb::envoy::service::ext_proc::v3::external_processor_server::{
    ExternalProcessor, ExternalProcessorServer,
};
use envoy_types::pb::envoy::service::ext_proc::v3::processing_request::Request as Part;
use envoy_types::pb::envoy::service::ext_proc::v3::processing_response::Response as Answer;
use envoy_types::pb::envoy::service::ext_proc::v3::{
    BodyMutation, BodyResponse, CommonResponse, HeaderMutation, HeadersResponse, HttpBody, HttpHeaders,
    ImmediateResponse, ProcessingRequest, ProcessingResponse, StreamedBodyResponse,
};
use envoy_types::pb::envoy::r#type::v3::HttpStatus;
use envoy_types::pb::google::protobuf::value::Kind;
use envoy_types::pb::google::protobuf::{Struct, Value};
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use tonic::transport::Server;
use tonic::transport::server::TcpIncoming;
use tonic::{Request, Response, Status, Streaming};

use crate::scene::play;

/// Does what the request's `x-do` says, tells the backend what it was shown, and puts bodies in upper case.
struct Obliging;

#[tonic::async_trait]
impl ExternalProcessor for Obliging {
    type ProcessStream = BoxStream<'static, Result<ProcessingResponse, Status>>;

    async fn process(
        &self,
        call: Request<Streaming<ProcessingRequest>>,
    ) -> Result<Response<Self::ProcessStream>, Status> {
        let mut is_duplex = false;
        let answers = call.into_inner().and_then(move |message| {
            is_duplex |= (message.protocol_config)
                .is_some_and(|it| it.request_body_mode() == BodySendMode::FullDuplexStreamed);
            answer(message, is_duplex)
        });
        Ok(Response::new(answers.boxed()))
    }
}

async fn answer(message: ProcessingRequest, is_duplex: bool) -> Result<ProcessingResponse, Status> {
    match &message.request {
        Some(Part::RequestHeaders(headers)) => obey(headers, &message).await,
        Some(Part::RequestBody(body)) => Ok(only(Answer::RequestBody(shout(body, is_duplex)))),
        Some(Part::ResponseHeaders(_)) => Ok(only(Answer::ResponseHeaders(set(&[("x-reviewed", "yes")])))),
        other => Err(Status::unimplemented(format!("{other:?}"))),
    }
}

async fn obey(headers: &HttpHeaders, message: &ProcessingRequest) -> Result<ProcessingResponse, Status> {
    let header = |name| {
        let found = headers.headers.iter().flat_map(|map| &map.headers).find(|it| it.key == name);
        found.map_or("", |it| str::from_utf8(&it.raw_value).unwrap())
    };
    let pass = |changes: &[_]| only(Answer::RequestHeaders(set(changes)));
    Ok(match header("x-do") {
        "refuse" => {
            let (status, body) = (Some(HttpStatus { code: 403 }), b"not today".to_vec());
            only(Answer::ImmediateResponse(ImmediateResponse { status, body, ..Default::default() }))
        }
        "fail" => return Err(Status::internal("broken")),
        "stall" => std::future::pending().await,
        "change-path" => pass(&[(":path", "/secret")]),
        "change-host" => pass(&[(":authority", "other.test")]),
        "ask-for-body" => {
            let request_body_mode = BodySendMode::Buffered.into();
            let mode_override = Some(ProcessingMode { request_body_mode, ..Default::default() });
            ProcessingResponse { mode_override, ..pass(&[]) }
        }
        "note" => {
            let note = || Kind::StructValue(structure([("by", Kind::StringValue("first".into()))]));
            let dynamic_metadata = Some(structure([("shop.open", note()), ("shop.closed", note())]));
            ProcessingResponse { dynamic_metadata, ..pass(&[]) }
        }
        _ => {
            let attributes = message.attributes.values().flat_map(|it| it.fields.keys().cloned());
            let attributes = String::from_iter(attributes);
            pass(&[("x-processed", &format!("after-{}", header("x-stamp"))), ("x-attributes", &attributes)])
        }
    })
    .map(|response| with_namespaces(response, message))
}

/// Tells the backend which metadata the processor was sent.
fn with_namespaces(mut response: ProcessingResponse, message: &ProcessingRequest) -> ProcessingResponse {
    let names = message.metadata_context.iter().flat_map(|it| it.filter_metadata.keys().cloned());
    let names = String::from_iter(names);
    if !names.is_empty() {
        response.response = Some(Answer::RequestHeaders(set(&[("x-metadata", &names)])));
    }
    response
}

fn only(answer: Answer) -> ProcessingResponse {
    ProcessingResponse { response: Some(answer), ..Default::default() }
}

/// Always asks for the route to be chosen anew.
fn set(headers: &[(&str, &str)]) -> HeadersResponse {
    let set_headers = headers.iter().map(|&(key, value)| HeaderValueOption {
        header: Some(HeaderValue { key: key.into(), raw_value: value.into(), ..Default::default() }),
        ..Default::default()
    });
    let header_mutation = Some(HeaderMutation { set_headers: set_headers.collect(), ..Default::default() });
    let response = CommonResponse { header_mutation, clear_route_cache: true, ..Default::default() };
    HeadersResponse { response: Some(response) }
}

fn shout(&HttpBody { ref body, end_of_stream, .. }: &HttpBody, is_duplex: bool) -> BodyResponse {
    let body = body.to_ascii_uppercase();
    let mutation = if is_duplex {
        Mutation::StreamedResponse(StreamedBodyResponse { body, end_of_stream, ..Default::default() })
    } else {
        Mutation::Body(body)
    };
    let body_mutation = Some(BodyMutation { mutation: Some(mutation) });
    BodyResponse { response: Some(CommonResponse { body_mutation, ..Default::default() }) }
}

fn structure<const N: usize>(fields: [(&str, Kind); N]) -> Struct {
    Struct { fields: fields.map(|(key, kind)| (key.into(), Value { kind: Some(kind) })).into() }
}

#[tokio::test]
async fn a_processor_sees_changes_and_answers_but_cannot_reroute() {
    let incoming = TcpIncoming::bind((Ipv4Addr::LOCALHOST, 0).into()).unwrap();
    let port = incoming.local_addr().unwrap().port().to_string();
    tokio::spawn(Server::builder().serve_with_incoming(ExternalProcessorServer::new(Obliging), incoming));
    let scene = play(&include_str!("manifests/ext-proc.yaml").replace("${processor}", &port)).await;

    assert_eq!(scene.backends[1].seen("/secret").len(), 0);
    assert_eq!(
        scene.run.diagnostic("EnvoyExtensionPolicy default/absent-open").await["code"],
        "outside-input"
    );
}

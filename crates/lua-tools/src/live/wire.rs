//! A case's messages as HTTP/1.1, and back.

use std::net::SocketAddr;

use axum::body::Body;
use http::{HeaderMap, Request, Response};
use http_body_util::BodyExt;
use hyper_util::rt::TokioIo;
use portico_lua::Message;
use tokio::net::TcpStream;

use crate::cases::header;

pub(super) type Error = Box<dyn std::error::Error + Send + Sync>;

/// Sends what a client must for a script to find `request`.
pub(super) async fn send(address: SocketAddr, request: &Message) -> Result<Message, Error> {
    let pseudo = |name| header(&request.headers, name).unwrap_or_default();
    let mut builder = Request::builder().method(&*pseudo(":method")).uri(pseudo(":path"));
    builder = builder.header("host", pseudo(":authority"));
    for (name, value) in ordinary(request) {
        // Envoy replaces the other headers of its own, and adds the last hop to this one.
        let sent = if name == "x-forwarded-for" {
            value.rsplit_once(',').map(|(hops, _)| hops)
        } else {
            Some(&**value)
        };
        builder = sent.into_iter().fold(builder, |builder, value| builder.header(name, value.as_bytes()));
    }

    let stream = TokioIo::new(TcpStream::connect(address).await?);
    let (mut sender, connection) = hyper::client::conn::http1::handshake(stream).await?;
    tokio::spawn(connection);
    let (head, body) =
        sender.send_request(builder.body(Body::from(request.chunks.concat()))?).await?.into_parts();
    read(&[(":status", head.status.as_str())], &head.headers, Body::new(body)).await
}

pub(super) fn response(reply: &Message) -> http::Result<Response<Body>> {
    let builder = Response::builder().status(&*header(&reply.headers, ":status").unwrap_or_default());
    let builder =
        ordinary(reply).fold(builder, |builder, (name, value)| builder.header(name, value.as_bytes()));
    builder.body(reply.chunks.concat().into())
}

pub(super) async fn read_request(request: Request<Body>) -> Result<Message, Error> {
    let (mut head, body) = request.into_parts();
    let host = head.headers.remove("host").map(|host| lossy(host.as_bytes())).unwrap_or_default();
    let pseudo =
        [(":authority", &*host), (":path", &head.uri.to_string()), (":method", head.method.as_str())];
    read(&pseudo, &head.headers, body).await
}

async fn read(pseudo: &[(&str, &str)], headers: &HeaderMap, body: Body) -> Result<Message, Error> {
    let pseudo = pseudo.iter().map(|(name, value)| (name.to_string(), value.to_string()));
    let headers = pseudo
        .chain(headers.iter().map(|(name, value)| (name.to_string(), lossy(value.as_bytes()))))
        .collect();
    Ok(Message { headers, chunks: vec![lossy(&body.collect().await?.to_bytes())], trailers: None })
}

fn ordinary(message: &Message) -> impl Iterator<Item = &(String, String)> {
    message.headers.iter().filter(|(name, _)| !name.starts_with(':'))
}

fn lossy(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

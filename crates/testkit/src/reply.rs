//! What came of a request.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use http_body_util::BodyExt;
use hyper::body::Incoming;

use crate::backend::joined;
use crate::{Note, Seen};

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    /// With the trailers. The values of a repeated header are joined by commas.
    pub headers: BTreeMap<String, String>,
    /// Of a gRPC call, the text of its note.
    pub body: String,
    /// `None` if Envoy answered by itself.
    pub seen: Option<Seen>,
    /// The common name of the certificate that the connection was served.
    pub certificate: Option<String>,
}

impl Reply {
    pub(crate) async fn read(
        response: http::Response<Incoming>,
        certificate: Option<String>,
    ) -> Result<Self> {
        let (head, body) = response.into_parts();
        let body = body.collect().await.context("the body was cut short")?;
        let mut headers = joined(&head.headers);
        headers.extend(body.trailers().into_iter().flat_map(joined));
        let bytes = body.to_bytes();
        let body = if headers.contains_key("grpc-status") {
            Note::from_frame(&bytes).unwrap_or_default().text
        } else {
            String::from_utf8_lossy(&bytes).into_owned()
        };
        Ok(Self {
            status: head.status.into(),
            headers,
            seen: serde_json::from_str(&body).ok(),
            body,
            certificate,
        })
    }

    /// In a word: the name of the backend that answered well, as in `v1`; Envoy's own status, as in `404` or
    /// `grpc-14`; or a backend's failure, as in `429 from v1`.
    pub fn outcome(&self) -> String {
        let status = match self.headers.get("grpc-status") {
            Some(code) => format!("grpc-{code}"),
            None => self.status.to_string(),
        };
        match (&self.seen, status.as_str()) {
            (Some(seen), "200" | "grpc-0") => seen.service.clone(),
            (Some(seen), _) => format!("{status} from {}", seen.service),
            (None, _) => status,
        }
    }
}

//! A web server for modules, with and without TLS.

use std::collections::HashMap;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::extract::State;
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Redirect, Response};
use portico_testkit::Authority;
use rustls::ServerConfig;
use rustls::pki_types::PrivateKeyDer;
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;

type Files = Arc<Mutex<HashMap<String, Vec<u8>>>>;

/// `/moved/NAME` leads to `/NAME`, `/loop` to itself, and `/stall` never answers. What it lacks is unavailable.
pub(super) struct Shelf {
    address: SocketAddr,
    files: Files,
}

impl Shelf {
    pub(super) async fn start() -> Self {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.unwrap();
        let shelf = Self { address: listener.local_addr().unwrap(), files: Files::default() };
        let router = Router::new().fallback(answer).with_state(shelf.files.clone());
        tokio::spawn(axum::serve(listener, router).into_future());
        shelf
    }

    pub(super) fn put(&self, name: &str, bytes: &[u8]) {
        self.files.lock().unwrap().insert(format!("/{name}"), bytes.to_vec());
    }

    pub(super) fn url(&self, name: &str) -> String {
        format!("http://{}/{name}", self.address)
    }

    /// Opens a door with a certificate of `authority`'s.
    pub(super) async fn tls_url(&self, name: &str, authority: &Authority) -> String {
        let (certificate, key) = authority.issue(&["localhost"]);
        let config =
            ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into())
                .with_safe_default_protocol_versions()
                .unwrap()
                .with_no_client_auth()
                .with_single_cert(
                    vec![certificate.der().clone()],
                    PrivateKeyDer::Pkcs8(key.serialize_der().into()),
                );
        let (acceptor, behind) = (TlsAcceptor::from(Arc::new(config.unwrap())), self.address);
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.unwrap();
        let url = format!("https://localhost:{}/{name}", listener.local_addr().unwrap().port());
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                let handshake = acceptor.accept(stream);
                tokio::spawn(async move {
                    tokio::io::copy_bidirectional(
                        &mut handshake.await?,
                        &mut TcpStream::connect(behind).await?,
                    )
                    .await
                });
            }
        });
        url
    }
}

async fn answer(State(files): State<Files>, uri: Uri) -> Response {
    match (uri.path(), uri.path().strip_prefix("/moved")) {
        (_, Some(target)) => Redirect::temporary(target).into_response(),
        ("/loop", _) => Redirect::temporary("loop").into_response(),
        ("/stall", _) => std::future::pending().await,
        (path, _) => {
            files.lock().unwrap().get(path).cloned().ok_or(StatusCode::SERVICE_UNAVAILABLE).into_response()
        }
    }
}

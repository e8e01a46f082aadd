//! An OpenID Connect provider with one key and one user.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::signature::{ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair, KeyPair};
use axum::extract::State;
use axum::routing::{get, post};
use axum::{Json, Router};
use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD as BASE64_URL};
use http::{HeaderMap, StatusCode};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tokio::net::TcpListener;

pub(super) struct Provider {
    pub(super) issuer: String,
    key: EcdsaKeyPair,
    key_fetches: AtomicUsize,
}

impl Provider {
    pub(super) async fn start() -> Arc<Self> {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let provider = Arc::new(Self {
            issuer: format!("http://{}", listener.local_addr().unwrap()),
            key: EcdsaKeyPair::generate(&ECDSA_P256_SHA256_FIXED_SIGNING).unwrap(),
            key_fetches: AtomicUsize::new(0),
        });
        let app = Router::new()
            .route("/.well-known/openid-configuration", get(discovery))
            .route("/keys", get(keys))
            .route("/token", post(token));
        tokio::spawn(axum::serve(listener, app.with_state(provider.clone())).into_future());
        provider
    }

    pub(super) fn keys(&self) -> Value {
        let (x, y) = self.key.public_key().as_ref()[1..].split_at(32);
        json!({"keys": [{"kty": "EC", "crv": "P-256", "alg": "ES256", "x": BASE64_URL.encode(x), "y": BASE64_URL.encode(y)}]})
    }

    pub(super) fn key_fetches(&self) -> usize {
        self.key_fetches.load(Ordering::SeqCst)
    }

    /// A token of Ann's for the shop, but for `changes`.
    pub(super) fn sign(&self, changes: Value) -> String {
        let mut claims = json!({"iss": self.issuer, "aud": "shop", "sub": "ann", "exp": 4_000_000_000_u64});
        claims.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        let text =
            [json!({"alg": "ES256"}), claims].map(|part| BASE64_URL.encode(part.to_string())).join(".");
        let signature = self.key.sign(&SystemRandom::new(), text.as_bytes()).unwrap();
        format!("{text}.{}", BASE64_URL.encode(signature))
    }
}

pub(super) fn parameters(query: &str) -> BTreeMap<&str, &str> {
    query.split('&').filter_map(|pair| pair.split_once('=')).collect()
}

async fn discovery(State(provider): State<Arc<Provider>>) -> Json<Value> {
    let at = |path| format!("{}/{path}", provider.issuer);
    Json(json!({
        "issuer": provider.issuer,
        "authorization_endpoint": at("authorize"),
        "token_endpoint": at("token"),
        "end_session_endpoint": at("bye"),
    }))
}

async fn keys(State(provider): State<Arc<Provider>>) -> Json<Value> {
    provider.key_fetches.fetch_add(1, Ordering::SeqCst);
    Json(provider.keys())
}

/// The right code is the login's PKCE challenge, so the provider has nothing to remember.
async fn token(
    State(provider): State<Arc<Provider>>,
    headers: HeaderMap,
    form: String,
) -> Result<Json<Value>, StatusCode> {
    let form = parameters(&form);
    let is_client = headers["authorization"] == format!("Basic {}", BASE64_STANDARD.encode("shop:sesame"));
    let is_granted = match form["grant_type"] {
        "refresh_token" => form["refresh_token"] == "again",
        _ => form["code"] == BASE64_URL.encode(Sha256::digest(form["code_verifier"])),
    };
    if !is_client || !is_granted {
        return Err(StatusCode::BAD_REQUEST);
    }
    let token = provider.sign(json!({}));
    Ok(Json(
        json!({"access_token": token, "id_token": token, "refresh_token": "again", "token_type": "Bearer", "expires_in": 3600}),
    ))
}

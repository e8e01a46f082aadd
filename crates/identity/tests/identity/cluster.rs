//! As much of an API server as the crate uses: one Secret, TokenReviews and Nodes.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{SystemTime, UNIX_EPOCH};

use axum::body::Body;
use axum::extract::{Path, State};
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use serde_json::{Value, json};
use tokio::sync::watch;

#[derive(Default)]
pub(crate) struct Cluster {
    pub(crate) secret: watch::Sender<Option<Value>>,
    writes: AtomicUsize,
    reviews: AtomicUsize,
}

/// A token of the ServiceAccount `account` in `default`. The zone of node `a1` is `a`.
#[derive(Clone, Copy)]
pub(crate) struct Token<'a> {
    pub(crate) account: &'a str,
    pub(crate) node: &'a str,
    pub(crate) audience: &'a str,
    pub(crate) seconds: i64,
    pub(crate) signature: &'a str,
}

impl Token<'_> {
    pub(crate) const EDGE: Self =
        Self { account: "edge", node: "a1", audience: "portico-xds", seconds: 3600, signature: "real" };

    pub(crate) fn text(self) -> String {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs();
        let claims = json!({"aud": [self.audience], "exp": now.cast_signed() + self.seconds, "kubernetes.io": {
            "namespace": "default",
            "serviceaccount": {"name": self.account, "uid": "uid"},
            "node": {"name": self.node},
        }});
        format!("e30.{}.{}", BASE64_URL_SAFE_NO_PAD.encode(claims.to_string()), self.signature)
    }
}

impl Cluster {
    pub(crate) fn client(self: &Arc<Self>) -> kube::Client {
        let router = Router::new()
            .route("/api/v1/namespaces/portico/secrets", get(watch_secret).post(write_secret))
            .route("/api/v1/namespaces/portico/secrets/ca", get(read_secret).put(write_secret))
            .route("/api/v1/nodes/{name}", get(node))
            .route("/apis/authentication.k8s.io/v1/tokenreviews", post(review));
        kube::Client::new(router.with_state::<()>(Arc::clone(self)), "default")
    }

    pub(crate) fn writes(&self) -> usize {
        self.writes.load(Ordering::Relaxed)
    }

    pub(crate) fn reviews(&self) -> usize {
        self.reviews.load(Ordering::Relaxed)
    }
}

fn failure(code: StatusCode, reason: &str) -> Response {
    (code, Json(json!({"status": "Failure", "code": code.as_u16(), "reason": reason}))).into_response()
}

async fn read_secret(State(cluster): State<Arc<Cluster>>) -> Response {
    let secret = cluster.secret.borrow().clone();
    // Lets replicas that start together all find no Secret.
    tokio::task::yield_now().await;
    secret.map_or_else(|| failure(StatusCode::NOT_FOUND, "NotFound"), |it| Json(it).into_response())
}

async fn write_secret(State(cluster): State<Arc<Cluster>>, Json(mut secret): Json<Value>) -> Response {
    let written = cluster.secret.send_if_modified(|held| {
        let version = &mut secret["metadata"]["resourceVersion"];
        if held.as_ref().map_or(&Value::Null, |held| &held["metadata"]["resourceVersion"]) != version {
            return false;
        }
        *version = cluster.writes.fetch_add(1, Ordering::Relaxed).to_string().into();
        *held = Some(secret.clone());
        true
    });
    if written { Json(secret).into_response() } else { failure(StatusCode::CONFLICT, "Conflict") }
}

/// Its events say only that something has changed.
async fn watch_secret(State(cluster): State<Arc<Cluster>>, uri: Uri) -> Response {
    let metadata = json!({"name": "ca", "resourceVersion": "1"});
    if !uri.query().unwrap().contains("watch=true") {
        return Json(json!({"metadata": metadata, "items": []})).into_response();
    }
    let event = format!("{}\n", json!({"type": "MODIFIED", "object": {"metadata": metadata}}));
    let mut changes = cluster.secret.subscribe();
    changes.mark_changed();
    let events = futures::stream::unfold((changes, event), async |(mut changes, event)| {
        changes.changed().await.ok()?;
        Some((Ok::<_, Infallible>(event.clone()), (changes, event)))
    });
    Body::from_stream(events).into_response()
}

async fn node(Path(name): Path<String>) -> Response {
    if name == "hidden" {
        return failure(StatusCode::FORBIDDEN, "Forbidden");
    }
    Json(json!({"metadata": {"labels": {"topology.kubernetes.io/zone": name[..1]}}})).into_response()
}

async fn review(State(cluster): State<Arc<Cluster>>, Json(mut review): Json<Value>) -> Json<Value> {
    cluster.reviews.fetch_add(1, Ordering::Relaxed);
    let parts: Vec<_> = review["spec"]["token"].as_str().unwrap().split('.').collect();
    let claims: Value = serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(parts[1]).unwrap()).unwrap();
    let (subject, account) = (&claims["kubernetes.io"], &claims["kubernetes.io"]["serviceaccount"]);
    review["status"] = if parts[2] == "real" && claims["aud"] == review["spec"]["audiences"] {
        json!({"authenticated": true, "audiences": claims["aud"], "user": {
            "username": format!("system:serviceaccount:default:{}", account["name"].as_str().unwrap()),
            "uid": account["uid"],
            "extra": {"authentication.kubernetes.io/node-name": [subject["node"]["name"]]},
        }})
    } else {
        json!({"error": "invalid bearer token"})
    };
    Json(review)
}

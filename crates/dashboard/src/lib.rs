//! The dashboard: a page with no outside asset, and the two calls of the admin API that it needs, as JSON.

use std::error::Error;
use std::net::IpAddr;

use axum::body::Body;
use axum::extract::{Json, Request, State};
use axum::http::uri::Authority;
use axum::http::{StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::IntoResponse;
use axum::routing::{get, post};
use axum::{Router, http};
use futures::StreamExt;
use portico_admin::admin_client::AdminClient;
use portico_admin::{ExplainRequest, Explanation, StatusRequest};
use tonic::{Code, Status};
use tower::util::BoxCloneSyncService;

type Admin = AdminClient<
    BoxCloneSyncService<http::Request<tonic::body::Body>, http::Response<tonic::body::Body>, Status>,
>;

const SCRIPT: &str = "text/javascript; charset=utf-8";
const ASSETS: [(&str, &str, &str); 8] = [
    ("/", "text/html; charset=utf-8", include_str!("../page/index.html")),
    ("/style.css", "text/css; charset=utf-8", include_str!("../page/style.css")),
    ("/icon.svg", "image/svg+xml", include_str!("../page/icon.svg")),
    ("/main.js", SCRIPT, include_str!("../page/main.js")),
    ("/api.js", SCRIPT, include_str!("../page/api.js")),
    ("/dom.js", SCRIPT, include_str!("../page/dom.js")),
    ("/graph.js", SCRIPT, include_str!("../page/graph.js")),
    ("/explainer.js", SCRIPT, include_str!("../page/explainer.js")),
];
/// With trusted types and no policy for them, the browser refuses to make markup of any string.
const CONTENT_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";

/// With a `key`, only a page that has it gets answers.
pub fn routes(admin: Admin, key: Option<String>) -> Router {
    // Hashes compare in constant time.
    let wanted = key.map(|key| blake3::hash(format!("Bearer {key}").as_bytes()));
    let check_key = move |request: Request, next: Next| async move {
        let given = request.headers().get(header::AUTHORIZATION).map(|it| blake3::hash(it.as_bytes()));
        match wanted.is_none() || given == wanted {
            true => next.run(request).await,
            false => (StatusCode::FORBIDDEN, "open the whole URL that `portico dashboard` has printed")
                .into_response(),
        }
    };
    let calls = Router::new().route("/api/status", get(watch_status)).route("/api/explain", post(explain));
    let calls = calls.route_layer(middleware::from_fn(check_key)).with_state(admin);
    ASSETS.into_iter().fold(calls, |routes, (path, content_type, text)| {
        let headers = [
            (header::CONTENT_TYPE, content_type),
            (header::CONTENT_SECURITY_POLICY, CONTENT_POLICY),
            (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
            (header::CACHE_CONTROL, "no-cache"),
        ];
        routes.route(path, get(async move || (headers, text)))
    })
}

/// Another site could point a name of its own at this machine, and then read the answers in a user's browser.
pub fn only_by_address(routes: Router) -> Router {
    routes.layer(middleware::from_fn(async |request: Request, next: Next| {
        let named =
            request.headers().get(header::HOST).and_then(|it| Authority::try_from(it.as_bytes()).ok());
        let is_address = |it: &Authority| {
            it.host() == "localhost" || it.host().trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
        };
        match named.as_ref().or(request.uri().authority()).is_some_and(is_address) {
            true => next.run(request).await,
            false => (StatusCode::MISDIRECTED_REQUEST, "use an IP address or localhost\n").into_response(),
        }
    }))
}

/// A line of JSON for each.
async fn watch_status(State(mut admin): State<Admin>) -> Result<impl IntoResponse, (StatusCode, String)> {
    let statuses = admin.watch_status(StatusRequest::default()).await.map_err(failure)?.into_inner();
    let lines = statuses.map(|status| Ok::<_, axum::BoxError>(serde_json::to_string(&status?)? + "\n"));
    Ok((
        [(header::CONTENT_TYPE, "application/x-ndjson"), (header::CACHE_CONTROL, "no-store")],
        Body::from_stream(lines),
    ))
}

async fn explain(
    State(mut admin): State<Admin>,
    Json(request): Json<ExplainRequest>,
) -> Result<Json<Explanation>, (StatusCode, String)> {
    Ok(Json(admin.explain(request).await.map_err(failure)?.into_inner()))
}

fn failure(status: Status) -> (StatusCode, String) {
    let code = if status.code() == Code::InvalidArgument {
        StatusCode::BAD_REQUEST
    } else {
        StatusCode::BAD_GATEWAY
    };
    let cause = std::iter::successors(status.source(), |&error| error.source()).last();
    (code, cause.map_or(status.message().to_owned(), ToString::to_string))
}

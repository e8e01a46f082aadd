//! `--cluster`, against a server that answers as an API server would.

use std::sync::{Arc, Mutex};

use axum::extract::Request;
use axum::http::StatusCode;
use axum::{Json, Router};
use serde_json::{Value, json};

use super::Ingress;
use crate::harness::{Finished, Folder, busy_port};

/// `lists` has the pages of each plural. Gives the requests too.
fn migrate(lists: Value, options: &str) -> (Finished, Vec<String>) {
    let requests = Arc::new(Mutex::new(Vec::new()));
    let seen = requests.clone();
    let answer = move |request: Request| {
        seen.lock().unwrap().push(format!("{} {}", request.method(), request.uri().path()));
        let pages = &lists[request.uri().path().rsplit('/').next().unwrap()];
        let page = usize::from(request.uri().query().is_some_and(|it| it.contains("continue=next")));
        let refusal =
            |code: StatusCode| (code, json!({"kind": "Status", "status": "Failure", "code": code.as_u16()}));
        let (status, body) = match pages.as_array() {
            Some(all) => (
                StatusCode::OK,
                json!({"metadata": {"continue": all.get(page + 1).map(|_| "next")}, "items": all[page]}),
            ),
            None => refusal(if pages == "forbidden" { StatusCode::FORBIDDEN } else { StatusCode::NOT_FOUND }),
        };
        std::future::ready((status, Json(body)))
    };
    let (runtime, (listener, port)) = (tokio::runtime::Runtime::new().unwrap(), busy_port());
    listener.set_nonblocking(true).unwrap();
    runtime.spawn(async {
        axum::serve(
            listener.try_into().map(|it: tokio::net::TcpListener| it).unwrap(),
            Router::new().fallback(answer),
        )
        .await
    });
    let folder = Folder::new(&[]);
    let config = json!({
        "clusters": [{"name": "test", "cluster": {"server": format!("http://127.0.0.1:{port}")}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "nobody"}}],
        "users": [{"name": "nobody", "user": {}}],
    });
    folder.write("config", &config.to_string());
    let mut command =
        folder.command(&format!("migrate --cluster --kubeconfig config --context test {options}"));
    for name in ["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"] {
        command.env_remove(name);
    }
    let done = crate::harness::finish(&mut command, "");
    (done, requests.lock().unwrap().clone())
}

fn lists() -> Value {
    let mut solver = Ingress::new("shop/solver", "shop.test", &["/.well-known/acme-challenge/x"]);
    solver.0["metadata"]["labels"] = json!({"acme.cert-manager.io/http01-solver": "true"});
    let (web, api) = (
        Ingress::new("shop/web", "shop.test", &["/"]).tls(),
        Ingress::new("shop/api", "api.test", &["/"]).tls(),
    );
    json!({
        "ingresses": [[web.0, solver.0], [api.0]],
        "ingressclasses": [[{"metadata": {"name": "nginx"}, "spec": {"controller": "k8s.io/ingress-nginx"}}]],
        "secrets": [[{"metadata": {"name": "web-tls", "namespace": "shop"}}]],
    })
}

#[test]
fn it_reads_every_page_and_no_servers_key() {
    let (done, requests) = migrate(lists(), "");
    let done = done.exits(1).judges("shop/web", "exact").judges("shop/api", "needs a person");
    done.complains("shop/api-tls does not exist").complains("Passed over 1 Ingress of cert-manager's solver");
    assert!(requests.iter().all(|it| it.starts_with("GET ") && !it.contains("/secrets/")), "{requests:?}");
}

#[test]
fn it_does_without_secrets_but_not_without_config_maps() {
    let mut lists = lists();
    lists["secrets"] = "forbidden".into();
    migrate(lists.clone(), "").0.exits(0).judges("shop/api", "exact");
    lists["configmaps"] = "forbidden".into();
    assert_eq!(migrate(lists, "").0.exits(2).complains("cannot list configmaps").stdout, "");
}

//! The admin API, through nothing but a kubeconfig.

use std::process::Stdio;

use portico_testkit::{Client, Folder};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Command;

use crate::support::manifest::{self, GATEWAY_API, document, policy_of, with_spec};
use crate::support::{Controller, Kind, Namespace, SYSTEM, Shop, env, kubectl, portico, try_portico};

pub(crate) async fn an_administrator_sees_all_through_the_api_server(shop: &Shop) {
    Controller::settled().await;
    let (namespace, gateway) = (shop.namespace.name.as_str(), format!("{}/edge", shop.namespace));
    let proxy = shop.edge.only_pod().await.unwrap()["metadata"]["name"].clone();
    // Each call may reach another replica, and only one of them has the proxy.
    for _ in 0..8 {
        let (printed, _) = try_portico(&["status", "--namespace", namespace, "--format", "json"], "").await;
        let status: Value = serde_json::from_str(&printed).unwrap_or_else(|_| panic!("{printed}"));
        let edge =
            status["gateways"].as_array().unwrap().iter().find(|it| it["object"]["name"] == "edge").unwrap();
        assert_eq!(
            (&edge["proxies"][0]["name"], &edge["current"], &status["limited"]),
            (&proxy, &json!(true), &json!(false)),
            "{printed}"
        );
    }

    let explained = portico(&["explain", "--gateway", &gateway, "https://shop.test/admin"]).await;
    assert!(explained.contains("answers 403") && explained.contains("staff-only"), "{explained}");
    let config = portico(&["render", "--live", &gateway]).await;
    assert!(config.contains("shop.test") && config.contains("[redacted]") && !config.contains("PRIVATE KEY"));

    let folder = Folder::default();
    std::os::unix::fs::symlink(env("PORTICO"), folder.path().join("kubectl-portico")).unwrap();
    let path = format!("{}:{}", folder.path().display(), env("PATH"));
    let plugin = Command::new("kubectl")
        .args(["portico", "explain", "http://shop.test/"])
        .env("PATH", path)
        .output()
        .await
        .unwrap();
    assert!(String::from_utf8_lossy(&plugin.stdout).contains("with 1 ready endpoint"), "{plugin:?}");
}

/// A kubeconfig with a token, for an account that may read routes, policies and Services in its namespace.
async fn member_of(team: &Namespace, folder: &Folder) -> String {
    let rbac = "rbac.authorization.k8s.io";
    let rules = json!([
        {"apiGroups": ["gateway.networking.k8s.io", "gateway.portico.dev"], "resources": ["*"], "verbs": ["get", "list"]},
        {"apiGroups": [""], "resources": ["services"], "verbs": ["get"]},
    ]);
    let role = json!({"apiVersion": format!("{rbac}/v1"), "kind": "Role", "metadata": {"name": "member"}, "rules": rules});
    team.apply(&document(role)).await;
    let account = format!("--serviceaccount={team}:member");
    kubectl(&["create", "serviceaccount", "member", "-n", &team.name]).await;
    kubectl(&["create", "rolebinding", "member", "-n", &team.name, "--role=member", &account]).await;
    let token = kubectl(&["create", "token", "member", "-n", &team.name]).await;

    let mut config: Value =
        serde_json::from_str(&kubectl(&["config", "view", "--raw", "--minify", "-o", "json"]).await).unwrap();
    config["users"][0]["user"] = json!({"token": token.trim()});
    config["contexts"][0]["context"]["namespace"] = team.name.as_str().into();
    folder.write("kubeconfig", &config.to_string());
    folder.path().join("kubeconfig").display().to_string()
}

pub(crate) async fn a_team_learns_nothing_of_another_namespace(shop: &Shop) {
    let (platform, team, folder) =
        (Namespace::create("front").await, Namespace::create("team").await, Folder::default());
    let listener = json!({"name": "classified-listener", "protocol": "HTTP", "port": 80, "allowedRoutes": {"namespaces": {"from": "All"}}});
    let route = |name: &str, host: &str, path: Value, backend: &Value| {
        let rule = json!({"matches": [{"path": path}], "backendRefs": [backend]});
        let parent = json!({"namespace": platform.name, "name": "front"});
        with_spec(
            GATEWAY_API,
            "HTTPRoute",
            name,
            json!({"parentRefs": [parent], "hostnames": [host], "rules": [rule]}),
        )
    };
    let (lent, root) = (shop.lend_backend(&platform).await, json!({"value": "/"}));
    shop.lend_backend(&team).await;
    let theirs = [
        with_spec(
            GATEWAY_API,
            "Gateway",
            "front",
            json!({"gatewayClassName": "portico", "listeners": [listener]}),
        ),
        route("classified-app", "classified.test", root.clone(), &lent),
        route("classified-lodger", "team.test", json!({"value": "/classified"}), &lent),
        route(
            "classified-fault",
            "classified.test",
            json!({"value": "/x"}),
            &json!({"name": "classified-service", "port": 80}),
        ),
    ];
    platform.apply(&theirs.concat()).await;
    team.apply(&route("web", "team.test", root.clone(), &lent)).await;

    let kubeconfig = member_of(&team, &folder).await;
    let ask = async |arguments: &[&str], input: &str| {
        let (printed, code) = try_portico(&[arguments, &["--kubeconfig", &kubeconfig]].concat(), input).await;
        assert!(
            !printed.contains("classified") && !printed.contains("staff-only"),
            "{arguments:?}: {printed}"
        );
        (printed, code)
    };
    let expect = async |arguments: &[&str], input: &str, code: i32, words: &str| {
        let outcome = ask(arguments, input).await;
        assert!(outcome.1 == code && outcome.0.contains(words), "{arguments:?}: {outcome:?}");
    };
    expect(
        &["status", "--wait"],
        "",
        0,
        "1 Gateway, 1 route, 0 policies, 0 errors, 1 warning, in the namespaces",
    )
    .await;
    platform.gateway("front").client().await.wait_for("http://team.test/ => v1").await;
    expect(&["status", "--namespace", &platform.name, "--format", "json"], "", 0, r#""routes": []"#).await;
    expect(&["explain", "http://team.test/"], "", 0, "goes to Service").await;
    assert_eq!(
        ask(&["explain", "http://classified.test/"], "").await,
        ask(&["explain", "http://nobody.test/"], "").await
    );
    expect(&["render", "--live", "front"], "", 2, "needs the right to read every namespace").await;
    expect(&["render", "--live", &format!("{}/edge", shop.namespace)], "", 2, "there is no Gateway").await;

    let greedy = route("web", "team.test", json!({"type": "RegularExpression", "value": "/.*"}), &lent);
    expect(&["diff", "cluster:", "-"], &greedy, 1, "also has rules that you may not read").await;
    expect(&["check", "--cluster", "-"], &greedy, 0, "0 errors").await;
    let misaimed = manifest::route("lost", "absent", json!({"name": "v1", "port": 80}));
    expect(&["check", "--cluster", "-"], &misaimed, 1, "error[parent-not-found]").await;
    let keys = json!({"apiKeyAuth": {"credentialRefs": [{"name": "keys"}], "extractFrom": [{"headers": ["x-key"]}]}});
    expect(
        &["check", "--cluster", "-"],
        &policy_of("SecurityPolicy", "web", keys),
        0,
        "unreadable-reference",
    )
    .await;
    expect(
        &["diff", "cluster:", "-", "--namespace", &platform.name],
        &greedy,
        2,
        "you may not get HTTPRoute",
    )
    .await;

    let dashboard = Command::new(env("PORTICO"))
        .args(["dashboard", "--no-open", "--kubeconfig", &kubeconfig])
        .stdout(Stdio::piped())
        .kill_on_drop(true)
        .spawn();
    let mut dashboard = dashboard.unwrap();
    let line = BufReader::new(dashboard.stdout.take().unwrap()).lines().next_line().await.unwrap().unwrap();
    let (address, key) = line.trim_start_matches("Dashboard on http://").split_once("/#key=").unwrap();
    let (address, body) = (address.parse().unwrap(), json!({"request": {"url": "http://classified.test/"}}));
    let call = format!(
        "POST http://localhost/api/explain | authorization: Bearer {key} | content-type: application/json | body {body}"
    );
    Client::new(move |_| address).expect(&format!("{call} => 200 | says No route that you may read")).await;

    expect_strangers_to_get_nothing(&kubeconfig).await;
    team.delete().await;
    platform.delete().await;
    Namespace::deletions_done().await;
}

/// Whoever reaches the pod has skipped the API server, and must still prove who they are.
async fn expect_strangers_to_get_nothing(kubeconfig: &str) {
    let service = Controller::object(Kind::SERVICE).get().await;
    let address: std::net::IpAddr = service["spec"]["clusterIP"].as_str().unwrap().parse().unwrap();
    let stranger = Client::new(move |port| (address, port).into());
    let call = "GRPC https://portico:19443/portico.admin.v1.Admin/GetStatus";
    stranger.expect(&format!("{call} => grpc-16")).await;
    stranger.expect(&format!("{call} | authorization: Bearer made.up.token => grpc-16")).await;
    let forged = stranger
        .knowing("admin", portico_testkit::Authority::new("kubernetes").identity(&["kubernetes-admin"]));
    forged.expect(&format!("{call} | as admin => grpc-16")).await;
    forged.expect("http://portico:19000/api/status => 404").await;
    for (resource, answer) in [("services/portico:api", "yes"), ("services/portico:admin", "no")] {
        let question = [
            "auth",
            "can-i",
            "get",
            resource,
            "--subresource=proxy",
            "-n",
            SYSTEM,
            "--kubeconfig",
            kubeconfig,
        ];
        let output = Command::new("kubectl").args(question).output().await.unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stdout).trim(), answer);
    }
}

//! The dashboard of `portico run`, in real Chromium. `cargo xtask browser` runs these.

#![allow(clippy::unwrap_used, reason = "the helpers of tests fail by panicking too")]

mod chromium;

use std::path::Path;
use std::process::Command;

use fantoccini::Locator;
use fantoccini::key::Key;
use portico_testkit::{Folder, Run};
use serde_json::json;

use self::chromium::Chromium;

const SHOP: &str = include_str!("shop.yaml");
const MARKUP: &str = "<img src=x onerror=\"document.title='taken'\"><b>bold</b>";

async fn open(folder: &Folder) -> (Run, Chromium) {
    let portico = std::env::var("PORTICO").expect("run these tests by `cargo xtask browser`");
    let mut command = Command::new(portico);
    command.current_dir(folder.path());
    let run = Run::start_as(command, Path::new("."), &["--echo"]).await;
    let browser = Chromium::open(&format!("http://{}/", run.admin_address())).await;
    browser.shows("#state", "Live").await;
    (run, browser)
}

fn shop() -> Folder {
    let folder = Folder::default();
    folder.write("shop.yaml", SHOP);
    folder
}

fn route(name: &str, rule: &serde_json::Value) -> String {
    let spec =
        json!({"parentRefs": [{"name": "edge"}], "hostnames": [format!("{name}.example")], "rules": [rule]});
    let metadata = json!({"namespace": "infra", "name": name});
    format!(
        "---\n{}\n",
        json!({"apiVersion": "gateway.networking.k8s.io/v1", "kind": "HTTPRoute", "metadata": metadata, "spec": spec})
    )
}

#[tokio::test]
async fn a_broken_route_is_found_explained_and_seen_to_heal_by_keyboard() {
    let folder = shop();
    let (_run, browser) = open(&folder).await;
    browser.shows("#problems", "ask the owner of namespace payments for a ReferenceGrant").await;
    browser.shows("#routes > li", "shop/checkout").await;
    browser.shows("#proxies", "current").await;

    browser.press(&format!("ehttp://shop.example/api/orders{}x-tenant: acme", Key::Tab)).await;
    browser.press(&format!("{}{}", Key::Tab, Key::Enter)).await;
    browser.shows("#explanation", "sets x-account: account of acme").await;
    browser.shows("#explanation", "the path becomes /v2/orders").await;
    browser.press(&Key::Escape).await;
    let background = "getComputedStyle(document.body).backgroundColor";
    let light = browser.eval(background).await;
    browser.screenshot("light").await;
    browser.page.find(Locator::Id("theme")).await.unwrap().send_keys(&Key::Enter).await.unwrap();
    assert_ne!(browser.eval(background).await, light);
    browser.screenshot("dark").await;

    browser.press("/not-permitted").await;
    browser.shows("#route-count", "1 of 4").await;
    browser.press(&format!("{}{}", Key::Down, Key::Enter)).await;
    browser.shows("#explanation", "The proxy answers 500").await;
    browser.shows("#explanation", "not-granted").await;

    let spec = json!({"from": [{"group": "gateway.networking.k8s.io", "kind": "HTTPRoute", "namespace": "shop"}], "to": [{"group": "", "kind": "Service"}]});
    let metadata = json!({"namespace": "payments", "name": "shop"});
    let grant = json!({"apiVersion": "gateway.networking.k8s.io/v1", "kind": "ReferenceGrant", "metadata": metadata, "spec": spec});
    folder.write("grant.yaml", &grant.to_string());
    browser.shows("#state", "all current").await;
    browser.shows("#explanation", "The request goes to Service payments/gateway:80").await;
    browser.page.close().await.unwrap();
}

#[tokio::test]
async fn names_and_values_that_hold_markup_stay_text() {
    let folder = shop();
    let filter = json!({"type": "RequestHeaderModifier", "requestHeaderModifier": {"set": [{"name": "x-note", "value": MARKUP}]}});
    let backends = json!([{"name": MARKUP, "port": 80}]);
    folder.write("<b>marked.yaml", &route("marked", &json!({"filters": [filter], "backendRefs": backends})));
    folder.write(
        "named.yaml",
        &route("x", &json!({})).replace(r#""name":"x""#, &format!(r#""name":{}"#, json!(MARKUP))),
    );
    let (_run, browser) = open(&folder).await;
    browser.shows("#routes", MARKUP).await;
    browser.shows("#problems", MARKUP).await;

    browser.press(&format!("/marked.example{}{}", Key::Down, Key::Enter)).await;
    browser.shows("#explanation", &format!("sets x-note: {MARKUP}")).await;
    browser.shows("#explanation", "<b>marked.yaml").await;
    assert_eq!(
        browser.eval("[document.title, document.querySelectorAll('main img, b').length]").await,
        json!(["Portico", 0])
    );
    let outside =
        "performance.getEntriesByType('resource').filter(it => !it.name.startsWith(location.origin)).length";
    assert_eq!(browser.eval(outside).await, 0);
    browser.page.close().await.unwrap();
}

#[tokio::test]
async fn five_thousand_routes_are_searched_and_only_a_page_is_drawn() {
    let folder = shop();
    let rule = json!({"backendRefs": [{"name": "web", "port": 80}]});
    folder.write(
        "many.yaml",
        &String::from_iter((0..5000).map(|number| route(&format!("app-{number}"), &rule))),
    );
    let (_run, browser) = open(&folder).await;
    browser.shows("#route-count", "5,004").await;
    assert!(browser.eval("document.querySelectorAll('*').length").await.as_u64().unwrap() < 1000);
    browser.page.find(Locator::Id("next")).await.unwrap().click().await.unwrap();
    browser.shows("#page", "2 of 201").await;

    browser.press("/app-4711.").await;
    browser.shows("#route-count", "1 of 5,004").await;
    browser.shows("#routes", "infra/app-4711").await;
    let keystroke = "(() => { const box = document.getElementById('search'), start = performance.now(); \
        box.value = 'app'; box.dispatchEvent(new Event('input')); return performance.now() - start; })()";
    println!("a keystroke that finds 5,000 routes is drawn in {} ms", browser.eval(keystroke).await);
    browser.page.close().await.unwrap();
}

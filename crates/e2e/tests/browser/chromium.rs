//! Headless Chromium, driven through WebDriver.

use std::net::TcpListener;
use std::path::Path;
use std::process::Stdio;

use anyhow::ensure;
use fantoccini::{Client, ClientBuilder};
use hyper_util::client::legacy::connect::HttpConnector;
use portico_testkit::eventually;
use serde_json::{Value, json};
use tokio::process::{Child, Command};

pub(crate) struct Chromium {
    pub(crate) page: Client,
    _driver: Child,
}

impl Chromium {
    pub(crate) async fn open(url: &str) -> Self {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let driver = Command::new("chromedriver")
            .arg(format!("--port={port}"))
            .stdout(Stdio::null())
            .kill_on_drop(true)
            .spawn();
        let _driver = driver.expect("install Chromium and its driver, such as Debian's `chromium-driver`");
        // Over a pipe, the browser ends with its driver. No name resolves, so an outside asset would be missed.
        let arguments = [
            "--headless",
            "--no-sandbox",
            "--disable-gpu",
            "--disable-dev-shm-usage",
            "--disable-background-networking",
            "--remote-debugging-pipe",
            "--no-proxy-server",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.*",
            "--window-size=1440,1040",
        ];
        let capabilities =
            [("goog:chromeOptions".to_owned(), json!({"args": arguments}))].into_iter().collect();
        let mut builder = ClientBuilder::new(HttpConnector::new());
        builder.capabilities(capabilities);
        let page = eventually(async || Ok(builder.connect(&format!("http://127.0.0.1:{port}")).await?)).await;
        page.goto(url).await.unwrap();
        Self { page, _driver }
    }

    pub(crate) async fn eval(&self, expression: &str) -> Value {
        self.page.execute(&format!("return {expression}"), Vec::new()).await.unwrap()
    }

    /// Into whatever has the focus.
    pub(crate) async fn press(&self, keys: &str) {
        use fantoccini::actions::{InputSource, KeyAction, KeyActions};
        let strokes = keys.chars().flat_map(|value| [KeyAction::Down { value }, KeyAction::Up { value }]);
        self.page
            .perform_actions(strokes.fold(KeyActions::new("keyboard".to_owned()), InputSource::then))
            .await
            .unwrap();
    }

    /// Waits until what `selector` finds shows `wanted`.
    pub(crate) async fn shows(&self, selector: &str, wanted: &str) {
        eventually(async || {
            let text =
                self.eval(&format!("document.querySelector({})?.innerText ?? ''", json!(selector))).await;
            ensure!(
                text.as_str().is_some_and(|it| it.contains(wanted)),
                "no `{wanted}` in {selector}: {text}"
            );
            Ok(())
        })
        .await;
    }

    pub(crate) async fn screenshot(&self, name: &str) {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("screenshots");
        std::fs::create_dir_all(&folder).unwrap();
        std::fs::write(folder.join(format!("{name}.png")), self.page.screenshot().await.unwrap()).unwrap();
    }
}

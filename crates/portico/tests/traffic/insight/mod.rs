//! `explain` and `diff`, held against real Envoy on generated routes, Ingresses, policies and requests.

mod agreement;
mod differences;
mod requests;
mod world;

use portico_admin::admin_client::AdminClient;
use portico_admin::{ExplainRequest, Explanation, Request, StatusRequest};
use portico_testkit::{Certificate, Reply, eventually};
use serde_json::json;
use tonic::transport::{Channel, Endpoint};

use self::world::World;
use crate::scene::{Scene, Stage, route};

/// `PORTICO_TEST_SEEDS=500` searches further.
fn seeds(default: u64) -> impl Iterator<Item = u64> {
    0..std::env::var("PORTICO_TEST_SEEDS").map_or(default, |count| count.parse().unwrap())
}

/// A Portico whose objects are replaced again and again.
struct Subject {
    scene: Scene,
    admin: AdminClient<Channel>,
    loads: usize,
}

impl Subject {
    async fn start(surroundings: &str) -> Self {
        let stage = Stage::new().await;
        let others = stage.backends[2].service("other", "v3");
        let secrets = [("wide", "*.a.test"), ("narrow", "b.test")]
            .map(|(name, host)| Certificate::new(name, host).secret("default"));
        let scene =
            stage.with("fixed.yaml", &(others + &secrets.concat() + surroundings)).start("delta").await;
        let endpoint = Endpoint::from_shared(format!("http://{}", scene.run.admin_address())).unwrap();
        Self { admin: AdminClient::new(endpoint.connect().await.unwrap()), scene, loads: 0 }
    }

    async fn load(&mut self, world: &World) {
        self.loads += 1;
        let mark = format!("/{}", self.loads);
        let marker = route(
            "marker",
            json!([{"matches": [{"path": {"type": "Exact", "value": mark}}], "filters": [world::redirect_to("loaded.test")]}]),
        );
        self.scene.folder.write("world.yaml", &(world.text() + &marker));
        let case = format!("http://marker.test{mark} => 302 | location has loaded.test");
        self.scene.client.wait_for(&case).await;
        eventually(async || {
            let status = self.admin.clone().get_status(StatusRequest::default()).await?.into_inner();
            anyhow::ensure!(status.waiting.is_empty(), "{:?}", status.waiting);
            let refused = status
                .problems
                .iter()
                .find(|it| ["invalid-value", "unknown-field", "syntax-error"].contains(&it.code.as_str()));
            assert_eq!(refused, None, "{}", world.text());
            Ok(())
        })
        .await;
    }

    async fn explain(&self, request: &Request) -> Explanation {
        let call = ExplainRequest { request: Some(request.clone()), gateway: String::new() };
        self.admin.clone().explain(call).await.unwrap().into_inner()
    }

    /// `None` if the connection fails.
    async fn send(&self, request: &Request) -> Option<Reply> {
        self.scene.client.send(&requests::notation(request)).await.ok()
    }
}

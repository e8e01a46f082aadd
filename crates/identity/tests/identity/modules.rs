//! A pod fetches a Wasm module as it gets its config: over TLS, and with its token.

use portico_model::{Code, Origin, ProxyId, Wasm};
use portico_xds::{Resource, ResourceType, Update};

use crate::cluster::Token;
use crate::pod::Spec;
use crate::replica::{EDGE, Replica};

const CONTENT: &[u8] = b"abc";
const SHA256: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

#[tokio::test]
async fn a_proxy_fetches_its_own_gateways_module_and_no_others() {
    let wasm = Wasm {
        origin: Origin {
            kind: "Policy".into(),
            namespace: "shop".into(),
            name: "guard".into(),
            field: "".into(),
        },
        proxy: ProxyId { namespace: "default".into(), name: "edge".into() },
        code: Code { sha256: SHA256.into(), bytes: CONTENT.into() },
        name: None,
        root_id: "".into(),
        config: None,
        env_vars: Vec::new(),
        fail_open: false,
    };
    let loader = Resource::encode(ResourceType::Cluster, wasm.id(), &portico_envoy::module_loader(&wasm));
    let replica = Replica::start().await;
    let publish = |group, resource| replica.server.publish(group, Update::new(vec![resource], Vec::new()));
    publish(EDGE, loader.clone().with_attachment(Some(CONTENT.into())));
    // This makes the other Gateway's proxy ask for the very same URL.
    publish("default/other", loader);

    let own = Spec::new(&replica, Token::EDGE).start();
    let other = Spec::new(&replica, Token { account: "other", ..Token::EDGE }).start();
    own.wait_for_stat("wasm.remote_load_fetch_successes", 1).await;
    other.wait_for_stat("cluster.portico-xds.upstream_rq_404", 1).await;
}

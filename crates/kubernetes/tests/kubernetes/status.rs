//! How many requests a status costs.

use std::sync::Arc;
use std::time::Duration;

use portico_api::gateway::ParentReference;
use portico_api::status::{
    Condition, ConditionStatus, IngressAddress, ListenerStatus, LoadBalancer, ParentStatus, Report, Status,
};
use portico_api::{Kind, Name, ObjectId};
use portico_kubernetes::{Scope, StatusWriter, Watches};
use prometheus_client::registry::Registry;
use serde_json::json;
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use crate::server::Server;

const US: &str = "portico";

fn accepted(generation: i64) -> Vec<Condition> {
    let (status, observed_generation) = (ConditionStatus::True, Some(generation));
    vec![Condition {
        r#type: "Accepted",
        status,
        reason: "Accepted",
        message: "".into(),
        observed_generation,
    }]
}

fn route(generation: i64) -> Status {
    let parent_ref = ParentReference::to_gateway(&Name::new("shop", "edge"));
    let parent = ParentStatus { parent_ref, controller_name: US.into(), conditions: accepted(generation) };
    Status::Route { parents: vec![parent] }
}

fn gateway(attached_routes: usize) -> Status {
    let (supported_kinds, conditions, addresses) = Default::default();
    let listeners =
        vec![ListenerStatus { name: "http".into(), supported_kinds, attached_routes, conditions }];
    Status::Gateway { addresses, conditions: accepted(1), listeners, attached_listener_sets: None }
}

/// A leader beside a cluster with one object.
struct Scene {
    server: Server,
    writer: StatusWriter,
    id: ObjectId,
    _leading: watch::Sender<bool>,
}

impl Scene {
    async fn start(kind: Kind, generation: i64, stored: Status, wanted: Status) -> Self {
        let server = Server::default();
        server.state().set_installed(kind, true);
        let spec = json!({"gatewayClassName": "portico", "listeners": []});
        let object = json!({"metadata": {"generation": generation}, "spec": spec, "status": stored});
        server.state().put_whole(kind.plural(), "it", object);

        let (leading, leads) = watch::channel(true);
        let writer = StatusWriter::start(server.client(), US.into(), leads, &mut Registry::default());
        let scope =
            Scope { controller_name: US.into(), namespaces: [].into(), home: "shop".into(), ingress: true };
        let update = Watches::start(server.client(), scope, &mut Registry::default()).next().await;
        let scene = Self { server, writer, id: ObjectId::new(kind, "shop", "it"), _leading: leading };
        scene.report(wanted);
        scene.writer.observe(update.observations);
        scene
    }

    fn report(&self, status: Status) {
        let report = Report { status: Some(status), diagnostics: Vec::new() };
        self.writer.report(vec![(self.id.clone(), Some(Arc::new(report)))]);
    }

    /// Waits for this many writes of the object, and gives the number of its reads.
    async fn reads_until(&self, writes: usize) -> usize {
        let count = |end| self.server.state().requests.iter().filter(|uri| uri.path().ends_with(end)).count();
        let written = async {
            while count("/it/status") < writes {
                sleep(Duration::from_millis(10)).await;
            }
        };
        timeout(Duration::from_secs(60), written).await.expect("the status is written");
        count("/it")
    }
}

#[tokio::test]
async fn an_edited_route_is_not_read_before_it_is_written() {
    let scene = Scene::start(Kind::HttpRoute, 2, route(1), route(2)).await;
    assert_eq!(scene.reads_until(1).await, 0);
}

#[tokio::test]
async fn an_ingress_is_not_read_before_its_address_is_replaced() {
    let at = |name: &str| {
        let ingress = vec![IngressAddress::Hostname(name.into())];
        Status::Ingress { load_balancer: LoadBalancer { ingress } }
    };
    let scene = Scene::start(Kind::Ingress, 1, at("old.test"), at("new.test")).await;
    assert_eq!(scene.reads_until(1).await, 0);
}

#[tokio::test]
async fn a_count_that_is_held_back_is_written_in_the_end() {
    let scene = Scene::start(Kind::Gateway, 1, gateway(0), gateway(0)).await;
    for count in 1..=2 {
        scene.report(gateway(count));
        assert_eq!(scene.reads_until(count).await, 0);
    }
}

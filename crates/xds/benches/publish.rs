//! From publishing one cluster among 5,000 until every client has it, over loopback.
//!
//! The clients share the server's thread, so their work is in the figures.

use std::net::SocketAddr;

use criterion::{BenchmarkId, Criterion, criterion_group, criterion_main};
use envoy_types::pb::envoy::config::core::v3::Node;
use envoy_types::pb::envoy::service::discovery::v3::aggregated_discovery_service_client::AggregatedDiscoveryServiceClient;
use envoy_types::pb::envoy::service::discovery::v3::{DeltaDiscoveryRequest, DeltaDiscoveryResponse};
use futures::future::join_all;
use portico_xds::{ByNodeCluster, Options, Resource, ResourceType, Server, Update, Version};
use tokio::net::TcpListener;
use tokio::sync::mpsc;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::Streaming;

const GROUP: &str = "default/gateway";
const CLUSTERS: usize = 5000;

fn cluster(index: usize, revision: u64) -> Resource {
    let body = format!("{revision:0100}").into_bytes();
    Resource::new(ResourceType::Cluster, format!("c{index}"), Version::of(&body), body.into())
}

struct Client {
    requests: mpsc::UnboundedSender<DeltaDiscoveryRequest>,
    responses: Streaming<DeltaDiscoveryResponse>,
}

impl Client {
    /// Returns once it has every cluster.
    async fn connect(address: SocketAddr, index: usize) -> Self {
        let (requests, queued) = mpsc::unbounded_channel();
        let subscription = DeltaDiscoveryRequest {
            node: Some(Node { id: index.to_string(), cluster: GROUP.into(), ..Default::default() }),
            type_url: ResourceType::Cluster.type_url().into(),
            ..Default::default()
        };
        requests.send(subscription).expect("the queue is open");
        let service = AggregatedDiscoveryServiceClient::connect(format!("http://{address}")).await;
        let mut service = service.expect("the server listens");
        let call = service.delta_aggregated_resources(UnboundedReceiverStream::new(queued)).await;
        let mut client = Self { requests, responses: call.expect("the call is accepted").into_inner() };
        client.accept(CLUSTERS).await;
        client
    }

    async fn accept(&mut self, mut resources: usize) {
        while resources > 0 {
            let response = self.responses.message().await.ok().flatten().expect("the stream goes on");
            resources -= response.resources.len();
            let (type_url, response_nonce) = (response.type_url, response.nonce);
            let acknowledgement = DeltaDiscoveryRequest { type_url, response_nonce, ..Default::default() };
            self.requests.send(acknowledgement).expect("the queue is open");
        }
    }
}

async fn start(clients: usize) -> (Server, Vec<Client>) {
    let (server, mut events) = Server::new(Options::default(), ByNodeCluster);
    server.publish(GROUP, update((0..CLUSTERS).map(|index| cluster(index, 0))));
    let listener = TcpListener::bind("127.0.0.1:0").await.expect("a port is free");
    let address = listener.local_addr().expect("the listener is bound");
    let serving = server.clone();
    tokio::spawn(async move { serving.serve(listener, std::future::pending()).await });
    tokio::spawn(async move { while events.recv().await.is_some() {} });
    (server, join_all((0..clients).map(|index| Client::connect(address, index))).await)
}

fn update(resources: impl IntoIterator<Item = Resource>) -> Update {
    Update::new(resources, Vec::new())
}

fn publish(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("publish to clients");
    for count in [1, 100] {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.expect("a runtime starts");
        let (server, mut clients) = runtime.block_on(start(count));
        let mut revision = 0;
        group.bench_function(BenchmarkId::from_parameter(count), |bencher| {
            bencher.iter(|| {
                revision += 1;
                runtime.block_on(async {
                    server.publish(GROUP, update([cluster(0, revision)]));
                    join_all(clients.iter_mut().map(|client| client.accept(1))).await
                })
            });
        });
    }
}

criterion_group!(benches, publish);
criterion_main!(benches);

//! From objects to encoded resources, for routes with a host, a Service and an EndpointSlice each.

use std::net::{Ipv4Addr, SocketAddr};

use criterion::{BatchSize, BenchmarkId, Criterion, criterion_group, criterion_main};
use portico_api::{Kind, Object};
use portico_compiler::Settings;
use portico_model::{PortId, ProxyId};
use portico_pipeline::{Binder, Output, Pipeline};
use serde_json::{Value, json};

const SIZES: [usize; 2] = [100, 5000];

struct Loopback;

impl Binder for Loopback {
    fn bind(&mut self, _: &ProxyId, port: PortId) -> SocketAddr {
        (Ipv4Addr::LOCALHOST, port.number).into()
    }
}

fn object(kind: Kind, name: &str, mut document: Value) -> Object {
    document["metadata"]["name"] = name.into();
    Object::decode(kind, &document).expect("the benchmark's objects are valid")
}

fn route(name: &str, prefix: &str) -> Object {
    let rule = json!({"matches": [{"path": {"value": prefix}}], "backendRefs": [{"name": name, "port": 80}]});
    let spec =
        json!({"parentRefs": [{"name": "edge"}], "hostnames": [format!("{name}.test")], "rules": [rule]});
    object(Kind::HttpRoute, name, json!({"spec": spec}))
}

fn slice(name: &str, address: &str) -> Object {
    let document = json!({
        "metadata": {"labels": {"kubernetes.io/service-name": name}},
        "endpoints": [{"addresses": [address]}],
        "ports": [{"port": 8080}],
    });
    object(Kind::EndpointSlice, name, document)
}

fn site(routes: usize) -> Vec<Object> {
    let listeners = json!([{"name": "http", "port": 80, "protocol": "HTTP"}]);
    let gateway = json!({"spec": {"gatewayClassName": "portico", "listeners": listeners}});
    let apps = (0..routes).map(|index| format!("r{index}")).flat_map(|name| {
        let service = object(Kind::Service, &name, json!({"spec": {"ports": [{"port": 80}]}}));
        [route(&name, "/"), service, slice(&name, "10.0.0.1")]
    });
    apps.chain([object(Kind::Gateway, "edge", gateway)]).collect()
}

fn start(objects: Vec<Object>) -> (Pipeline, Output) {
    let mut pipeline = Pipeline::new(Settings::files(), Box::new(Loopback));
    objects.into_iter().for_each(|object| pipeline.compiler_mut().put(object));
    let output = pipeline.run();
    (pipeline, output)
}

fn first_compile(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("first compile");
    group.sample_size(10);
    for routes in SIZES {
        group.bench_function(BenchmarkId::from_parameter(routes), |bencher| {
            bencher.iter_batched(|| site(routes), start, BatchSize::PerIteration);
        });
    }
}

fn one_change(criterion: &mut Criterion) {
    let edits = [
        ("route change", [route("r0", "/a"), route("r0", "/b")]),
        ("endpoint change", [slice("r0", "10.0.0.2"), slice("r0", "10.0.0.3")]),
    ];
    for (name, versions) in edits {
        let mut group = criterion.benchmark_group(name);
        for routes in SIZES {
            let (mut pipeline, _) = start(site(routes));
            let mut versions = versions.iter().cloned().cycle();
            group.bench_function(BenchmarkId::from_parameter(routes), |bencher| {
                bencher.iter(|| {
                    pipeline.compiler_mut().put(versions.next().expect("a cycle has no end"));
                    assert_eq!(pipeline.run().updates.len(), 1);
                });
            });
        }
    }
}

criterion_group!(benches, first_compile, one_change);
criterion_main!(benches);

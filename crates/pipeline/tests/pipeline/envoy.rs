//! What a real Envoy makes of the pipeline's output.

use std::net::SocketAddr;
use std::process::Stdio;
use std::time::{Duration, Instant};

use portico_api::Kind;
use portico_envoy::{
    AdminAddress, Bootstrap, PROBE_NAME, Piece, XdsProtocol, probe_listener, rejection_reason,
};
use portico_model::{
    Action, Cluster, Guard, HeaderChanges, Match, Origin, PathMatch, Processing, Processor, Protocol,
    ProxyId, Rejection, Shown, Str,
};
use portico_pipeline::Output;
use portico_xds::{ByNodeCluster, Event, Options, Probe, Resource, ResourceType, Server, Version};
use tempfile::TempDir;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, UnixStream};
use tokio::process::{Child, Command};
use tokio::sync::mpsc::UnboundedReceiver;

use crate::documents::{lua_policy, site};
use crate::generate::GATEWAYS;
use crate::properties::{World, seeds};
use crate::rig::Rig;

const DEADLINE: Duration = Duration::from_secs(60);

/// An xDS server and its proxies, which end with it.
struct Fleet {
    server: Server,
    address: SocketAddr,
    events: UnboundedReceiver<Event>,
    proxies: Vec<(ProxyId, Child)>,
    admin_sockets: TempDir,
}

impl Fleet {
    async fn new() -> Self {
        let (server, events) = Server::new(Options::default(), ByNodeCluster);
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (address, serving) = (listener.local_addr().unwrap(), server.clone());
        tokio::spawn(async move { serving.serve(listener, std::future::pending()).await });
        Self { server, address, events, proxies: Vec::new(), admin_sockets: TempDir::new().unwrap() }
    }

    fn launch(&mut self, gateway: &str, protocol: XdsProtocol) -> ProxyId {
        let proxy = ProxyId { namespace: "default".into(), name: gateway.into() };
        let admin = AdminAddress::Pipe(self.admin_sockets.path().join(self.proxies.len().to_string()));
        let bootstrap = Bootstrap { proxy: proxy.clone(), xds: self.address, admin }.to_json_for(protocol);
        let child = Command::new(portico_launcher::locate(None).unwrap())
            .args(["--config-yaml", &bootstrap.to_string(), "--concurrency", "1", "--disable-hot-restart"])
            .args(["--log-level", "critical"])
            .stdin(Stdio::null())
            .kill_on_drop(true)
            .spawn()
            .unwrap();
        self.server.publish(&proxy.to_string(), Default::default());
        self.proxies.push((proxy.clone(), child));
        proxy
    }

    fn publish(&self, outputs: Vec<Output>) {
        for (proxy, update) in outputs.into_iter().flat_map(|output| output.updates) {
            match update {
                Some(update) => self.server.publish(&proxy.to_string(), update),
                None => {
                    self.server.remove_group(&proxy.to_string());
                    self.server.publish(&proxy.to_string(), Default::default());
                }
            }
        }
    }

    /// Waits until every proxy has accepted everything, or one has rejected something.
    async fn verdict(&mut self) -> Result<(), Event> {
        let waiting = async {
            loop {
                while let Ok(event) = self.events.try_recv() {
                    if matches!(event, Event::Rejected { .. }) {
                        return Err(event);
                    }
                }
                let is_current = |proxy: &ProxyId| {
                    let launched = self.proxies.iter().filter(|(id, _)| id == proxy).count();
                    self.server.status(&proxy.to_string()).current == launched
                };
                if self.proxies.iter().all(|(proxy, _)| is_current(proxy)) {
                    return Ok(());
                }
                tokio::time::sleep(Duration::from_millis(5)).await;
            }
        };
        tokio::time::timeout(DEADLINE, waiting).await.expect("Envoy neither accepted nor rejected")
    }

    /// Waits until the first proxy's statistics hold every one of `lines`.
    async fn expect_stats(&self, lines: &[&str]) {
        let deadline = Instant::now() + DEADLINE;
        loop {
            let mut admin = UnixStream::connect(self.admin_sockets.path().join("0")).await.unwrap();
            let request = "GET /stats HTTP/1.1\r\nhost: admin\r\nconnection: close\r\n\r\n";
            admin.write_all(request.as_bytes()).await.unwrap();
            let mut stats = String::new();
            admin.read_to_string(&mut stats).await.unwrap();
            if lines.iter().all(|line| stats.contains(&format!("{line}\n"))) {
                return;
            }
            assert!(Instant::now() < deadline, "{stats}");
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    }

    async fn blame(&self, rig: &Rig, proxy: &ProxyId, rejected: Event) -> Vec<Rejection> {
        let Event::Rejected { group, r#type, name, version, message } = rejected else { unreachable!() };
        let inquiry = rig.pipeline.suspects(proxy, r#type, &name, version, &message);
        let Some(inquiry) = inquiry else { return Vec::new() };
        inquiry.run(|listener| self.server.probe(&group, listener)).await
    }
}

#[tokio::test]
async fn envoy_accepts_whatever_generated_objects_compile_to() {
    let mut fleet = Fleet::new().await;
    fleet.launch(GATEWAYS[0], XdsProtocol::Delta);
    fleet.launch(GATEWAYS[1], XdsProtocol::StateOfTheWorld);
    let mut rig = Rig::new([]);
    for seed in seeds(20) {
        let mut world = World::new(seed);
        world.objects().into_iter().for_each(|object| rig.pipeline.compiler_mut().put(object));
        for _ in 0..5 {
            fleet.publish(rig.settle());
            assert_eq!(fleet.verdict().await, Ok(()));
            (0..10).for_each(|_| world.step(&mut rig));
        }
        world.objects().iter().for_each(|object| rig.pipeline.compiler_mut().remove(object.id()));
    }
}

#[tokio::test]
async fn scripts_that_envoy_rejects_are_found_and_the_rest_is_served_to_new_proxies_too() {
    for protocol in [XdsProtocol::Delta, XdsProtocol::StateOfTheWorld] {
        recover_from_two_bad_scripts(protocol).await;
    }
}

async fn recover_from_two_bad_scripts(protocol: XdsProtocol) {
    let policies = [("a", "-- sound"), ("b", "error('first')"), ("c", "-- sound"), ("d", "\nif then")];
    let policies = policies.map(|(route, source)| lua_policy(route, source));
    let mut rig = Rig::new(site(&["a", "b", "c", "d"]).into_iter().chain(policies));
    let mut fleet = Fleet::new().await;
    fleet.publish(rig.settle());
    let proxy = fleet.launch("edge", protocol);

    let rejected = fleet.verdict().await.unwrap_err();
    let found = fleet.blame(&rig, &proxy, rejected).await;
    let blamed: Vec<_> = found.iter().map(|it| format!("{}: {}", it.origin.name, it.message)).collect();
    assert_eq!(blamed, ["b: main.lua:1: first", "d: main.lua:2: unexpected symbol near 'then'"]);

    found.into_iter().for_each(|rejection| rig.pipeline.compiler_mut().reject(rejection));
    fleet.publish(rig.settle());
    fleet.launch("edge", protocol);
    while let Err(rejected) = fleet.verdict().await {
        // The other port's table had the same faults, and has been replaced as well.
        assert_eq!(fleet.blame(&rig, &proxy, rejected).await, []);
    }
    // The probes have neither held up the start nor stayed behind.
    fleet
        .expect_stats(&[
            "workers_started: 1",
            "listeners_active: 2",
            "listeners_warming: 0",
            "listeners_draining: 0",
        ])
        .await;
}

#[tokio::test]
async fn a_probe_tells_sound_matches_and_actions_from_unsound_ones() {
    let mut fleet = Fleet::new().await;
    fleet.publish(Rig::new(site(&[])).settle());
    let group = fleet.launch("edge", XdsProtocol::Delta).to_string();
    assert_eq!(fleet.verdict().await, Ok(()));
    let probe = async |piece: Piece| {
        let listener = Resource::encode(ResourceType::Listener, PROBE_NAME, &probe_listener([&piece]));
        match fleet.server.probe(&group, listener).await {
            Probe::Rejected(message) => rejection_reason(&message).to_owned(),
            other => format!("{other:?}"),
        }
    };
    let matching = |pattern: &str| Piece::Match(Match::path(PathMatch::Regex(pattern.into())));
    let setting = |name: &str| {
        let request_headers = HeaderChanges { set: vec![(name.into(), "1".into())], ..Default::default() };
        Piece::Action(Action { request_headers: request_headers.into(), ..Action::respond(200) }.into())
    };

    assert_eq!(probe(matching("[a-z]{1,63}")).await, "Accepted");
    assert_eq!(probe(matching("(a")).await, "missing ): (a");
    assert_eq!(probe(setting("x-a")).await, "Accepted");
    assert!(probe(setting("a\nb")).await.starts_with("HeaderValueValidationError.Key: "));
    assert!(probe(setting("host")).await.contains("may not be modified"));
    assert_eq!(probe(processor("request.path")).await, "Accepted");
    assert!(probe(processor("request.in")).await.contains("Unable to parse descriptor expression"));
}

fn processor(attribute: &str) -> Piece {
    let (namespace, name) = (Str::from("shop"), Str::from("audit"));
    let origin =
        Origin { kind: "Policy".into(), namespace: namespace.clone(), name: name.clone(), field: "".into() };
    let cluster = Cluster::new(namespace, name, 80, Protocol::Http2).into();
    let processing = Processing {
        request: Some(Shown { body: None, attributes: vec![attribute.into()] }),
        response: None,
        allows_mode_override: false,
        only_observes: false,
        message_timeout: std::time::Duration::from_hours(1),
        failure_status: Some(511),
        readable_metadata: Vec::new(),
        writable_metadata: Vec::new(),
    };
    Piece::Guard(Guard::Processor(Processor { origin, cluster, processing }.into()))
}

#[tokio::test]
async fn a_rejected_secret_or_listener_needs_no_probe() {
    let mut rig = Rig::settled(site(&["a"]));
    let resources: Vec<_> = rig.pipeline.resources().map(|(proxy, it)| (proxy.clone(), it)).collect();
    for (r#type, kind) in [(ResourceType::Secret, Kind::Secret), (ResourceType::Listener, Kind::Gateway)] {
        let (proxy, resource) = resources.iter().rfind(|(_, it)| it.r#type == r#type).unwrap();
        let suspects = |version| rig.pipeline.suspects(proxy, r#type, &resource.name, version, "no");
        assert!(suspects(Version::of(b"an older one")).is_none());
        let found = suspects(resource.version).unwrap().run(|_| async { unreachable!() }).await;
        assert!(matches!(&found[..], [it] if it.origin.kind == kind.as_str() && it.message == "no"));

        found.into_iter().for_each(|rejection| rig.pipeline.compiler_mut().reject(rejection));
        rig.run();
        assert!(
            !rig.served[proxy].contains_key(&(r#type, resource.name.clone())),
            "{resource:?} is still served"
        );
    }
}

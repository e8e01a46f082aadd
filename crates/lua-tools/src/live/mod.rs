//! Cases through a real Envoy on loopback, with the config that the pipeline makes of real `objects`.
//!
//! `peers` are the servers behind Envoy, `port` finds its ports, and `wire` turns a case's messages into HTTP and back.

mod objects;
mod peers;
mod port;
mod wire;

use std::collections::BTreeMap;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::Path;
use std::time::Duration;

use portico_api::Diagnostic;
use portico_compiler::Settings;
use portico_envoy::{AdminAddress, Bootstrap, XdsProtocol};
use portico_launcher::{Envoy, Launch};
use portico_lua::{Message, Outcome};
use portico_model::{Finding, PortId, ProxyId, Verdict};
use portico_pipeline::{Binder, Pipeline};
use portico_xds::{ByNodeCluster, Event, Options, Server};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::task::JoinSet;
use tokio::time::timeout;

use self::peers::Peers;
use self::port::HeldPort;
use crate::cases::Case;

const ANY_LOCAL_PORT: (Ipv4Addr, u16) = (Ipv4Addr::LOCALHOST, 0);
/// Each case has a listener, and a Gateway has no more than these.
const CASES_PER_ENVOY: usize = 64;
const PATIENCE: Duration = Duration::from_secs(60);
const POLL_PERIOD: Duration = Duration::from_millis(10);

#[derive(Debug, thiserror::Error)]
pub enum LiveError {
    #[error("cannot open a port on loopback")]
    Port(#[from] io::Error),
    #[error("the script cannot be served: {}", .0.message)]
    Refused(Box<Diagnostic>),
    #[error("Envoy rejected the config: {0}")]
    Rejected(String),
    #[error("Envoy was not serving after {PATIENCE:?}")]
    NotServing,
    #[error("Envoy gave no reply in the case `{case}`")]
    NoReply { case: String, source: wire::Error },
}

/// Takes accepted cases of one suite, each with its outcome in the sandbox, and gives their outcomes in Envoy.
pub async fn play(envoy: &Path, cases: &[(&Case, Outcome)]) -> Result<Vec<Outcome>, LiveError> {
    let mut outcomes = Vec::new();
    for cases in cases.chunks(CASES_PER_ENVOY) {
        let stage = Stage::set(envoy, &Vec::from_iter(cases.iter().map(|(case, _)| *case))).await?;
        for (index, (case, rehearsed)) in cases.iter().enumerate() {
            let outcome = stage.play(index, case, rehearsed).await;
            outcomes.push(outcome.map_err(|source| LiveError::NoReply { case: case.name.clone(), source })?);
        }
        stage.envoy.stop().await;
    }
    Ok(outcomes)
}

struct Stage {
    envoy: Envoy,
    peers: Peers,
    admin: HeldPort,
    /// By case.
    listeners: Vec<HeldPort>,
    _servers: JoinSet<()>,
}

impl Stage {
    async fn set(binary: &Path, cases: &[&Case]) -> Result<Self, LiveError> {
        let mut servers = JoinSet::new();
        let backends = cases.iter().flat_map(|case| case.exchange.call_replies.keys());
        let peers = Peers::start(backends.cloned().collect(), &mut servers).await?;
        let xds = TcpListener::bind(ANY_LOCAL_PORT).await?;
        let (admin, listeners) =
            (HeldPort::new()?, cases.iter().map(|_| HeldPort::new()).collect::<io::Result<Vec<_>>>()?);

        let ports = listeners.iter().map(|listener| listener.address.port());
        let objects = objects::serving(&Vec::from_iter(cases.iter().copied().zip(ports)), &peers)
            .map_err(LiveError::Refused)?;
        let mut pipeline = Pipeline::new(Settings::files(), Box::new(OnLoopback));
        objects.into_iter().for_each(|object| pipeline.compiler_mut().put(object));
        let (server, events) = Server::new(Options::default(), ByNodeCluster);
        let proxy = objects::proxy();
        publish(&mut pipeline, &server).map_err(LiveError::Refused)?;

        let bootstrap = Bootstrap {
            proxy: proxy.clone(),
            xds: xds.local_addr()?,
            admin: AdminAddress::Tcp(admin.address),
        };
        let bootstrap = bootstrap.to_json_for(XdsProtocol::Delta);
        let serving = server.clone();
        servers.spawn(async move { _ = serving.serve(xds, std::future::pending()).await });
        let envoy = Envoy::start(Launch { gateway: proxy.to_string(), binary: binary.to_owned(), bootstrap });
        let stage = Self { envoy, peers, admin, listeners, _servers: servers };
        timeout(PATIENCE, stage.until_serving(&server, events))
            .await
            .map_err(|_| LiveError::NotServing)??;
        Ok(stage)
    }

    async fn until_serving(
        &self,
        server: &Server,
        mut events: UnboundedReceiver<Event>,
    ) -> Result<(), LiveError> {
        for listener in &self.listeners {
            // Envoy acknowledges a listener before it opens it.
            while server.status(&objects::proxy().to_string()).current == 0
                || TcpStream::connect(listener.address).await.is_err()
            {
                if let Ok(Some(Event::Rejected { message, .. })) = timeout(POLL_PERIOD, events.recv()).await {
                    return Err(LiveError::Rejected(message));
                }
            }
        }
        Ok(())
    }

    async fn play(&self, index: usize, case: &Case, rehearsed: &Outcome) -> Result<Outcome, wire::Error> {
        self.peers.expect(case.exchange.clone());
        let sending = wire::send(self.listeners[index].address, &case.exchange.request);
        let response = timeout(PATIENCE, sending).await??;
        let (forwarded, calls) = self.peers.heard(rehearsed.calls.len()).await;
        let errors = (0..self.errors_of(index).await?).map(|nth| rehearsed.errors.get(nth).cloned());
        let errors = errors.map(|known| known.unwrap_or_else(unforeseen_error)).collect();
        Ok(Outcome { forwarded, response, calls, errors, logs: Vec::new() })
    }

    /// Envoy counts what a handler throws, and has the words only in its log.
    async fn errors_of(&self, index: usize) -> Result<usize, wire::Error> {
        let path = format!("/stats?filter=[.]{}[.]errors$", objects::case_name(index));
        let headers = [(":method", "GET"), (":authority", "admin"), (":path", &path)];
        let request = Message {
            headers: headers.map(|(name, value)| (name.into(), value.into())).into(),
            ..Message::default()
        };
        let stats = timeout(PATIENCE, wire::send(self.admin.address, &request)).await??.chunks.concat();
        Ok(stats.lines().filter_map(|line| line.rsplit_once(": ")?.1.parse::<usize>().ok()).sum())
    }
}

fn unforeseen_error() -> Finding {
    Finding {
        code: "lua-runtime-error".into(),
        message: "a handler threw in Envoy, whose log has the message, and not in the sandbox".into(),
        help: String::new(),
        module: None,
        line: None,
        column: None,
    }
}

/// Compiles to the end. The caller has had the scripts' verdicts already.
fn publish(pipeline: &mut Pipeline, server: &Server) -> Result<(), Box<Diagnostic>> {
    let mut reports = BTreeMap::new();
    loop {
        let output = pipeline.run();
        for (proxy, update) in output.updates {
            server.publish(&proxy.to_string(), update.unwrap_or_default());
        }
        reports.extend(output.reports);
        if output.checks_wanted.is_empty() {
            break;
        }
        for (_, check) in output.checks_wanted {
            pipeline.compiler_mut().set_verdict(check, Verdict::default());
        }
    }
    let mut diagnostics = reports.values().flatten().flat_map(|report| &report.diagnostics);
    diagnostics.find(|found| found.is_error()).map_or(Ok(()), |error| Err(error.clone().into()))
}

struct OnLoopback;

impl Binder for OnLoopback {
    fn bind(&mut self, _: &ProxyId, port: PortId) -> SocketAddr {
        (Ipv4Addr::LOCALHOST, port.number).into()
    }
}

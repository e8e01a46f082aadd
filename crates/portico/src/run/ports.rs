//! Picks the address of each listener port, and moves those that this machine cannot give.

use std::collections::BTreeMap;
use std::io;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use portico_launcher::PortClaim;
use portico_model::ProxyId;
use portico_pipeline::Binder;

use super::console::Console;
use crate::cli::ProxyArgs;

/// 80 moves to 10080, which is easy to remember and unlikely to be another listener's.
const MOVE_BY: u16 = 10_000;
const NEIGHBOURS_TRIED: u16 = 20;
/// How long an Envoy may still listen on a port that it has been told to give up.
const LINGER: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub(super) struct Ports {
    args: ProxyArgs,
    console: Console,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    claims: BTreeMap<(ProxyId, u16), PortClaim>,
    released: BTreeMap<SocketAddr, Instant>,
}

impl Ports {
    pub(super) fn new(args: ProxyArgs, console: Console) -> Self {
        Self { args, console, state: Arc::default() }
    }

    pub(super) fn addresses(&self, proxy: &ProxyId) -> Vec<SocketAddr> {
        let ports = (proxy.clone(), 0)..=(proxy.clone(), u16::MAX);
        self.state().claims.range(ports).map(|(_, claim)| claim.address()).collect()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// With the reason, if it is not the port that was asked for.
    fn choose(&self, port: u16) -> io::Result<(PortClaim, Option<String>)> {
        let state = self.state();
        let claim = |port| state.claim(SocketAddr::new(self.args.listen, port));
        let wanted = port.checked_add(self.args.port_offset);
        let reason = match wanted.map(|wanted| (wanted, claim(wanted))) {
            Some((_, Ok(claim))) => return Ok((claim, None)),
            Some((wanted, Err(error))) => format!("{wanted} {}", state.explain(wanted, &error)),
            None => "--port-offset takes it past 65535".to_owned(),
        };
        let nearby = (0..NEIGHBOURS_TRIED).filter_map(|step| wanted?.checked_add(MOVE_BY + step));
        let moved = nearby.map(claim).find(Result::is_ok).unwrap_or_else(|| claim(0))?;
        Ok((moved, Some(reason)))
    }
}

impl State {
    fn claim(&self, address: SocketAddr) -> io::Result<PortClaim> {
        if self.owner(address.port()).is_some() {
            Err(io::ErrorKind::AddrInUse.into())
        } else if self.released.get(&address).is_some_and(|when| when.elapsed() < LINGER) {
            PortClaim::retake(address)
        } else {
            PortClaim::new(address)
        }
    }

    fn owner(&self, port: u16) -> Option<&ProxyId> {
        self.claims.iter().find(|(_, claim)| claim.address().port() == port).map(|((proxy, _), _)| proxy)
    }

    fn explain(&self, port: u16, error: &io::Error) -> String {
        match (self.owner(port), error.kind()) {
            (Some(owner), _) => format!("is used by Gateway {owner}"),
            (None, io::ErrorKind::AddrInUse) => "is in use".to_owned(),
            (None, io::ErrorKind::PermissionDenied) => "needs privileges".to_owned(),
            (None, _) => format!("cannot be bound ({error})"),
        }
    }
}

impl Binder for Ports {
    fn bind(&mut self, proxy: &ProxyId, port: u16) -> SocketAddr {
        match self.choose(port) {
            Ok((claim, reason)) => {
                let address = claim.address();
                if let Some(reason) = reason {
                    self.console
                        .note(&format!("moved port {port} of Gateway {proxy} to {address}: {reason}"));
                }
                self.state().claims.insert((proxy.clone(), port), claim);
                address
            }
            // Envoy fails likewise, which becomes a diagnostic on the Gateway and a later retry.
            Err(error) => {
                tracing::debug!(gateway = %proxy, port, "no port can be bound: {error}");
                self.args.bind(proxy, port)
            }
        }
    }

    fn release(&mut self, proxy: &ProxyId, port: u16) {
        let mut state = self.state();
        state.released.retain(|_, when| when.elapsed() < LINGER);
        if let Some(claim) = state.claims.remove(&(proxy.clone(), port)) {
            state.released.insert(claim.address(), Instant::now());
        }
    }
}

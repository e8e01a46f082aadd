//! The user's old controller. Its backends are the real ones, so only what a proxy decides by itself is compared.

use std::net::{SocketAddr, ToSocketAddrs};
use std::str::FromStr;

use anyhow::{Context, bail};
use futures::{StreamExt, stream};
use hyper::Uri;
use itertools::Itertools;
use portico_migrate::Probe;

use super::client::{Answer, Client, NO_TLS, url};
use super::comparison::{Difference, Weight, general};
use super::proxy::Proxy;
use super::status_of;

/// It may be serving real users.
const REQUESTS_AT_ONCE: usize = 2;
/// In the pages that nginx and its default backend make.
const SIGNATURES: [&str; 2] = ["<center>nginx", "default backend - 404"];

#[derive(Clone)]
pub(super) struct OldController {
    host: String,
    /// For HTTP and for HTTPS.
    ports: [Option<u16>; 2],
}

impl FromStr for OldController {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        const FORM: &str = "write it as HOST, HOST:PORT or https://HOST:PORT";
        let uri: Uri = text.parse().ok().context(FORM)?;
        let ports = match (uri.scheme_str(), uri.port_u16()) {
            (None, None) => [Some(80), Some(443)],
            (None | Some("http"), port) => [port.or(Some(80)), None],
            (Some("https"), port) => [None, port.or(Some(443))],
            _ => bail!(FORM),
        };
        let host = uri.host().filter(|_| uri.path().len() <= 1).context(FORM)?;
        Ok(Self { host: host.trim_matches(['[', ']']).to_owned(), ports })
    }
}

impl OldController {
    /// Sends only GET and HEAD, with no credentials and no body.
    pub(super) async fn compare(
        &self,
        client: &Client<'_>,
        new: &Proxy,
        probes: &[Probe],
    ) -> anyhow::Result<Vec<(Probe, Option<Difference>)>> {
        let found = (self.host.as_str(), 0)
            .to_socket_addrs()
            .ok()
            .and_then(|all| all.min_by_key(SocketAddr::is_ipv6));
        let ip = found.with_context(|| format!("cannot find `{}` for --against", self.host))?.ip();
        let address = |probe: &Probe| Some(SocketAddr::new(ip, self.ports[usize::from(probe.is_secure)]?));
        let is_safe = |it: &&Probe| {
            matches!(it.method, "GET" | "HEAD")
                && it.headers.is_empty()
                && !it.target.contains("%2F")
                && address(it).is_some()
        };
        let probes =
            probes.iter().filter(is_safe).map(|it| Probe { has_credentials: false, ..it.clone() }).unique();
        let ask = async |probe: Probe| {
            let answers =
                tokio::join!(client.ask(address(&probe), &probe), client.ask(new.address(&probe), &probe));
            (probe, answers)
        };
        let answers: Vec<_> = stream::iter(probes).map(ask).buffered(REQUESTS_AT_ONCE).collect().await;
        if let Some((_, (Err(fault), _))) =
            answers.first().filter(|_| answers.iter().all(|(_, (old, _))| old.is_err()))
        {
            bail!("the old controller at `{}` answers nothing: {fault}", self.host);
        }
        let judge = |(probe, (before, after)): (Probe, _)| {
            let found = difference(&probe, &before, &after).map(|(weight, kind)| Difference {
                weight,
                kind: kind.to_owned(),
                before: status_of(&before),
                after: status_of(&after),
            });
            (probe, found)
        };
        Ok(answers.into_iter().map(judge).collect())
    }
}

fn difference(
    probe: &Probe,
    before: &Result<Answer, String>,
    after: &Result<Answer, String>,
) -> Option<(Weight, &'static str)> {
    const OTHER: (Weight, &str) = (Weight::OfController, "the old controller answers otherwise");
    let (old, new) = match (before, after) {
        (Ok(old), Ok(new)) => (old, new),
        (Err(_), Err(_)) => return None,
        (Ok(_), Err(fault)) if fault == NO_TLS => {
            return Some((Weight::General, "a host with no certificate has no HTTPS"));
        }
        _ => return Some(OTHER),
    };
    if new.backend.is_none() {
        return match general(probe, old, new) {
            _ if (old.status, old.location()) == (new.status, new.location()) => None,
            Some(kind) if old.status >= 300 => Some((Weight::General, kind)),
            // The requests come from an address that a list may allow, and not from loopback.
            _ if new.status == 403 => Some((Weight::Doubtful, "the old controller admits this machine")),
            _ => Some(OTHER),
        };
    }
    let is_to_https = !probe.is_secure && old.location().is_some_and(|it| url(probe, true).starts_with(it));
    match old.status {
        ..300 => None,
        _ if is_to_https || SIGNATURES.iter().any(|it| old.body.contains(it)) => Some(OTHER),
        _ => Some((
            Weight::Doubtful,
            "the old controller or its backend refuses or redirects what a route forwards",
        )),
    }
}

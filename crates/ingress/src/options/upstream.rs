//! How requests reach the backend.

use std::time::Duration;

use portico_model::{Balancing, Hashed, Upkeep, Variable};

use super::{Home, UpstreamTls};
use crate::reader::{Parsed, Reader};
use crate::{Facts, Text, Url, value};

/// Envoy's own limit on a response's headers, which is above nginx's.
const USUAL_HEADER_KIB: u64 = 60;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Upstream {
    /// With `None`, the Service's port says.
    pub protocol: Option<BackendProtocol>,
    pub host: Option<Text>,
    pub uses_cluster_ip: bool,
    /// Its `balancing` gives way to `hashed`.
    pub upkeep: Upkeep,
    /// What chooses an endpoint, if anything does.
    pub hashed: Vec<Hashed>,
    pub read_timeout: Option<Duration>,
    pub send_timeout: Option<Duration>,
    pub retries: Option<Retries>,
    pub tls: UpstreamTls,
    pub mirror: Option<Mirror>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BackendProtocol {
    Http,
    Https,
    Grpc,
    Grpcs,
    /// HTTPS for clients that use it.
    AsClient,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Retries {
    /// With the first. Zero is as many as Portico allows.
    pub tries: u32,
    pub on_error: bool,
    pub on_timeout: bool,
    pub statuses: Vec<u16>,
    pub includes_non_idempotent: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Mirror {
    /// It has a host name.
    pub url: Url,
    pub host: Option<portico_api::Str>,
}

impl Upstream {
    pub(super) fn of_nginx() -> Self {
        let minute = Some(Duration::from_mins(1));
        let upkeep = Upkeep {
            connection_idle_timeout: minute,
            max_connection_duration: Some(Duration::from_hours(1)),
            max_requests_per_connection: Some(10_000),
            ..Upkeep::default()
        };
        let retries = Retries {
            tries: 3,
            on_error: true,
            on_timeout: true,
            statuses: Vec::new(),
            includes_non_idempotent: false,
        };
        let protocol = Some(BackendProtocol::Http);
        Self {
            protocol,
            upkeep,
            read_timeout: minute,
            send_timeout: minute,
            retries: Some(retries),
            ..Self::default()
        }
    }

    pub(super) fn read_inheritable(&mut self, reader: &mut Reader) {
        reader.set(&mut self.uses_cluster_ip, "service-upstream", value::flag);
        reader.set_some(&mut self.upkeep.connect_timeout, "proxy-connect-timeout", value::positive_seconds);
        reader.set_some(&mut self.read_timeout, "proxy-read-timeout", value::positive_seconds);
        reader.set_some(&mut self.send_timeout, "proxy-send-timeout", value::positive_seconds);
        reader.set(&mut self.upkeep.max_header_kib, "proxy-buffer-size", |text| {
            let kib = value::size(text)?.div_ceil(1024);
            Ok((kib > USUAL_HEADER_KIB).then_some(kib.min(8192) as u32))
        });
        let nearest_to_ewma = Some(Balancing::LeastRequest { slow_start: None });
        reader.set(&mut self.upkeep.balancing, "load-balance", |text| {
            value::one_of(text, &[("round_robin", None), ("ewma", nearest_to_ewma)])
        });
        reader.set(&mut self.hashed, "upstream-hash-by", hashed);
        reader.get("proxy-http-version", |text| value::one_of(text, &[("1.1", ())]));
        if let Some(retries) = &mut self.retries {
            reader.set(&mut retries.tries, "proxy-next-upstream-tries", value::number);
            if let Some(causes) = reader.get("proxy-next-upstream", |text| retries.after(text)) {
                *retries = causes;
            }
        }
    }

    pub(super) fn read_own(&mut self, reader: &mut Reader, home: Home) {
        use BackendProtocol::{AsClient, Grpc, Grpcs, Http, Https};
        let protocols =
            [("HTTP", Http), ("HTTPS", Https), ("GRPC", Grpc), ("GRPCS", Grpcs), ("AUTO_HTTP", AsClient)];
        let protocol = reader.get("backend-protocol", |text| match text.eq_ignore_ascii_case("FCGI") {
            true => Ok(None),
            false => value::one_of(text, &protocols).map(Some),
        });
        if protocol == Some(None) {
            let (message, help) = ("Envoy speaks no FastCGI", "put a web server beside the FastCGI process");
            reader.close("backend-protocol", "unsupported-value", message.into(), help);
        }
        self.protocol = protocol.flatten().or(self.protocol);
        self.host = reader.get("upstream-vhost", |text| Text::parse(&value::word(text)?));
        let closes = reader.get("connection-proxy-header", |text| {
            value::one_of(text, &[("close", true), ("keep-alive", false)])
        });
        if closes == Some(true) {
            self.upkeep.max_requests_per_connection = Some(1);
        }
        self.tls = UpstreamTls::read(reader, home);
        self.mirror = Mirror::read(reader);
    }

    /// Envoy has one timer for both directions.
    pub fn silence(&self) -> Option<Duration> {
        match (self.read_timeout, self.send_timeout) {
            // One that has been left alone does not undo a shorter one that was set.
            (read, send) if send == Some(Duration::from_mins(1)) => read,
            (read, send) => read.max(send),
        }
    }
}

impl Retries {
    fn after(&self, causes: &str) -> Parsed<Self> {
        let mut retries = Self { on_error: false, on_timeout: false, statuses: Vec::new(), ..*self };
        for cause in value::items(causes) {
            match (
                cause,
                cause.strip_prefix("http_").and_then(|status| value::within(400..=599)(status).ok()),
            ) {
                ("off", _) => {}
                ("error" | "invalid_header", _) => retries.on_error = true,
                ("timeout", _) => retries.on_timeout = true,
                ("non_idempotent", _) => retries.includes_non_idempotent = true,
                (_, Some(status)) => retries.statuses.push(status),
                _ => return Err(format!("has `{cause}`, which nginx does not know")),
            }
        }
        Ok(retries)
    }

    /// Besides the first.
    pub fn attempts(&self) -> u32 {
        const MOST: u32 = 10;
        let has_cause = self.on_error || self.on_timeout || !self.statuses.is_empty();
        if has_cause { self.tries.checked_sub(1).unwrap_or(MOST).min(MOST) } else { 0 }
    }
}

impl Mirror {
    fn read(reader: &mut Reader) -> Option<Self> {
        let host = reader.get("mirror-host", value::word);
        let has_bodies = reader.get("mirror-request-body", value::switch).unwrap_or(true);
        let url = reader.get("mirror-target", |text| {
            Some(Url::parse(text)?)
                .filter(|url| url.host().is_some())
                .ok_or_else(|| "must have a host name".into())
        })?;
        if !has_bodies {
            let message = "Envoy cannot leave a mirrored request's body out, so nothing is mirrored";
            reader.warn(
                "mirror-request-body",
                "unsupported-annotation",
                message,
                "remove it, if the mirror may see bodies",
            );
            return None;
        }
        if !["$request_uri", "/$request_uri"].contains(&url.target.as_str()) {
            let message = "a mirror always gets the path that the backend gets";
            reader.warn("mirror-target", "unsupported-value", message, "end the URL in `$request_uri`");
        }
        Some(Self { url, host })
    }
}

/// The text between the variables tells no requests apart.
fn hashed(text: &str) -> Parsed<Vec<Hashed>> {
    let part = |variable: &Variable| match variable {
        Variable::Header(name) => Ok(Hashed::Header(name.clone())),
        Variable::Host => Ok(Hashed::Header(":authority".into())),
        Variable::Path => Ok(Hashed::Path),
        Variable::Parameter(name) => Ok(Hashed::Parameter(name.clone())),
        Variable::ClientAddress => Ok(Hashed::Address),
        Variable::Cookie(name) => Ok(Hashed::Cookie {
            name: name.clone(),
            lifetime: None,
            path: "/".into(),
            attributes: Vec::new(),
        }),
        _ => Err("can have only the address, host, path, headers, cookies and arguments".to_owned()),
    };
    let parts =
        Text::parse(text)?.fill(&Facts::default()).variables().map(part).collect::<Parsed<Vec<_>>>()?;
    Ok(if parts.is_empty() { vec![Hashed::Header(":authority".into())] } else { parts })
}

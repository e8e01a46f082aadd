//! A request as its sender describes it.

use std::net::IpAddr;

use portico_admin as admin;
use portico_model::{Hostname, is_token};

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct BadRequest(pub(crate) String);

#[derive(Clone, Debug)]
pub struct Request {
    pub(crate) scheme: Scheme,
    pub(crate) port: u16,
    /// The URL's host, which is also the server name of TLS unless it is an address.
    pub(crate) dialled: String,
    pub(crate) authority: String,
    /// The path with its query.
    pub(crate) target: String,
    pub(crate) method: String,
    /// Names are in lower case.
    pub(crate) headers: Vec<(String, String)>,
    pub(crate) body: String,
    pub(crate) client: Option<IpAddr>,
    pub(crate) certificate: Certificate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Scheme {
    Http,
    Https,
    Tls,
    Tcp,
    Udp,
}

/// The client's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Certificate {
    None,
    Untrusted,
    Trusted,
}

impl Scheme {
    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Http => "http",
            Self::Https => "https",
            Self::Tls => "tls",
            Self::Tcp => "tcp",
            Self::Udp => "udp",
        }
    }

    pub(crate) fn usual_port(self) -> Option<u16> {
        match self {
            Self::Http => Some(80),
            Self::Https | Self::Tls => Some(443),
            Self::Tcp | Self::Udp => None,
        }
    }

    /// `host` and, unless it is the usual one, the port.
    pub(crate) fn authority(self, host: &str, port: u16) -> String {
        if self.usual_port() == Some(port) { host.to_owned() } else { format!("{host}:{port}") }
    }
}

impl Request {
    /// The URL is taken as written, with its dot segments and escapes, since what becomes of them is part of the answer.
    pub fn new(written: &admin::Request) -> Result<Self, BadRequest> {
        let url = written.url.trim();
        let bad = |why: &str| BadRequest(format!("cannot explain `{}`: {why}", url.escape_debug()));
        let (scheme, rest) = url.split_once("://").unwrap_or(("http", url));
        let (scheme, is_grpc) = match scheme.to_ascii_lowercase().as_str() {
            "http" | "ws" => (Scheme::Http, false),
            "https" | "wss" => (Scheme::Https, false),
            "grpc" => (Scheme::Http, true),
            "grpcs" => (Scheme::Https, true),
            "tls" => (Scheme::Tls, false),
            "tcp" => (Scheme::Tcp, false),
            "udp" => (Scheme::Udp, false),
            _ => return Err(bad("the scheme must be http, https, grpc, grpcs, tls, tcp or udp")),
        };
        if !rest.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(bad("percent-encode its spaces and all that is not ASCII"));
        }
        let rest = rest.split('#').next().unwrap_or_default();
        let (authority, target) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
        if authority.contains('@') {
            return Err(bad("give credentials in a header, not in the URL"));
        }
        let (dialled, port) = match split_port(authority) {
            ("", _) => return Err(bad("it has no host")),
            (host, None) => (host, scheme.usual_port().ok_or_else(|| bad("it needs a port"))?),
            (host, Some(port)) => {
                (host, port.parse().map_err(|_| bad("its port is not a number up to 65535"))?)
            }
        };
        let mut request = Self {
            scheme,
            port,
            dialled: dialled.to_ascii_lowercase(),
            authority: authority.to_owned(),
            target: if target.starts_with('/') { target.to_owned() } else { format!("/{target}") },
            method: match written.method.as_str() {
                "" if is_grpc || !written.body.is_empty() => "POST".to_owned(),
                "" => "GET".to_owned(),
                method if is_token(method) => method.to_owned(),
                method => return Err(bad(&format!("`{}` is not a method", method.escape_debug()))),
            },
            headers: Vec::new(),
            body: written.body.clone(),
            client: match written.client.as_str() {
                "" => None,
                client => Some(client.parse().map_err(|_| bad("the client must be an IP address"))?),
            },
            certificate: match written.certificate.as_str() {
                "" | "none" => Certificate::None,
                "untrusted" => Certificate::Untrusted,
                "trusted" => Certificate::Trusted,
                _ => return Err(bad("the certificate must be none, untrusted or trusted")),
            },
        };
        for admin::Header { name, value } in &written.headers {
            if !is_token(name) || value.contains(|it: char| it.is_ascii_control() && it != '\t') {
                return Err(bad(&format!("the header `{}` cannot be sent", name.escape_debug())));
            }
            let (name, value) = (name.to_ascii_lowercase(), value.trim_matches([' ', '\t']).to_owned());
            match name.as_str() {
                "host" => request.authority = value,
                _ => request.headers.push((name, value)),
            }
        }
        if is_grpc {
            request.imply("content-type", "application/grpc".to_owned());
        }
        if !request.body.is_empty() {
            request.imply("content-length", request.body.len().to_string());
        }
        Ok(request)
    }

    /// The name by which it chooses a host.
    pub fn hostname(&self) -> Hostname {
        let name = split_port(&self.authority).0;
        Hostname::new(name.strip_suffix('.').unwrap_or(name))
    }

    pub(crate) fn server_name(&self) -> Option<Hostname> {
        let is_address = self.dialled.trim_matches(['[', ']']).parse::<IpAddr>().is_ok();
        (!is_address).then(|| Hostname::new(self.dialled.trim_end_matches('.')))
    }

    fn imply(&mut self, name: &str, value: String) {
        if self.headers.iter().all(|(given, _)| given != name) {
            self.headers.push((name.to_owned(), value));
        }
    }
}

pub(super) fn split_port(authority: &str) -> (&str, Option<&str>) {
    match authority.rsplit_once(':') {
        Some((host, port)) if !port.contains(']') => (host, Some(port)),
        _ => (authority, None),
    }
}

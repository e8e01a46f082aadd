//! TLS towards clients and towards backends.

use portico_api::{Name, Str};
use portico_model::TlsTuning;

use super::Home;
use crate::reader::Reader;
use crate::{Text, value};

/// These hold for the whole host.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct HostTls {
    pub passes_through: bool,
    pub ciphers: Option<Vec<Str>>,
    pub prefers_server_ciphers: Option<bool>,
    pub client_auth: Option<Box<ClientAuth>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ClientAuth {
    /// With `ca.crt`, and perhaps `ca.crl`.
    pub secret: Name,
    pub demand: ClientDemand,
    pub max_depth: u32,
    pub passes_certificate: bool,
    pub error_page: Option<Text>,
    /// A regex, for anywhere in the subject.
    pub subject: Option<Str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClientDemand {
    Valid,
    ValidOrNone,
    Any,
}

/// For a backend that speaks TLS.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct UpstreamTls {
    /// With `ca.crt`, and perhaps a certificate to show.
    pub secret: Option<Name>,
    pub verifies: bool,
    pub name: Option<Text>,
    pub sends_name: bool,
    pub tuning: TlsTuning,
}

impl HostTls {
    pub(super) fn read(reader: &mut Reader, home: Home) -> Self {
        use ClientDemand::{Any, Valid, ValidOrNone};
        let demands = [
            ("on", Some(Valid)),
            ("optional", Some(ValidOrNone)),
            ("optional_no_ca", Some(Any)),
            ("off", None),
        ];
        let demand =
            reader.get("auth-tls-verify-client", |text| value::one_of(text, &demands)).unwrap_or(Some(Valid));
        let max_depth = reader.get("auth-tls-verify-depth", value::within(0..=100)).unwrap_or(1).max(1);
        let passes_certificate =
            reader.get("auth-tls-pass-certificate-to-upstream", value::flag).unwrap_or_default();
        let error_page = reader.get("auth-tls-error-page", Text::parse);
        let closed_before = std::mem::take(&mut reader.findings.closes);
        let subject = reader.guard("auth-tls-match-cn", value::line);
        let secret = reader.guard("auth-tls-secret", |text| home.object(text));
        reader.findings.closes_hosts |= reader.findings.closes;
        reader.findings.breaks_client_auth = reader.findings.closes;
        reader.findings.closes |= closed_before;
        let client_auth = secret.zip(demand).map(|(secret, demand)| ClientAuth {
            secret,
            demand,
            max_depth,
            passes_certificate,
            error_page,
            subject,
        });
        Self {
            passes_through: reader.get("ssl-passthrough", value::flag).unwrap_or_default(),
            ciphers: reader.get("ssl-ciphers", value::ciphers),
            prefers_server_ciphers: reader.get("ssl-prefer-server-ciphers", value::flag),
            client_auth: client_auth.map(Box::new),
        }
    }
}

impl UpstreamTls {
    pub(super) fn read(reader: &mut Reader, home: Home) -> Self {
        let tls = Self {
            secret: reader.guard("proxy-ssl-secret", |text| home.object(text)),
            verifies: reader.guard("proxy-ssl-verify", value::switch).unwrap_or_default(),
            name: reader.guard("proxy-ssl-name", |text| Text::parse(&value::word(text)?)),
            sends_name: reader.get("proxy-ssl-server-name", value::switch).unwrap_or_default(),
            tuning: TlsTuning {
                versions: reader.get("proxy-ssl-protocols", value::tls_versions),
                ciphers: reader.get("proxy-ssl-ciphers", value::ciphers).unwrap_or_default(),
            },
        };
        if tls.verifies && tls.secret.is_none() {
            let message = "the backend's certificate is not checked without `proxy-ssl-secret`";
            reader.warn("proxy-ssl-verify", "no-effect", message, "name a Secret with `ca.crt`");
        }
        tls
    }
}

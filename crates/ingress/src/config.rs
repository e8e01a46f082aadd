//! The ConfigMap of ingress-nginx's controller.

use std::sync::Arc;

use itertools::Itertools;
use portico_api::core::ConfigMap;
use portico_api::ingress::qualified;
use portico_api::{Name, Str};
use portico_model::{
    AddressSource, Clients, Compressor, Encoding, HeaderChanges, LogFormat, Network, NginxHabits,
    ProxyProtocol, RequestId, Underscores,
};

use crate::options::{ExternalAuth, Home};
use crate::reader::{Findings, Parsed, Reader};
use crate::{ACME_PATH, Options, catalog, log_format, snippet, value};

const COMPRESSED_TYPES: &str = "application/atom+xml application/javascript application/x-javascript application/json \
    application/rss+xml application/vnd.ms-fontobject application/x-font-ttf application/x-web-app-manifest+json \
    application/xhtml+xml application/xml font/opentype image/svg+xml image/x-icon text/css text/javascript text/plain \
    text/x-component";

/// The default is that of the `Standard` profile.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Config {
    /// For an Ingress with no annotation.
    pub defaults: Arc<Options>,
    /// For the listeners, below any ClientTrafficPolicy.
    pub clients: Clients,
    pub rejects_unknown_names: bool,
    /// The value of `Strict-Transport-Security`.
    pub hsts: Option<Str>,
    pub redirect_status: u16,
    pub limit_status: u16,
    /// The starts of the paths that get no redirect to HTTPS, and of those that need no login.
    pub unredirected: Vec<Str>,
    pub unauthenticated: Vec<Str>,
    pub compressors: Vec<Compressor>,
    /// ConfigMaps of headers.
    pub request_headers: Option<Name>,
    pub response_headers: Option<Name>,
    pub hidden_headers: Vec<Str>,
    /// Those that `custom-headers` may set.
    pub allowed_response_headers: Vec<Str>,
    pub blocked_networks: Vec<Network>,
    /// Each a header with its whole value, or with `~` or `~*` and a regex.
    pub blocked_headers: Vec<(&'static str, Str)>,
    pub allows_snippets: bool,
    pub allows_cross_namespace: bool,
    pub log: Option<LogFormat>,
    pub tracing: Option<Tracing>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Tracing {
    pub host: Str,
    pub port: u16,
    pub service_name: Str,
    /// Of the requests of Ingresses that do not say.
    pub per_million: u32,
}

impl Config {
    /// `namespace` is the ConfigMap's, and `tolerated` are the keys that close nothing.
    pub fn read(map: &ConfigMap, namespace: &Str, tolerated: &[Str]) -> (Self, Findings) {
        let reader =
            &mut Reader::new(map.data.iter().map(|(key, value)| (&**key, &**value)), true, tolerated);
        let mut defaults = defaults(reader, namespace);
        let paths = |reader: &mut Reader, key| {
            reader.get(key, value::list(value::word)).unwrap_or(vec![ACME_PATH.into()])
        };
        let redirects = ["301", "302", "307", "308"].map(|it| (it, it.parse().unwrap_or_default()));
        let blocked =
            [("block-user-agents", "user-agent"), ("block-referers", "referer")].map(|(key, header)| {
                let entries = reader.take(key).into_iter().flat_map(|text| text.split(',')).map(str::trim);
                Vec::from_iter(
                    entries.filter(|it| !it.is_empty()).map(|it| (header, it.trim_matches('"').into())),
                )
            });
        let config = Self {
            clients: clients(reader),
            rejects_unknown_names: reader.get("ssl-reject-handshake", value::flag).unwrap_or_default(),
            hsts: hsts(reader),
            redirect_status: reader
                .get("http-redirect-code", |text| value::one_of(text, &redirects))
                .unwrap_or(308),
            limit_status: reader.get("limit-req-status-code", value::within(400..=599)).unwrap_or(503),
            unredirected: paths(reader, "no-tls-redirect-locations"),
            unauthenticated: paths(reader, "no-auth-locations"),
            compressors: compressors(reader),
            request_headers: reader.take("proxy-set-headers").map(|name| qualified(name, namespace)),
            response_headers: reader.take("add-headers").map(|name| qualified(name, namespace)),
            hidden_headers: reader
                .get("hide-headers", value::list(value::writable_header))
                .unwrap_or_default(),
            allowed_response_headers: reader
                .get("global-allowed-response-headers", value::list(value::header))
                .unwrap_or_default(),
            blocked_networks: reader.guard("block-cidrs", value::networks).unwrap_or_default(),
            blocked_headers: blocked.concat(),
            allows_snippets: allows_snippets(reader),
            allows_cross_namespace: reader
                .get("allow-cross-namespace-resources", value::flag)
                .unwrap_or_default(),
            log: log(reader),
            tracing: tracing(reader, defaults.is_traced.take() == Some(true)),
            defaults: defaults.into(),
        };
        catalog::report_keys(reader);
        (config, std::mem::take(&mut reader.findings))
    }
}

fn defaults(reader: &mut Reader, namespace: &Str) -> Options {
    let mut options = Options::of_nginx();
    options.read_inheritable(reader);
    options.external_auth =
        ExternalAuth::read(reader, "global-auth", Home { namespace, may_leave: true }).map(Box::new);
    snippet::read_keys(&mut options, reader);
    let upkeep = &mut options.upstream.upkeep;
    reader.set_some(&mut upkeep.connection_idle_timeout, "upstream-keepalive-timeout", value::seconds);
    reader.set_some(&mut upkeep.max_connection_duration, "upstream-keepalive-time", value::time);
    reader.set_some(&mut upkeep.max_requests_per_connection, "upstream-keepalive-requests", value::number);
    // It is the size of the idle pool, and no limit.
    if reader.get("upstream-keepalive-connections", value::number) == Some(0) {
        upkeep.max_requests_per_connection = Some(1);
    }
    if let Some((retries, true)) =
        options.upstream.retries.as_mut().zip(reader.get("retry-non-idempotent", value::flag))
    {
        retries.includes_non_idempotent = true;
    }
    options
}

/// Limits that the ConfigMap does not set stay Portico's, since routes may share the listener.
fn clients(reader: &mut Reader) -> Clients {
    let mut flag = |key| reader.get(key, value::flag);
    let believes_forwarded = flag("use-forwarded-headers") == Some(true);
    let extends_forwarded_for = flag("compute-full-forwarded-for") == Some(true) && believes_forwarded;
    let shows_server = [flag("allow-backend-server-header"), flag("server-tokens")].contains(&Some(true));
    let finds_address = flag("enable-real-ip") == Some(true) || believes_forwarded;
    let has_proxy_protocol = flag("use-proxy-protocol") == Some(true);
    let mut clients = Clients {
        nginx: Some(NginxHabits { believes_forwarded, extends_forwarded_for, shows_server }),
        underscores: Some(if flag("enable-underscores-in-headers") == Some(true) {
            Underscores::Allow
        } else {
            Underscores::Drop
        }),
        request_id: Some(RequestId {
            keeps_clients: true,
            generates: flag("generate-request-id").unwrap_or(true),
        }),
        alpn: (flag("use-http2") == Some(false)).then(|| vec!["http/1.1".into()]),
        ciphers: reader.get("ssl-ciphers", value::ciphers),
        idle_timeout: reader.get("keep-alive", value::seconds),
        max_requests_per_connection: reader.get("keep-alive-requests", value::number),
        headers_timeout: reader.get("client-header-timeout", value::positive_seconds),
        stream_idle_timeout: reader.get("client-body-timeout", value::positive_seconds),
        max_header_kib: reader.get("large-client-header-buffers", header_kib),
        max_streams: reader.get("http2-max-concurrent-streams", value::within(1..=i32::MAX as u32)),
        ..Clients::default()
    };
    (clients.min_tls, clients.max_tls) = reader.get("ssl-protocols", value::tls_versions).unzip();
    if clients.idle_timeout.take_if(|timeout| timeout.is_zero()).is_some() {
        clients.max_requests_per_connection = Some(1);
    }
    let protocol = ProxyProtocol { is_optional: false, https_ports: vec![443] };
    clients.socket.proxy_protocol = has_proxy_protocol.then_some(Some(protocol));
    let source = address_source(reader, finds_address && !has_proxy_protocol);
    // With a source for the address, Envoy would believe the scheme too.
    if source.is_some() && !believes_forwarded {
        clients.early_headers =
            Some(HeaderChanges { remove: vec!["x-forwarded-proto".into()], ..HeaderChanges::default() });
    }
    Clients { address: source, ..clients }
}

fn address_source(reader: &mut Reader, is_wanted: bool) -> Option<AddressSource> {
    let header = reader.guard("forwarded-for-header", value::header).filter(|name| name != "x-forwarded-for");
    let trusted = reader.guard("proxy-real-ip-cidr", value::networks).unwrap_or_else(value::everywhere);
    if is_wanted && trusted.iter().any(|network| network.prefix_len() == 0) {
        let message = "any client can choose the address that lists and limits see";
        let help = "set `proxy-real-ip-cidr` to the networks of your balancers";
        reader.warn("proxy-real-ip-cidr", "forgeable-address", message, help);
    }
    is_wanted.then_some(AddressSource::Beyond { trusted, appends: true, header })
}

/// From a count and a size.
fn header_kib(text: &str) -> Parsed<u32> {
    let (count, size) =
        text.split_whitespace().collect_tuple().ok_or("must be a count and a size, such as `4 8k`")?;
    Ok(value::size(size)?.saturating_mul(value::number(count)?.into()).div_ceil(1024).clamp(1, 8192) as u32)
}

fn hsts(reader: &mut Reader) -> Option<Str> {
    let age = reader.get("hsts-max-age", value::number).unwrap_or(31_536_000);
    let mut word = |key, usual, word| if reader.get(key, value::flag).unwrap_or(usual) { word } else { "" };
    let value = format!(
        "max-age={age}{}{}",
        word("hsts-include-subdomains", true, "; includeSubDomains"),
        word("hsts-preload", false, "; preload")
    );
    reader.get("hsts", value::flag).unwrap_or(true).then(|| value.into())
}

fn compressors(reader: &mut Reader) -> Vec<Compressor> {
    let kinds = [
        (Encoding::Brotli, "enable-brotli", "brotli", 4, 11, 20),
        (Encoding::Gzip, "use-gzip", "gzip", 1, 9, 256),
    ];
    let read = |(encoding, switch, name, level, highest, min_bytes)| {
        let types = reader.take(&format!("{name}-types")).unwrap_or(COMPRESSED_TYPES);
        let content_types = value::items(types).chain(["text/html"]).unique().map(Str::from).collect_vec();
        let compressor = Compressor {
            encoding,
            min_bytes: reader.get(&format!("{name}-min-length"), value::number).or(Some(min_bytes)),
            level: reader.get(&format!("{name}-level"), value::within(1..=highest)).or(Some(level)),
            content_types: if types == "*" { Vec::new() } else { content_types },
        };
        (reader.get(switch, value::flag) == Some(true)).then_some(compressor)
    };
    kinds.into_iter().filter_map(read).collect()
}

fn allows_snippets(reader: &mut Reader) -> bool {
    let level = reader
        .get("annotations-risk-level", |text| value::one_of(text, &[("Critical", true), ("High", false)]));
    reader.get("allow-snippet-annotations", value::flag) == Some(true) && level == Some(true)
}

fn log(reader: &mut Reader) -> Option<LogFormat> {
    let is_json = reader.get("log-format-escape-json", value::flag).unwrap_or_default();
    let mut lacking = Vec::new();
    let format = log_format::translate(
        reader.take("log-format-upstream").unwrap_or(log_format::USUAL),
        is_json,
        &mut lacking,
    );
    if !lacking.is_empty() {
        let message = format!("Portico logs `-` for {}", lacking.iter().unique().format(", "));
        reader.warn(
            "log-format-upstream",
            "unsupported-value",
            message,
            "remove them, or write the format in an EnvoyProxy",
        );
    }
    let is_off = ["disable-access-log", "disable-http-access-log"]
        .map(|key| reader.get(key, value::flag))
        .contains(&Some(true));
    (!is_off).then_some(format)
}

fn tracing(reader: &mut Reader, is_on: bool) -> Option<Tracing> {
    let ratio = |text: &str| {
        text.parse::<f64>()
            .ok()
            .filter(|it| (0.0..=1.0).contains(it))
            .ok_or_else(|| "must be from 0 to 1".into())
    };
    let ratio = reader.get("otel-sampler-ratio", ratio).unwrap_or(0.01);
    let samplers = [("AlwaysOn", 1.0), ("AlwaysOff", 0.0), ("TraceIdRatioBased", ratio)];
    let share = reader.get("otel-sampler", |text| value::one_of(text, &samplers)).unwrap_or(1.0);
    let port = reader.get("otlp-collector-port", value::within(1..=65_535)).unwrap_or(4317);
    let service_name = reader.get("otel-service-name", value::line).unwrap_or(Str::new_static("nginx"));
    let per_million = if is_on { (share * 1e6) as u32 } else { 0 };
    Some(Tracing { host: reader.get("otlp-collector-host", value::word)?, port, service_name, per_million })
}

//! The Gateway, and what holds for all its routes.

use itertools::Itertools;
use portico_api::{CONTROLLER_NAME, Kind, Name, Object, Str};
use portico_ingress::Config;
use portico_model::{AddressSource, HeaderChanges, Hostname, LogFormat, TlsVersion, Underscores};
use serde_json::{Value, json};

use crate::Input;
use crate::class::Class;
use crate::listeners::Listeners;
use crate::output::{Output, Subject, is_made_for};
use crate::rule::{headers, security, traffic};
use crate::site::{self, Site, annotation};
use crate::value::{duration, header_changes, set_header, size, target, unless_empty};

pub(crate) const HSTS: &str = "Strict-Transport-Security";

pub(crate) fn write(input: &Input, class: &Class, sites: &[Site], listeners: &Listeners, out: &mut Output) {
    let (own, set_namespaces) = listeners.write(out);
    let name = &class.gateway.name;
    write_ciphers(sites, listeners, out);
    report_habits(class, sites, listeners, out);
    if !class.gateway.is_new {
        return keep_clients(input, class, out);
    }
    if input.document("Gateway", name).is_some() || !class.other_hosts.is_empty() {
        let message = format!(
            "Gateway {name} is written for these Ingresses alone, and replaces one that an earlier run wrote"
        );
        out.advise(&class.subject(), message, format!("to add to that one, give `--gateway {name}`"));
    }
    let authorities = site::common_client_auth(input, class, sites).map(|secret| {
        let mut reference = out.refer(Kind::Gateway, &name.namespace, Kind::Secret, secret);
        (reference["group"], reference["kind"]) = ("".into(), "Secret".into());
        json!({"frontend": {"default": {"validation": {"caCertificateRefs": [reference]}}}})
    });
    let from = if set_namespaces.iter().all(|it| *it == name.namespace) { "Same" } else { "All" };
    let spec = json!({
        "gatewayClassName": gateway_class(input),
        "infrastructure": envoy_proxy(input, class, out).map(|it| json!({"parametersRef": target(Kind::EnvoyProxy, &it, None)})),
        "allowedListeners": (!set_namespaces.is_empty()).then(|| json!({"namespaces": {"from": from}})),
        "listeners": own,
        "tls": authorities,
    });
    out.put(Kind::Gateway, name, spec);

    let (request, plain) = headers::of_class(input, class, out);
    let mut response = plain.clone();
    let has_https = sites.iter().any(|site| listeners.secure(&site.hostname, "HTTPS").is_some());
    if let Some(hsts) = class.config.hsts.as_ref().filter(|_| has_https) {
        set_header(&mut response, HSTS, hsts);
        let late = Some(header_changes(&plain)).filter(|it| !it.is_null()).unwrap_or(json!({}));
        policy(
            Kind::ClientTrafficPolicy,
            class,
            Some("http"),
            json!({"headers": {"lateResponseHeaders": late}}),
            out,
        );
    }
    policy(Kind::ClientTrafficPolicy, class, None, clients(&class.config, request, &response), out);
    policy(Kind::BackendTrafficPolicy, class, None, traffic::of_class(class), out);
    let blocked = security::blocked(&class.config);
    if !blocked.is_empty() {
        policy(
            Kind::SecurityPolicy,
            class,
            None,
            json!({"authorization": {"rules": blocked, "defaultAction": "Allow"}}),
            out,
        );
    }
}

/// These hold for so many Ingresses that they are said once, and count against none.
fn report_habits(class: &Class, sites: &[Site], listeners: &Listeners, out: &mut Output) {
    if class.has_habits {
        let message = "for all routes: a redirect keeps the query and a final slash, a path that no rule takes gets 404 \
            without a login, `%2F` does not end a prefix, and only a request that was never sent is retried";
        out.differs(&class.subject(), message, "no action is needed; --verify shows what that changes");
    }
    if !class.config.compressors.is_empty() {
        let message =
            "responses are compressed at Envoy's level and for its types of content, and get `Vary`";
        out.differs(&class.subject(), message, "no action is needed");
    }
    if class.config.rejects_unknown_names && listeners.secure(&Hostname::ANY, "HTTPS").is_some() {
        let message = "a name that is not served gets the Gateway's certificate, where `ssl-reject-handshake` refused it";
        out.differs(&class.subject(), message, "give each HTTPS listener a hostname");
    }
    if class.config.clients.nginx.is_some_and(|it| it.shows_server) {
        out.differs(
            &class.subject(),
            "`ingressNginx` in a ClientTrafficPolicy removes a backend's `Server`",
            "no action is needed",
        );
    }
    let is_plain = |it: &&Site| it.tls.is_none() && listeners.secure(&it.hostname, "HTTPS").is_some();
    if let Some(site) = sites.iter().find(is_plain).filter(|_| !class.gateway.is_new) {
        let message = format!(
            "hosts with no certificate, such as `{}`, get the Gateway's over HTTPS, and no HSTS",
            site.hostname
        );
        out.differs(&class.subject(), message, "give those that are used over HTTPS a `tls` entry");
    }
    let lacks_https = |it: &&Site| !it.passes_through && listeners.secure(&it.hostname, "HTTPS").is_none();
    if let Some(site) = sites.iter().find(lacks_https) {
        let message = format!(
            "hosts with no certificate, such as `{}`, get no HTTPS in place of a self-signed one",
            site.hostname
        );
        out.differs(
            &class.subject(),
            message,
            "if a CDN relies on that, give the class a default certificate, and migrate again",
        );
    }
}

fn policy(kind: Kind, class: &Class, section: Option<&str>, spec: Value, out: &mut Output) {
    let (gateway, mut spec) = (&class.gateway.name, unless_empty(spec));
    if !spec.is_null() {
        spec["targetRefs"] = json!([target(Kind::Gateway, &gateway.name, section)]);
        out.add(
            kind,
            &gateway.namespace,
            &[gateway.name.as_str()].into_iter().chain(section).join("-"),
            &class.id,
            spec,
        );
    }
}

/// A Gateway that exists serves others too, so it gets only those settings that the class gives it anyway.
fn keep_clients(input: &Input, class: &Class, out: &mut Output) {
    let gateway = class.gateway.name.of_kind(Kind::Gateway);
    let is_others = |name: &&Name| {
        !input.document("ClientTrafficPolicy", name).is_some_and(|it| is_made_for(it, &class.id))
    };
    let existing = input.policies_on(Kind::ClientTrafficPolicy, &gateway).find(is_others);
    let help = "set `ingressNginx` in its ClientTrafficPolicy, with what the ConfigMap says of clients";
    match (class.gateway.is_shared, existing) {
        _ if !class.has_habits => {}
        (true, None) => policy(
            Kind::ClientTrafficPolicy,
            class,
            None,
            clients(&class.config, HeaderChanges::default(), &HeaderChanges::default()),
            out,
        ),
        (true, Some(_)) => out.advise(
            &class.subject(),
            format!("{gateway} loses nginx's habits once the class is deleted"),
            help,
        ),
        (false, _) => {
            let message = format!(
                "{gateway} keeps its own settings for clients, so backends may miss headers such as X-Real-IP"
            );
            out.differs(&class.subject(), message, help);
        }
    }
}

fn write_ciphers(sites: &[Site], listeners: &Listeners, out: &mut Output) {
    for site in sites.iter().filter(|it| it.tls.is_some()) {
        let Some((claim, ciphers)) = site.server.setting(|it| it.tls.ciphers.as_ref()) else { continue };
        let Some(listener) =
            listeners.secure(&site.hostname, "HTTPS").filter(|it| it.is_new_for(&site.hostname))
        else {
            let message = "the host has no listener of its own, and gets the ciphers of a wider one";
            out.needs_person(
                &annotation(claim, "ssl-ciphers"),
                message,
                "set `tls.ciphers` in a ClientTrafficPolicy",
            );
            continue;
        };
        let (holder, origin) = (&listener.holder, site::id(claim));
        let targets = [target(holder.kind, &holder.name.name, listener.name.as_deref())];
        let spec = json!({"targetRefs": targets, "tls": {"ciphers": ciphers}});
        out.add(Kind::ClientTrafficPolicy, holder.namespace(), &origin.name.name, origin, spec);
    }
}

/// Whether the client's address is in a header of the balancer's own, which is believed only from some networks.
pub(crate) fn has_fenced_header(config: &Config) -> bool {
    let Some(AddressSource::Beyond { header: Some(_), trusted, .. }) = &config.clients.address else {
        return false;
    };
    trusted.iter().all(|it| it.prefix_len() > 0)
}

fn gateway_class(input: &Input) -> Str {
    let is_porticos = |it: &&Object| matches!(it, Object::GatewayClass(class) if class.spec.controller_name == CONTROLLER_NAME);
    let names = input.all(Kind::GatewayClass).filter(is_porticos).map(|it| it.id().name.name.clone());
    names.min_by_key(|name| name != "portico").unwrap_or("portico".into())
}

fn clients(config: &Config, mut early: HeaderChanges, late: &HeaderChanges) -> Value {
    let clients = &config.clients;
    early.remove.extend(clients.early_headers.iter().flat_map(|it| it.remove.clone()));
    let version = |version| match version {
        TlsVersion::V1_0 => "1.0",
        TlsVersion::V1_1 => "1.1",
        TlsVersion::V1_2 => "1.2",
        TlsVersion::V1_3 => "1.3",
    };
    let timeouts = unless_empty(json!({
        "idleTimeout": clients.idle_timeout.map(duration),
        "requestHeadersReceivedTimeout": clients.headers_timeout.map(duration),
        "streamIdleTimeout": clients.stream_idle_timeout.map(duration),
    }));
    json!({
        "ingressNginx": clients.nginx.map(|it| json!({
            "useForwardedHeaders": it.believes_forwarded.then_some(true),
            "computeFullForwardedFor": it.extends_forwarded_for.then_some(true),
        })),
        "clientIPDetection": match &clients.address {
            // Written out, it would be believed from any peer.
            Some(_) if has_fenced_header(config) => Value::Null,
            Some(AddressSource::Header { name, .. } | AddressSource::Beyond { header: Some(name), .. }) => {
                json!({"customHeader": {"name": name}})
            }
            Some(AddressSource::Beyond { trusted, .. }) => {
                json!({"xForwardedFor": {"trustedCIDRs": trusted.iter().map(ToString::to_string).collect_vec()}})
            }
            Some(AddressSource::Hops { count, .. }) => json!({"xForwardedFor": {"numTrustedHops": count}}),
            None => Value::Null,
        },
        "proxyProtocol": clients.socket.proxy_protocol.as_ref().map(|_| json!({})),
        "headers": unless_empty(json!({
            "withUnderscoresAction": (clients.underscores == Some(Underscores::Drop)).then_some("DropHeader"),
            "requestID": clients.request_id.as_ref().map(|it| if it.generates { "PreserveOrGenerate" } else { "Preserve" }),
            "maxSize": clients.max_header_kib.map(|kib| size(u64::from(kib) << 10)),
            "earlyRequestHeaders": header_changes(&early),
            "lateResponseHeaders": header_changes(late),
        })),
        "tls": unless_empty(json!({
            "minVersion": clients.min_tls.map(version),
            "maxVersion": clients.max_tls.map(version),
            "ciphers": clients.ciphers,
            "alpnProtocols": clients.alpn,
        })),
        "timeout": unless_empty(json!({"http": timeouts})),
        "http2": clients.max_streams.map(|most| json!({"maxConcurrentStreams": most})),
        "connection": clients.max_requests_per_connection.map(|most| json!({"connectionLimit": {"maxRequestsPerConnection": most}})),
    })
}

/// Where the input has the old controller or its ConfigMap, the new proxies run and log as it did.
fn envoy_proxy(input: &Input, class: &Class, out: &mut Output) -> Option<Str> {
    if let Some(existing) = &class.envoy_proxy {
        return Some(existing.name.clone());
    }
    if class.controller.is_none() && class.config_map.is_none() {
        return None;
    }
    let subject = Subject::whole(&class.id);
    let format = class.config.log.as_ref().map(|format| match format {
        LogFormat::Text(text) => json!({"type": "Text", "text": text}),
        LogFormat::Json(fields) => json!({"type": "JSON", "json": fields}),
    });
    let tracing = class.config.tracing.as_ref().map(|it| {
        let provider = json!({"host": it.host, "port": it.port, "serviceName": it.service_name});
        json!({"provider": provider, "samplingFraction": {"numerator": it.per_million, "denominator": 1_000_000}})
    });
    let log = format.map(|format| json!({"settings": [{"format": format, "sinks": [{"type": "File", "file": {"path": "/dev/stdout"}}]}]}));
    let spec = unless_empty(json!({
        "provider": class.controller.as_ref().map(|it| it.provider(input, &subject, out)),
        "telemetry": unless_empty(json!({"accessLog": log, "tracing": tracing})),
    }));
    let gateway = &class.gateway.name;
    (!spec.is_null())
        .then(|| out.add(Kind::EnvoyProxy, &gateway.namespace, &gateway.name, &class.id, spec).name)
}

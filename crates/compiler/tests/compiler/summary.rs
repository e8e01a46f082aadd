//! A compiler's result in a few lines. What is as it should be is left out of the status.

use itertools::Itertools;
use portico_api::status::{Condition, ConditionStatus, Status};
use portico_model::{
    Action, Cluster, Guard, HeaderChanges, Match, Part, PathMatch, Rule, Target, TextMatch, TlsListener,
    TlsMode, Transport,
};

use crate::world::World;

pub(crate) fn of(world: &World) -> String {
    let mut lines = Vec::new();
    for (proxy, parts) in &world.proxies {
        lines.push(format!("proxy {proxy}"));
        lines.extend(parts.values().flat_map(part));
    }
    for (id, report) in world.compiler.reports() {
        lines.push(format!("{id}:{}", report.status.iter().map(status).format("")));
        for found in &report.diagnostics {
            let line = found.inner_position.map(|position| format!(":{}", position.line)).unwrap_or_default();
            lines.push(format!(
                "  {:?} {} at {}{line}: {}",
                found.severity, found.code, found.field, found.message
            ));
        }
    }
    lines.extend(world.compiler.passed_over().iter().map(|id| format!("{id}: passed over")));
    lines.join("\n")
}

fn part(part: &Part) -> Vec<String> {
    match part {
        Part::Port(port) => match &port.transport {
            Transport::Http | Transport::Quic(_) | Transport::Tcp | Transport::Udp => {
                vec![format!("  port {}", port.id)]
            }
            Transport::Tls(listeners) => {
                let chains = listeners.iter().map(tls_listener);
                vec![format!("  port {}, TLS for {}", port.id, chains.format(", "))]
            }
        },
        Part::Host(host) => {
            let rules = host.rules.iter().map(|found| format!("      {}", rule(found)));
            std::iter::once(format!("    {} on {}", host.hostname, host.listener)).chain(rules).collect()
        }
        Part::Endpoints(cluster, endpoints) if !endpoints.addresses.is_empty() => {
            vec![format!(
                "  {}:{} at {}",
                cluster.service,
                cluster.port,
                endpoints.addresses.iter().format(" ")
            )]
        }
        Part::Certificate(_)
        | Part::Trust(_)
        | Part::Cluster(_)
        | Part::Endpoints(..)
        | Part::Need(_)
        | Part::Patches(_) => Vec::new(),
    }
}

fn tls_listener(tls: &TlsListener) -> String {
    let clients = tls.client_validation.iter().map(|validation| {
        format!(" {} {}", if validation.is_required { "requiring" } else { "asking for" }, validation.trust)
    });
    match tls.mode {
        TlsMode::Passthrough => format!("{} passed through", tls.hostname),
        _ => format!("{} by {}{}", tls.hostname, tls.certificates.join("+"), clients.format("")),
    }
}

pub(crate) fn rule(rule: &Rule) -> String {
    let guards = rule.guards.iter().map(|guard| match guard {
        Guard::Lua(script) => {
            let values = script.context.values();
            let context = (!values.is_empty()).then(|| serde_json::Value::Object(values).to_string());
            let modules = script.program.modules.keys().map(|name| format!(" +{name}"));
            let backends =
                script.backends.iter().map(|(name, to)| format!(" {name}={}/{}", to.namespace, to.service));
            let details: String = context.into_iter().chain(modules).chain(backends).collect();
            format!(" -> lua({}{details})", script.program.main.trim())
        }
        Guard::Processor(processor) => {
            let cluster = &processor.cluster;
            format!(" -> process by {}/{}{}", cluster.namespace, cluster.service, backend_tls(cluster))
        }
        Guard::Wasm(wasm) => {
            let details = wasm.config.iter().chain(&wasm.env_vars).map(|detail| format!(" {detail}"));
            format!(" -> wasm({}{})", &wasm.code.sha256[..4], details.format(""))
        }
        Guard::ExternalAuth(auth) => {
            format!(
                " -> ask {} over {:?}{}",
                auth.cluster.service,
                auth.cluster.protocol,
                backend_tls(&auth.cluster)
            )
        }
        Guard::ApiKeys(_) | Guard::Passwords(_) | Guard::Login(_) | Guard::Jwt(_) | Guard::Access(_) => {
            format!(" -> {} of {}", guard.origin().field, guard.origin().name)
        }
        Guard::Subrequest(call) => format!(" -> call {}{}", call.cluster.service, call.target.start()),
        Guard::Closed(policy) => format!(" -> closed by {}", policy.name),
    });
    let matcher = if rule.action.target == Target::Respond(400) {
        "disguises".to_owned()
    } else {
        matcher(&rule.matcher)
    };
    format!("{}[{}] {matcher}{} -> {}", rule.origin.name, rule.index, guards.format(""), action(&rule.action))
}

fn matcher(matcher: &Match) -> String {
    let text = |value: &TextMatch| match value {
        TextMatch::Exact(text) => format!("={text}"),
        TextMatch::Regex(pattern) => format!("~{pattern}"),
    };
    let path = match &matcher.path {
        PathMatch::Exact(path) => format!("={path}"),
        PathMatch::Regex(pattern) => format!("~{pattern}"),
        PathMatch::Prefix(prefix) => prefix.to_string(),
    };
    let headers = matcher.headers.iter().map(|header| format!("{}{}", header.name, text(&header.value)));
    let query =
        matcher.query.iter().map(|parameter| format!("?{}{}", parameter.name, text(&parameter.value)));
    let method =
        matcher.method.iter().map(ToString::to_string).chain(matcher.grpc.then(|| "gRPC".to_owned()));
    method.chain([path]).chain(headers).chain(query).join(" ")
}

fn action(action: &Action) -> String {
    let target = match &action.target {
        Target::Respond(status) | Target::Reply { status, .. } => status.to_string(),
        Target::Redirect(redirect) => format!("{redirect:?}"),
        Target::Forward(forward) => {
            let backends = forward.backends.iter().map(|backend| {
                let name = backend.cluster.as_ref().map_or("invalid".to_owned(), |cluster| {
                    format!(
                        "{}:{}/{:?}{}",
                        cluster.service,
                        cluster.port,
                        cluster.protocol,
                        backend_tls(cluster)
                    )
                });
                let weight = if backend.weight == 1 { String::new() } else { format!("*{}", backend.weight) };
                format!("{name}{weight}{}", headers(">", &backend.request_headers))
            });
            let mirrors = forward.mirrors.iter();
            backends
                .chain(mirrors.map(|copy| {
                    format!("mirror {} {}/{}", copy.cluster.service, copy.numerator, copy.denominator)
                }))
                .chain(forward.host_rewrite.iter().map(|host| format!("as {:?}", host.source)))
                .chain(forward.path_rewrite.iter().map(|path| format!("{path:?}")))
                .chain(forward.timeouts.request.map(|limit| format!("within {limit:?}")))
                .chain(forward.timeouts.backend_request.map(|limit| format!("each try within {limit:?}")))
                .chain(forward.retry.iter().map(|retry| match retry.try_silence {
                    Some(silence) => format!("{} retries, {silence:?} of silence", retry.attempts),
                    None => format!("{retry:?}"),
                }))
                .chain(forward.session.iter().map(|session| format!("{session:?}")))
                .join(", ")
        }
    };
    let cors = action.cors.as_ref().map(|cors| format!(" {cors:?}")).unwrap_or_default();
    format!(
        "{target}{cors}{}{}",
        headers(">", &action.request_headers),
        headers("<", &action.response_headers)
    )
}

fn backend_tls(cluster: &Cluster) -> String {
    let Some(tls) = &cluster.tls else { return String::new() };
    let client = tls.client_certificate.iter().map(|name| format!(" showing {name}"));
    format!(" (TLS as {}{})", tls.server_name, client.format(""))
}

fn headers(direction: &str, changes: &HeaderChanges) -> String {
    let set = changes.set.iter().map(|(name, value)| format!(" {direction}{name}={value}"));
    let add = changes.add.iter().map(|(name, value)| format!(" {direction}{name}+={value}"));
    set.chain(add).chain(changes.remove.iter().map(|name| format!(" {direction}-{name}"))).collect()
}

fn status(status: &Status) -> String {
    match status {
        Status::GatewayClass { conditions: own, .. } => conditions(own),
        Status::Gateway { conditions: own, listeners, .. }
        | Status::ListenerSet { conditions: own, listeners } => {
            let listeners = listeners.iter().map(|listener| {
                format!(
                    "\n  {} ({} attached):{}",
                    listener.name,
                    listener.attached_routes,
                    conditions(&listener.conditions)
                )
            });
            format!("{}{}", conditions(own), listeners.format(""))
        }
        Status::Route { parents } => parents.iter().map(|parent| conditions(&parent.conditions)).join(";"),
        Status::Policy { ancestors } => {
            ancestors.iter().map(|ancestor| conditions(&ancestor.conditions)).join(";")
        }
        Status::Ingress { load_balancer } => format!(" at {:?}", load_balancer.ingress),
    }
}

fn conditions(conditions: &[Condition]) -> String {
    let is_usual = |condition: &&Condition| {
        condition.reason == "NoConflicts"
            || condition.status == ConditionStatus::True && condition.reason == condition.r#type
    };
    let unusual: String = (conditions.iter().filter(|condition| !is_usual(condition)))
        .map(|condition| format!(" {}={:?}/{}", condition.r#type, condition.status, condition.reason))
        .collect();
    if unusual.is_empty() { " ok".to_owned() } else { unusual }
}

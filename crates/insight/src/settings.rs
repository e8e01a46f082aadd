//! The settings of an action, a cluster and a listener, one by one and without the names of their sources.
//!
//! Each struct is taken apart in full, so that a new field cannot be left out of a diff.

use std::fmt::Debug;
use std::hash::Hash;

use itertools::Itertools;
use portico_compiler::Served;
use portico_model::{
    Action, Allowed, BackendTls, Clients, Cluster, Computed, Cors, ErrorServer, Fingerprint, Forward,
    GlobalLimits, Handling, HeaderChanges, Limits, Mirror, Origin, Retry, Socket, Str, Target, Timeouts,
    Upkeep,
};

use crate::words;

#[derive(Clone, Debug)]
pub(crate) struct Setting {
    pub(crate) aspect: String,
    pub(crate) identity: Fingerprint,
    pub(crate) text: String,
}

/// Only those that are set.
#[derive(Clone, Debug, Default)]
pub(crate) struct Settings(pub(crate) Vec<Setting>);

pub(crate) const LOCAL_LIMIT: &str = "local rate limit";
pub(crate) const GLOBAL_LIMIT: &str = "global rate limit";

/// These do nothing to a request that the proxy answers itself.
const FOR_BACKENDS: [&str; 4] = ["buffer bytes", "hashed", "idle timeout", "max duration"];

pub(crate) const NOWHERE: Origin = Origin {
    kind: Str::new_static(""),
    namespace: Str::new_static(""),
    name: Str::new_static(""),
    field: Str::new_static(""),
};

/// Adds each field under its own name. The fields after `;` are for the caller.
macro_rules! plain {
    ($settings:expr, $value:expr, $type:ident { $($field:ident),* ; $($other:ident $(: $pattern:pat)?),* }) => {
        let $type { $($field,)* $($other $(: $pattern)?),* } = $value;
        $($settings.plain(&stringify!($field).replace('_', " "), $field);)*
    };
}

impl Settings {
    pub(crate) fn add(&mut self, aspect: impl Into<String>, value: &impl Hash, text: impl Into<String>) {
        self.0.push(Setting { aspect: aspect.into(), identity: Fingerprint::of(value), text: text.into() });
    }

    /// One that its text says all of.
    pub(crate) fn say(&mut self, aspect: impl Into<String>, text: impl Into<String>) {
        let text = text.into();
        if !text.is_empty() {
            self.add(aspect, &text, &text);
        }
    }

    fn plain(&mut self, aspect: &str, value: &Option<impl Debug + Hash>) {
        value.iter().for_each(|value| self.add(aspect, value, shown(value)));
    }

    pub(crate) fn identity(&self) -> Fingerprint {
        Fingerprint::of(&self.0.iter().map(|it| (&it.aspect, it.identity)).collect_vec())
    }

    /// All but where the action sends a request, and under which host and path.
    pub(crate) fn of_action(served: &Served, action: &Action) -> Self {
        let Action { target, request_headers, response_headers, cors, handling, computed } = action;
        let Computed {
            pattern,
            request_headers: filled,
            response_headers: answered,
            host: _,
            target: _,
            replacements,
        } = &**computed;
        let mut settings = Self::default();
        let filled = filled.iter().map(|(name, value)| format!("sets {name}: {}", words::template(value)));
        if matches!(target, Target::Forward(_)) {
            settings.say(
                "request headers",
                changes(request_headers).into_iter().chain(filled.sorted()).join("; "),
            );
        }
        let answered = answered.iter().map(|it| {
            let (verb, when) = (
                if it.is_added { "adds" } else { "sets" },
                if it.spares_errors { " unless 4xx or 5xx" } else { "" },
            );
            format!("{verb} {}: {}{when}", it.name, words::template(&it.value))
        });
        settings.say("response headers", changes(response_headers).into_iter().chain(answered).join("; "));
        settings.plain("pattern for groups", pattern);
        settings.plain("replacements in responses", replacements);
        cors.iter().for_each(|cors| settings.add_cors(cors));
        handling.iter().for_each(|handling| settings.add_handling(served, handling));
        match target {
            Target::Forward(forward) => settings.add_forward(served, forward),
            _ => settings.0.retain(|it| !FOR_BACKENDS.contains(&it.aspect.as_str())),
        }
        settings
    }

    fn add_forward(&mut self, served: &Served, forward: &Forward) {
        plain!(self, forward, Forward { session; retry, timeouts, mirrors, host_rewrite, backends: _, invalid_status: _, path_rewrite: _ });
        let Timeouts { request, backend_request } = timeouts;
        self.plain("request timeout", &request.filter(|it| !it.is_zero()));
        self.plain("timeout of a try", &backend_request.filter(|it| !it.is_zero()));
        if let Some(retry) = retry.as_deref() {
            let retry = Retry { codes: retry.codes.iter().copied().sorted().collect(), ..retry.clone() };
            self.add("retries", &retry, shown(&retry));
        }
        self.plain(
            "old host in X-Forwarded-Host",
            &host_rewrite.as_ref().map(|it| it.forwards_old).filter(|it| *it),
        );
        self.add_mirrors(served, "mirrors", mirrors);
    }

    pub(crate) fn add_mirrors(&mut self, served: &Served, aspect: &str, mirrors: &[Mirror]) {
        let each = mirrors.iter().map(|Mirror { cluster, numerator, denominator, host }| {
            let text = format!(
                "{}% to {}",
                f64::from(*numerator) * 100.0 / f64::from(*denominator),
                words::server(cluster)
            );
            (text, host, anonymous(served, cluster))
        });
        let each = each.sorted().collect_vec();
        if !each.is_empty() {
            self.add(aspect, &each, each.iter().map(|(text, ..)| text).join(", "));
        }
    }

    fn add_cors(&mut self, cors: &Cors) {
        let Cors { origins, methods, headers, exposed_headers, allows_credentials, max_age_seconds } = cors;
        let list = |names: &[Str]| names.iter().sorted().join(", ");
        let allowed =
            |allowed: &Allowed| if let Allowed::Only(names) = allowed { list(names) } else { "*".to_owned() };
        // No origin's own pattern has a `|`.
        let origins = origins
            .as_deref()
            .map(|it| it.strip_prefix("(?i:").and_then(|it| it.strip_suffix(')')).unwrap_or(it));
        let origins = origins.unwrap_or("none").split('|').sorted().join(", ");
        let text = format!(
            "origins [{origins}], methods [{}], headers [{}], exposed [{}], credentials {allows_credentials}, max age {max_age_seconds}",
            allowed(methods),
            allowed(headers),
            list(exposed_headers)
        );
        self.say("CORS", text);
    }

    fn add_handling(&mut self, served: &Served, handling: &Handling) {
        plain!(self, handling, Handling {
            compressors, max_body_bytes, limits_first, delay, abort, buffer_bytes, hashed, idle_timeout, max_duration,
            is_logged, spans; pages, error_server, local_limits, global_limits
        });
        if let Some(pages) = pages {
            self.add("error pages", &pages.pages, shown(&pages.pages));
        }
        if let Some(server) = error_server.as_deref() {
            let server = ErrorServer { cluster: anonymous(served, &server.cluster).into(), ..server.clone() };
            self.add(
                "error server",
                &server,
                format!("{} for {:?}", words::server(&server.cluster), server.statuses),
            );
        }
        if let Some(limits) = local_limits {
            self.add(LOCAL_LIMIT, &limits.limits.iter().sorted().collect_vec(), rates(limits));
        }
        if let Some(GlobalLimits { limits, service: _, fails_closed }) = global_limits.as_deref() {
            self.add(
                GLOBAL_LIMIT,
                &(limits.limits.iter().sorted().collect_vec(), fails_closed),
                rates(limits),
            );
        }
    }

    pub(crate) fn of_cluster(served: &Served, cluster: &Cluster) -> Self {
        let Cluster { protocol, tls, external, upkeep, namespace: _, service: _, port: _ } =
            anonymous(served, cluster);
        let mut settings = Self::default();
        settings.say("protocol", shown(&protocol));
        if let Some(tls) = tls {
            settings.add(
                "TLS",
                &tls,
                format!("to `{}`, expecting {}", tls.server_name, shown(&tls.subject_names)),
            );
        }
        if let Some(external) = external {
            settings.say(
                "addresses",
                external.peers.iter().map(|it| format!("{}:{}", it.host, it.port)).sorted().join(", "),
            );
        }
        if let Some(upkeep) = upkeep.as_deref() {
            plain!(settings, upkeep, Upkeep {
                balancing, probe, ejection, panic_percent, max_connections, max_pending_requests, max_requests, max_retries,
                max_requests_per_connection, max_header_kib, connect_timeout, connection_idle_timeout,
                max_connection_duration, keepalive, proxy_protocol; owner: _
            });
        }
        settings
    }

    pub(crate) fn add_clients(&mut self, clients: &Clients) {
        plain!(self, clients, Clients {
            min_tls, max_tls, ciphers, prefers_client_ciphers, curves, alpn, handshake_timeout, has_trailers, max_streams,
            stream_window, connection_window, has_http3, headers_timeout, request_timeout, stream_idle_timeout,
            max_stream_duration, idle_timeout, tcp_idle_timeout, max_connection_duration, max_requests_per_connection,
            max_connections, close_delay, merges_slashes, escaped_slashes, max_header_kib, max_header_count, underscores,
            request_id, server_name, nginx; address, early_headers, late_headers, socket: _
        });
        self.plain("client address", address);
        self.say("early request headers", early_headers.iter().flat_map(changes).join("; "));
        self.say("late response headers", late_headers.iter().flat_map(changes).join("; "));
    }

    pub(crate) fn add_socket(&mut self, socket: &Socket) {
        plain!(self, socket, Socket { keepalive, buffer_bytes; proxy_protocol });
        self.plain("PROXY protocol", &proxy_protocol.clone().flatten());
    }
}

/// The same after its policies or its Secret have been renamed.
pub(crate) fn anonymous(served: &Served, cluster: &Cluster) -> Cluster {
    let tls = cluster.tls.as_deref().map(|tls| {
        let shown = tls.client_certificate.as_ref().and_then(|name| served.certificates.get(name));
        let client_certificate = shown.map(|it| it.chain.to_string().into());
        let subject_names = tls.subject_names.iter().cloned().sorted().collect();
        BackendTls { origin: NOWHERE, client_certificate, subject_names, ..tls.clone() }.into()
    });
    let upkeep = cluster.upkeep.as_deref().map(|upkeep| Upkeep { owner: None, ..upkeep.clone() }.into());
    Cluster { tls, upkeep, ..cluster.clone() }
}

/// In an order that does not depend on how they were written.
pub(crate) fn changes(changes: &HeaderChanges) -> Vec<String> {
    let mut changes = changes.clone();
    changes.remove.sort();
    changes.set.sort_by(|a, b| a.0.cmp(&b.0));
    changes.add.sort_by(|a, b| a.0.cmp(&b.0));
    words::header_changes(&changes)
}

pub(crate) fn rates(limits: &Limits) -> String {
    let mut each = limits.limits.iter().map(|limit| {
        let scope = match (limit.conditions.is_empty(), limit.distinctions.is_empty()) {
            (true, true) => String::new(),
            (true, false) => format!(" for each {}", shown(&limit.distinctions)),
            (false, _) => " for some requests".to_owned(),
        };
        format!(
            "{} in {:?}{scope}{}",
            limit.requests,
            limit.period,
            if limit.only_observes { ", only observed" } else { "" }
        )
    });
    each.join(", ")
}

/// Debug output, less the fields that are not set.
fn shown(value: &impl Debug) -> String {
    let (mut text, mut depth, mut closings) = (String::new(), 0, Vec::new());
    let lines = format!("{value:#?}");
    for line in
        lines.lines().map(str::trim).filter(|line| !line.ends_with(": None,") && !line.ends_with(": [],"))
    {
        depth -= usize::from(line.starts_with(')'));
        if line.starts_with(')') && closings.pop_if(|at| *at == depth).is_some() {
            continue;
        }
        let unwrapped = line.strip_suffix("Some(").inspect(|_| closings.push(depth));
        depth += usize::from(line.ends_with('('));
        text += unwrapped.unwrap_or(line);
        text.extend(line.ends_with([',', '{']).then_some(' '));
    }
    text.replace(", }", " }").replace(", )", ")").replace(", ]", "]")
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use portico_model::{Balancing, Keepalive};

    use super::shown;

    #[test]
    fn values_are_shown_without_their_wrapping() {
        assert_eq!(
            shown(&Balancing::RoundRobin { slow_start: Some(Duration::from_secs(3)) }),
            "RoundRobin { slow_start: 3s }"
        );
        assert_eq!(
            shown(&[Keepalive { idle_seconds: None, interval_seconds: None, probes: Some(2) }]),
            "[Keepalive { probes: 2 }]"
        );
    }
}

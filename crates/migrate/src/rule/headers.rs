//! Changes of headers. A route's are plain text.

use portico_api::{Name, Str};
use portico_ingress::snippet::Snippet;
use portico_ingress::{Claim, Facts, Text, header_map, literal_header_map};
use portico_model::{HeaderChanges, Template, Variable};

use super::{Loss, Scope};
use crate::Input;
use crate::class::Class;
use crate::output::{Output, Subject};
use crate::site::annotation;
use crate::value::{set_header, slug};

const CLIENT_HEADERS: [&str; 4] =
    ["ssl-client-verify", "ssl-client-subject-dn", "ssl-client-issuer-dn", "ssl-client-cert"];
const USE_LUA: &str = "set it in a Lua policy";

/// For requests and for responses, from the ConfigMaps that the class's names.
pub(crate) fn of_class(input: &Input, class: &Class, out: &mut Output) -> (HeaderChanges, HeaderChanges) {
    let (subject, facts) = (class.subject(), Facts::default());
    let mut read = |name: &Option<Name>| {
        let entries = name.as_ref().map(|name| read_map(input, name)).transpose();
        entries
            .map_err(|fault| out.needs_person(&subject, fault, "add it to the input, or correct it"))
            .ok()
            .flatten()
            .unwrap_or_default()
    };
    let (for_requests, for_responses) =
        (read(&class.config.request_headers), read(&class.config.response_headers));
    let (mut request, mut response) = (HeaderChanges::default(), HeaderChanges::default());
    for (name, value) in for_requests {
        set_request(&mut request, &name, &value.fill(&facts), &subject, out);
    }
    class.config.hidden_headers.iter().for_each(|name| set_header(&mut response, name, ""));
    for (name, value) in for_responses {
        if let Some(value) = literal(&name, &value.fill(&facts), &subject, out) {
            set_header(&mut response, &name, &value);
        }
    }
    (request, response)
}

pub(crate) fn read_map(input: &Input, name: &Name) -> Result<Vec<(Str, Text)>, String> {
    let map = input.config_map(name).ok_or_else(|| format!("the ConfigMap {name} is missing"))?;
    header_map(map).collect::<Result<_, _>>().map_err(|problem| format!("the ConfigMap {name} {problem}"))
}

/// One that cannot be set is removed, since the backend would take the client's for the proxy's.
fn set_request(
    changes: &mut HeaderChanges,
    name: &str,
    value: &Template,
    subject: &Subject,
    out: &mut Output,
) {
    let is = |variable: Variable| *value == variable.into();
    let is_there_anyway = match name {
        "host" => true,
        "x-real-ip" | "x-forwarded-for" if is(Variable::ClientAddress) => true,
        "x-forwarded-host" if is(Variable::Host) || is(Variable::AUTHORITY) => true,
        "x-scheme" | "x-forwarded-scheme" if is(Variable::SCHEME) => true,
        _ => is(Variable::Header(name.into())),
    };
    match value.literal() {
        _ if is_there_anyway => {}
        Some(text) => set_header(changes, name, &text),
        None => {
            set_header(changes, name, "");
            out.needs_person(
                subject,
                format!("the request's `{name}` depends on the request, and is removed"),
                USE_LUA,
            );
        }
    }
}

fn literal(name: &str, value: &Template, subject: &Subject, out: &mut Output) -> Option<Str> {
    if value.literal().is_none() {
        out.needs_person(
            subject,
            format!("the response's `{name}` depends on the request, and is left out"),
            USE_LUA,
        );
    }
    value.literal().filter(|it| !it.is_empty())
}

impl Scope<'_, '_, '_> {
    /// For requests and for responses. On a new Gateway, its ClientTrafficPolicy has those of the class.
    pub(super) fn headers(
        &mut self,
        claim: Claim,
        facts: &Facts,
    ) -> Result<(HeaderChanges, HeaderChanges), Loss> {
        let (options, is_new) = (claim.options, self.class.gateway.is_new);
        let (mut request, mut response) =
            if is_new { Default::default() } else { of_class(self.input, self.class, self.out) };
        if self.checks_clients {
            CLIENT_HEADERS.iter().for_each(|name| set_header(&mut request, name, ""));
        }
        let is_rewritten = options.rewrite_target.as_ref().is_some_and(|it| it.as_str() != facts.path);
        if let Some(prefix) = options.forwarded_prefix.as_ref().filter(|_| is_rewritten) {
            set_request(
                &mut request,
                "x-forwarded-prefix",
                &prefix.fill(facts),
                &annotation(claim, "x-forwarded-prefix"),
                self.out,
            );
        }
        let of_host =
            self.host_snippet().map(|(claim, snippet)| (snippet, annotation(claim, "server-snippet")));
        for (snippet, subject) in
            of_host.into_iter().chain([(&options.snippet, annotation(claim, "configuration-snippet"))])
        {
            for (name, value) in &snippet.request_headers {
                let value = if name == "x-forwarded-host" {
                    value.fill(facts)
                } else {
                    value.fill(&self.with_host(facts))
                };
                set_request(&mut request, name, &value, &subject, self.out);
            }
            self.add_response_headers(&mut response, snippet, facts, &subject);
        }
        if let Some(name) = &options.responses.headers {
            let loss = |fault| {
                Loss::new(
                    annotation(claim, "custom-headers"),
                    format!("the ConfigMap {name} {fault}"),
                    "add it to the input, or correct it",
                )
            };
            for entry in
                literal_header_map(self.input.config_map(name).ok_or_else(|| loss("is missing".into()))?)
            {
                let (header, value) = entry.map_err(loss)?;
                if !self.class.config.allowed_response_headers.contains(&header) {
                    return Err(loss(format!(
                        "has `{header}`, which `global-allowed-response-headers` lacks"
                    )));
                }
                set_header(&mut response, &header, &value);
            }
        }
        let replaced = [
            ("proxy-redirect-from", &options.responses.location),
            ("proxy-cookie-domain", &options.responses.cookie_domain),
            ("proxy-cookie-path", &options.responses.cookie_path),
        ];
        for (key, _) in replaced.iter().filter(|(_, it)| it.is_some()) {
            let message = "a route replaces no part of a response's header, so the backend's stays as it is";
            self.out.needs_person(
                &annotation(claim, key),
                message,
                "tell the backend its public URL, or use a Lua policy",
            );
        }
        Ok((request, response))
    }

    pub(super) fn add_response_headers(
        &mut self,
        changes: &mut HeaderChanges,
        snippet: &Snippet,
        facts: &Facts,
        subject: &Subject,
    ) {
        snippet.hidden_headers.iter().for_each(|name| set_header(changes, name, ""));
        for header in &snippet.response_headers {
            let filled = header.value.fill(&self.with_host(facts));
            let Some(value) = literal(&header.name, &filled, subject, self.out) else { continue };
            match changes.add.iter_mut().find(|(name, _)| *name == header.name) {
                _ if !header.is_added => set_header(changes, &header.name, &value),
                Some((_, earlier)) => *earlier = format!("{earlier}, {value}").into(),
                None => changes.add.push((header.name.clone(), value)),
            }
            if header.spares_errors {
                self.out.differs(
                    subject,
                    format!("errors get `{}` too", header.name),
                    "make sure that it does no harm there",
                );
            }
        }
    }

    /// For the backend, if it is not the client's.
    pub(super) fn host(&mut self, claim: Claim, facts: &Facts) -> Option<Str> {
        let of_snippet = claim.options.snippet.request_headers.iter().rfind(|(name, _)| name == "host");
        let of_snippet = of_snippet.map(|(_, it)| (it, "configuration-snippet"));
        let (text, key) =
            of_snippet.or(claim.options.upstream.host.as_ref().map(|it| (it, "upstream-vhost")))?;
        let (host, subject) = (text.fill(facts), annotation(claim, key));
        if host == Variable::AUTHORITY.into() || host == Variable::Host.into() {
            return None;
        }
        let whole = text.fill(&self.with_host(facts)).literal().unwrap_or_default().to_ascii_lowercase();
        let name =
            whole.split(':').next().filter(|name| name.split('.').all(|it| !it.is_empty() && slug(it) == it));
        match name {
            None => self.out.needs_person(
                &subject,
                "a route's `Host` must be a plain name, so the backend gets the client's",
                USE_LUA,
            ),
            Some(name) if name != whole => self.out.differs(
                &subject,
                format!("the backend gets the host `{name}`, with no port"),
                USE_LUA,
            ),
            Some(_) => {}
        }
        name.map(Str::from)
    }
}

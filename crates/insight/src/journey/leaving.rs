//! What a rule makes of a request: the host and path that its backend gets, or where it is redirected.

use portico_admin as admin;
use portico_model::{
    Action, BackendFilters, Forward, Host, HostSource, PathRewrite, Redirect, Scheme as Written, Segment,
    Target, Template, Variable,
};

use super::{Head, Link, Patterns, Scheme};

/// `own` are the filters of the backend that gets it.
pub(crate) fn forwarded(
    action: &Action,
    forward: &Forward,
    own: &BackendFilters,
    head: &Head,
    patterns: &Patterns,
) -> admin::Forwarded {
    let filler = Filler { action, head, patterns };
    let host = match (
        &action.computed.host,
        own.host_rewrite.as_ref().or(forward.host_rewrite.as_ref()).map(|it| &it.source),
    ) {
        (Some(template), _) => Some(filler.fill(template)),
        (None, Some(HostSource::Literal(host))) => Some(host.to_string()),
        (None, Some(HostSource::Header(name))) => head.get(name),
        (None, Some(HostSource::Endpoint)) => {
            let clusters = forward.backends.iter().filter_map(|backend| backend.cluster.as_ref());
            let mut named =
                clusters.filter_map(|cluster| cluster.external.as_ref()).filter(|it| it.has_names());
            named.next().map(|external| external.peers[0].host.to_string())
        }
        (None, None) => None,
    };
    let path = match &action.computed.target {
        Some(template) => filler.target(template),
        None => rewritten(own.path_rewrite.as_ref().or(forward.path_rewrite.as_deref()), head, patterns),
    };
    admin::Forwarded {
        host: host.filter(|it| !it.is_empty()).unwrap_or_else(|| head.authority().to_owned()),
        path,
    }
}

/// That of an answer of the proxy's own. `redirect` is the rule's or a backend's.
pub(crate) fn location(
    action: &Action,
    redirect: Option<&Redirect>,
    (link, host, head): (&Link, &Host, &Head),
    patterns: &Patterns,
) -> Option<String> {
    let Some(redirect) = redirect else {
        let written = action.response_headers.set.iter().find(|(name, _)| name == "location");
        let computed = action.computed.response_headers.iter().find(|header| header.name == "location");
        let location = computed.map(|header| Filler { action, head, patterns }.fill(&header.value));
        let is_own = matches!(action.target, Target::Reply { .. });
        return location.or(written.map(|(_, value)| value.to_string())).filter(|_| is_own);
    };
    let given = redirect.scheme.map(|it| if it == Written::Https { Scheme::Https } else { Scheme::Http });
    let scheme = given.unwrap_or(link.scheme());
    let port = redirect.port.or(given.and_then(Scheme::usual_port)).unwrap_or(link.advertised_port);
    let authority = match (&redirect.hostname, scheme.usual_port() == Some(port)) {
        (Some(name), _) => scheme.authority(name, port),
        (None, true) if !host.hostname.is_wildcard() => host.hostname.to_string(),
        (None, true) if head.host() == head.authority() => head.host().to_owned(),
        (None, _) => format!("{}:{port}", head.host()),
    };
    Some(format!("{}://{authority}{}", scheme.as_str(), rewritten(redirect.path.as_ref(), head, patterns)))
}

/// With the query.
fn rewritten(rewrite: Option<&PathRewrite>, head: &Head, patterns: &Patterns) -> String {
    let (path, query) = head.target().split_at(head.path().len());
    let path = match rewrite {
        None => path.to_owned(),
        Some(PathRewrite::Full(path)) => path.to_string(),
        Some(PathRewrite::Regex { pattern, to }) => patterns.replace(pattern, path, to),
        Some(PathRewrite::Prefix { from, to }) => {
            let rest = path.strip_prefix(from.trim_end_matches('/')).unwrap_or(path);
            if to == "/" && !rest.is_empty() { rest.to_owned() } else { format!("{to}{rest}") }
        }
    };
    path + query
}

struct Filler<'a> {
    action: &'a Action,
    head: &'a Head,
    patterns: &'a Patterns,
}

impl Filler<'_> {
    fn fill(&self, template: &Template) -> String {
        let segment = |segment: &Segment| match segment {
            Segment::Text(text) => text.to_string(),
            Segment::Variable(variable) => self.value(variable).unwrap_or_default(),
        };
        template.segments().iter().map(segment).collect()
    }

    fn value(&self, variable: &Variable) -> Option<String> {
        let head = self.head;
        match variable {
            Variable::Header(name) => head.get(name),
            Variable::Cookie(name) => head.cookie(name).map(str::to_owned),
            Variable::Parameter(name) => head.parameter(name).map(str::to_owned),
            Variable::Host => Some(head.host().to_owned()),
            Variable::Path => Some(head.path().to_owned()),
            Variable::EscapedTarget => Some(head.target().to_owned()),
            Variable::Query => Some(head.query().to_owned()),
            Variable::QueryMark => (!head.query().is_empty()).then(|| "?".to_owned()),
            Variable::Group(number) => Some(self.patterns.replace(
                self.action.computed.pattern.as_ref()?,
                head.path(),
                &format!(r"\{number}"),
            )),
            Variable::ClientAddress => Some(head.client.map_or("CLIENT".to_owned(), |it| it.to_string())),
            Variable::Subject | Variable::Issuer | Variable::Serial | Variable::Certificate => None,
        }
    }

    /// As [`Computed::target`](portico_model::Computed::target) says.
    fn target(&self, template: &Template) -> String {
        let (filled, query) = (self.fill(template).replace(' ', "%20"), self.head.query());
        let target = match filled.strip_suffix('?') {
            Some(bare) => bare.to_owned(),
            None if query.is_empty() => filled,
            None => format!("{filled}{}{query}", if filled.contains('?') { '&' } else { '?' }),
        };
        if target.starts_with('/') { target } else { format!("/{target}") }
    }
}

//! Redirects, direct responses and rewrites.

use portico_ingress::snippet::{BlockPaths, Step};
use portico_ingress::{Claim, Facts, Location, Text, admitted};
use portico_model::{Segment, Template, Variable};
use serde_json::{Value, json};

use super::paths::{self, Matched};
use super::{Action, Loss, Placed, Scope};
use crate::output::Subject;
use crate::site::{annotation, id};
use crate::value::pruned;

const USE_LUA: &str = "answer from a Lua policy, or write the rule anew";

pub(super) fn redirect_filter(settings: Value) -> Value {
    pruned(json!({"type": "RequestRedirect", "requestRedirect": settings}))
}

impl<'a> Scope<'_, 'a, '_> {
    /// Where the path does not lead to its backend.
    pub(super) fn answer(&mut self, location: &Location, facts: &Facts) -> Result<Option<Action>, Loss> {
        let (claim, options) = (location.main.claim, location.main.claim.options);
        let (action, is_rewritten) =
            self.steps(claim, &options.snippet.steps, facts, "configuration-snippet")?;
        let target = options.rewrite_target.as_ref().filter(|it| it.is_url() && !is_rewritten);
        match (action, &options.redirects.elsewhere, target) {
            (Some(action), ..) => Ok(Some(action)),
            (_, Some((status, url)), _) => {
                let is_temporary =
                    claim.ingress.spec.nginx_annotations().any(|(key, _)| key == "temporal-redirect");
                let subject =
                    annotation(claim, if is_temporary { "temporal-redirect" } else { "permanent-redirect" });
                self.redirect(claim, *status, url.fill(facts), subject).map(Some)
            }
            (.., Some(url)) => {
                self.redirect(claim, 302, url.fill(facts), annotation(claim, "rewrite-target")).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// The answer of the first step, or whether the only one rewrites the path.
    fn steps(
        &mut self,
        claim: Claim,
        steps: &[Step],
        facts: &Facts,
        key: &str,
    ) -> Result<(Option<Action>, bool), Loss> {
        let subject = annotation(claim, key);
        let action = match steps {
            [] => return Ok((None, false)),
            [Step::Rewrite { status: None, .. }] => return Ok((None, true)),
            [Step::Redirect { status, url }, ..] => {
                self.redirect(claim, *status, url.fill(facts), subject)?
            }
            [Step::Return { status, body }, ..] => {
                // 444 is nginx's own, for hanging up.
                let status = if *status == 444 { 403 } else { *status };
                let response =
                    json!({"statusCode": status, "body": body.as_ref().map(|text| json!({"inline": text}))});
                let filter =
                    self.out.filter(id(claim), &status.to_string(), json!({"directResponse": response}));
                Action { refusal: (status >= 400).then_some(status), ..Action::unguarded(filter) }
            }
            [Step::Rewrite { pattern, target, status: Some(status), .. }, ..]
                if let Some(url) = of_every_path(pattern, target, facts) =>
            {
                self.redirect(claim, *status, url, subject)?
            }
            _ => {
                return Err(Loss::new(
                    subject,
                    "a route has one rewrite for a rule, and no redirect by regex",
                    USE_LUA,
                ));
            }
        };
        Ok((Some(action), false))
    }

    fn redirect(
        &mut self,
        claim: Claim,
        status: u16,
        url: Template,
        subject: Subject,
    ) -> Result<Action, Loss> {
        if let Some(mut settings) = request_redirect(&url).filter(|_| matches!(status, 301..=303 | 307 | 308))
        {
            settings["statusCode"] = status.into();
            return Ok(Action::unguarded(redirect_filter(settings)));
        }
        let url = url
            .literal()
            .ok_or_else(|| Loss::new(subject, "a route's redirect can carry only the whole path", USE_LUA))?;
        let response = json!({"statusCode": status, "header": {"set": [{"name": "Location", "value": url}]}});
        Ok(Action::unguarded(self.out.filter(id(claim), "redirect", json!({"directResponse": response}))))
    }

    pub(super) fn app_root(&mut self) -> Option<Placed<'a>> {
        let (claim, root) = self.site.server.setting(|it| it.redirects.app_root.as_ref())?;
        let action = self.redirect(claim, 302, root.as_str().into(), annotation(claim, "app-root")).ok()?;
        let needs_https = self.site.server.locations.iter().all(|location| self.needs_https(location));
        Some(Placed { needs_https, ..Placed::new(claim, vec![paths::exact("/")], action) })
    }

    /// What the host's snippet answers, and whether it leaves any request.
    pub(super) fn server_snippet(&mut self) -> Result<(Vec<Placed<'a>>, bool), Loss> {
        const KEY: &str = "server-snippet";
        let Some((claim, snippet)) = self.host_snippet() else { return Ok((Vec::new(), true)) };
        let facts = Facts::default();
        let (mut placed, mut steps) = (Vec::new(), &snippet.steps[..]);
        while let [Step::Rewrite { pattern, status: None, .. }, rest @ ..] = steps {
            let loss = |fault: String, help| Loss::new(annotation(claim, KEY), fault, help);
            paths::groups(pattern).map_err(|fault| loss(fault, "write it in RE2"))?;
            let message = format!("no other rule is chosen after the `rewrite` of `{pattern}`");
            let action = self.close(
                claim,
                loss(message, "give that rule a URLRewrite filter, the backend and its guards"),
            );
            placed.push(Placed::new(claim, vec![paths::regex(&paths::anywhere(pattern))], action));
            steps = rest;
        }
        if let (Some(action), _) = self.steps(claim, steps, &facts, KEY)? {
            placed.push(Placed::new(claim, vec![paths::prefix("/")], action));
            return Ok((placed, false));
        }
        for block in &snippet.blocks {
            let matcher = match &block.paths {
                BlockPaths::Exact(path) => paths::exact(path),
                BlockPaths::Prefix(start) => {
                    paths::regex(&format!("{}.*", paths::escape(&paths::encoded(start))))
                }
                BlockPaths::Regex(pattern) => {
                    paths::groups(pattern)
                        .map_err(|fault| Loss::new(annotation(claim, KEY), fault, "write it in RE2"))?;
                    paths::regex(&paths::anywhere(pattern))
                }
            };
            let mut action = match self.steps(claim, &block.snippet.steps, &facts, KEY)? {
                (Some(action), _) => action,
                _ if block.snippet.addresses.is_empty() || !admitted(&block.snippet.addresses).is_empty() => {
                    self.respond(claim, "not-found", 404)
                }
                _ => self.respond(claim, "403", 403),
            };
            action.security = Some(Value::Null);
            self.add_response_headers(
                &mut action.response_headers,
                &block.snippet,
                &facts,
                &annotation(claim, KEY),
            );
            placed.push(Placed::new(claim, vec![matcher], action));
        }
        Ok((placed, true))
    }

    /// The filters that change the path and the host.
    pub(super) fn rewrites(
        &mut self,
        location: &Location,
        matched: &Matched,
        facts: &Facts,
    ) -> Result<Vec<Value>, Loss> {
        let (claim, options) = (location.main.claim, location.main.claim.options);
        let target = options.rewrite_target.as_ref().filter(|it| it.as_str() != location.path);
        let (subject, change) = match (options.snippet.steps.first(), target) {
            (Some(Step::Rewrite { pattern, target, .. }), None) => {
                let subject = annotation(claim, "configuration-snippet");
                let groups = paths::groups(pattern)
                    .map_err(|fault| Loss::new(subject.clone(), fault, "write it in RE2"))?;
                (
                    subject,
                    Some((
                        Some(paths::anywhere(pattern)),
                        target.fill(&self.with_host(&Facts { groups, ..*facts })),
                    )),
                )
            }
            (Some(_), Some(_)) => {
                return Err(Loss::new(
                    annotation(claim, "rewrite-target"),
                    "a route has one rewrite for a rule",
                    "join it with the snippet's",
                ));
            }
            (_, target) => {
                let fill = |it: &Text| it.fill(&self.with_host(facts));
                let change = target
                    .map(fill)
                    .map(|it| (matched.pattern.clone().filter(|_| it.literal().is_none()), it));
                (annotation(claim, "rewrite-target"), change)
            }
        };
        let mut settings = json!({"hostname": self.host(claim, facts)});
        let mut filters = Vec::new();
        if let Some((pattern, target)) = change {
            let help = "rewrite it in a Lua policy";
            let substitution = substitution(&target).ok_or_else(|| {
                Loss::new(subject, "a route's new path can hold only text and groups, and no query", help)
            })?;
            match pattern {
                None => {
                    settings["path"] = json!({"type": "ReplaceFullPath", "replaceFullPath": substitution})
                }
                Some(pattern) => {
                    let replacement = json!({"pattern": format!("^{pattern}"), "substitution": substitution});
                    let spec = json!({"urlRewrite": {"path": {"type": "ReplaceRegexMatch", "replaceRegexMatch": replacement}}});
                    filters.push(self.out.filter(id(claim), "rewrite", spec));
                }
            }
        }
        let settings = crate::value::unless_empty(settings);
        filters.extend((!settings.is_null()).then(|| json!({"type": "URLRewrite", "urlRewrite": settings})));
        Ok(filters)
    }
}

/// The URL of a `rewrite` that redirects every request, as in `^ https://example.com$request_uri?`.
fn of_every_path(pattern: &str, target: &Text, facts: &Facts) -> Option<Template> {
    let whole = match pattern {
        "^" | "^.*$" | "^/.*$" => target.as_str().to_owned(),
        "^(.*)$" | "^(.*)" | "(.*)" => target.as_str().replace("$1", "$request_uri"),
        "^/(.*)$" | "^/(.*)" => target.as_str().replace("/$1", "$request_uri"),
        _ => return None,
    };
    Some(Text::parse(whole.trim_end_matches('?')).ok()?.fill(&Facts { groups: 9, ..*facts }))
}

fn substitution(target: &Template) -> Option<String> {
    let part = |segment: &Segment| match segment {
        Segment::Text(text) if !text.contains(['?', '#', '\\']) => {
            Some(paths::encoded(text).replace("%25", "%"))
        }
        Segment::Variable(Variable::Group(number)) => Some(format!(r"\{number}")),
        _ => None,
    };
    let text: String = target.segments().iter().map(part).collect::<Option<_>>()?;
    Some(if text.starts_with(['/', '\\']) { text } else { format!("/{text}") })
}

/// A RequestRedirect's settings, for a URL whose scheme, host and path are each written out or the request's.
fn request_redirect(url: &Template) -> Option<Value> {
    // No header value has these, so they can stand for the variables.
    const SCHEME: &str = "\u{1}";
    const HOST: &str = "\u{2}";
    const TARGET: &str = "\u{3}";
    let part = |segment: &Segment| match segment {
        Segment::Text(text) => Some(text.to_string()),
        Segment::Variable(it) if *it == Variable::SCHEME => Some(SCHEME.into()),
        Segment::Variable(it) if *it == Variable::Host || *it == Variable::AUTHORITY => Some(HOST.into()),
        Segment::Variable(it) => (*it == Variable::TARGET).then(|| TARGET.into()),
    };
    let text: String = url.segments().iter().map(part).collect::<Option<_>>()?;
    let (scheme, rest) = text.split_once("://").filter(|_| !text.starts_with('/')).unwrap_or((SCHEME, &text));
    let (authority, path) = rest.split_at(rest.find(['/', '?', '#', '\u{3}']).unwrap_or(rest.len()));
    let (host, port) = authority.split_once(':').map_or((authority, None), |(host, port)| (host, Some(port)));
    let is_name = host.split('.').all(|label| !label.is_empty() && crate::value::slug(label) == label);
    let is_own = host == HOST || text.starts_with('/');
    let is_path = path.is_empty()
        || path.starts_with('/') && !path.contains(|it: char| !it.is_ascii_graphic() || it == '#');
    if ![SCHEME, "http", "https"].contains(&scheme) || !(is_name || is_own) || !(is_path || path == TARGET) {
        return None;
    }
    let path = match path {
        TARGET => Value::Null,
        _ => json!({"type": "ReplaceFullPath", "replaceFullPath": if path.is_empty() { "/" } else { path }}),
    };
    let port = port.map(str::parse::<u16>).transpose().ok()?;
    Some(
        json!({"scheme": (scheme != SCHEME).then_some(scheme), "hostname": (!is_own).then_some(host), "port": port, "path": path}),
    )
}

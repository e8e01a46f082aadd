//! Values with nginx's variables in them.

use portico_api::Str;
use portico_model::{Segment, Template, Variable};

use crate::reader::Parsed;
use crate::value;

/// On one line, and with no variable that Portico lacks.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Text(Str);

/// The variables that are known before any request.
#[derive(Clone, Copy, Debug, Default)]
pub struct Facts<'a> {
    pub namespace: &'a str,
    pub ingress: &'a str,
    pub service: &'a str,
    pub service_port: &'a str,
    pub path: &'a str,
    /// Empty where several names lead to the rule.
    pub host: &'a str,
    pub port: u16,
    /// `SUCCESS`, `NONE` or `FAILED`.
    pub client_verdict: &'a str,
    /// How many the path's regex has. Others are empty.
    pub groups: u8,
}

impl Text {
    pub fn parse(text: &str) -> Parsed<Self> {
        let text = value::line(text)?;
        expand(&text, &Facts::default())?;
        Ok(Self(text))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn fill(&self, facts: &Facts) -> Template {
        expand(&self.0, facts).unwrap_or_default()
    }

    pub fn has_variables(&self) -> bool {
        self.0.contains('$')
    }

    pub fn is_url(&self) -> bool {
        ["http://", "https://", "$scheme"].iter().any(|start| self.0.starts_with(start))
    }
}

fn expand(mut text: &str, facts: &Facts) -> Parsed<Template> {
    let mut segments = Vec::new();
    while let Some((before, rest)) = text.split_once('$') {
        segments.push(Segment::Text(before.into()));
        let is_name = |it: char| it.is_ascii_alphanumeric() || it == '_';
        let name;
        (name, text) = match rest.strip_prefix('{') {
            Some(braced) => braced
                .split_once('}')
                .filter(|(name, _)| name.chars().all(is_name))
                .ok_or("has a `${` that does not end")?,
            None if rest.starts_with(|it: char| it.is_ascii_digit()) => rest.split_at(1),
            None => rest.split_at(rest.find(|it| !is_name(it)).unwrap_or(rest.len())),
        };
        segments.push(
            meaning(name, facts).ok_or_else(|| format!("has `${name}`, a variable that Portico lacks"))?,
        );
    }
    Ok(segments.into_iter().chain([Segment::Text(text.into())]).collect())
}

fn meaning(name: &str, facts: &Facts) -> Option<Segment> {
    let known = |text: &str| Some(Segment::Text(text.into()));
    let header = |name: &str| Variable::Header(name.replace('_', "-").to_ascii_lowercase().into());
    Some(Segment::Variable(match &*name.to_ascii_lowercase() {
        "" | "literal_dollar" => return known("$"),
        "namespace" => return known(facts.namespace),
        "ingress_name" => return known(facts.ingress),
        "service_name" => return known(facts.service),
        "service_port" => return known(facts.service_port),
        "location_path" => return known(facts.path),
        "ssl_client_verify" => return known(facts.client_verdict),
        "server_port" | "pass_port" | "pass_server_port" if facts.port > 0 => {
            return known(&facts.port.to_string());
        }
        "server_port" | "pass_port" | "pass_server_port" => header("x_forwarded_port"),
        "host" | "server_name" if !facts.host.is_empty() => return known(facts.host),
        "host" | "server_name" => Variable::Host,
        "http_host" | "best_http_host" => Variable::AUTHORITY,
        "scheme" | "pass_access_scheme" => Variable::SCHEME,
        "request_method" => Variable::METHOD,
        "request_uri" => Variable::TARGET,
        "escaped_request_uri" => Variable::EscapedTarget,
        "uri" | "document_uri" => Variable::Path,
        "args" | "query_string" => Variable::Query,
        "is_args" => Variable::QueryMark,
        "remote_addr" | "binary_remote_addr" | "the_real_ip" | "proxy_protocol_addr" => {
            Variable::ClientAddress
        }
        "proxy_add_x_forwarded_for" | "full_x_forwarded_for" => header("x_forwarded_for"),
        "req_id" | "request_id" => header("x_request_id"),
        "content_type" | "content_length" => header(name),
        "ssl_client_s_dn" => Variable::Subject,
        "ssl_client_i_dn" => Variable::Issuer,
        "ssl_client_serial" => Variable::Serial,
        "ssl_client_escaped_cert" => Variable::Certificate,
        _ => match (name.parse::<u8>(), name.split_once('_')) {
            (Ok(number @ 1..=9), _) if number <= facts.groups => Variable::Group(number),
            (Ok(1..=9), _) => return known(""),
            (_, Some((_, ""))) => return None,
            (_, Some(("http", name))) => header(name),
            (_, Some(("cookie", name))) => Variable::Cookie(name.into()),
            (_, Some(("arg", name))) => Variable::Parameter(name.into()),
            _ => return None,
        },
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn known_facts_become_text_and_groups_that_do_not_exist_nothing() {
        let facts = Facts { namespace: "shop", groups: 1, ..Facts::default() };
        let filled = Text::parse("/${namespace}x/$12$2$http_X_Team $").unwrap().fill(&facts);
        let team = Variable::Header("x-team".into());
        assert_eq!(
            filled,
            Template::from("/shopx/").then(Variable::Group(1)).then("2").then(team).then(" $")
        );
    }

    #[test]
    fn what_cannot_be_filled_is_named() {
        assert_eq!(
            Text::parse("$geoip_city").unwrap_err(),
            "has `$geoip_city`, a variable that Portico lacks"
        );
        assert!(Text::parse("${http_a)%}").is_err());
        assert!(Text::parse("a\nb").is_err());
    }
}

//! Each directive that Portico translates, and what becomes of the others.

use portico_api::Str;

use super::syntax::Directive;
use super::{AddedHeader, Block, BlockPaths, Snippet, Step};
use crate::reader::Parsed;
use crate::{Text, value};

/// Those that only tune nginx or shape a response, by how their names start, with what to use.
const HARMLESS: [(&[&str], &str); 7] = [
    (&["client_max_body_size"], "use the `proxy-body-size` annotation"),
    (
        &[
            "proxy_read_timeout",
            "proxy_send_timeout",
            "proxy_connect_timeout",
            "grpc_read_timeout",
            "grpc_send_timeout",
        ],
        "use the `proxy-read-timeout` annotation and its kin",
    ),
    (&["gzip", "brotli"], "set `use-gzip` or `enable-brotli` in the ConfigMap"),
    (
        &["proxy_redirect", "proxy_cookie_domain", "proxy_cookie_path", "proxy_next_upstream"],
        "use the annotation of that name",
    ),
    (&["expires", "charset", "default_type", "etag"], "set the header with `more_set_headers`"),
    (&["access_log", "error_log", "log_"], "use `enable-access-log`, or an EnvoyProxy's `telemetry`"),
    (
        &[
            "proxy_buffer",
            "proxy_busy_",
            "proxy_max_temp_",
            "proxy_request_buffering",
            "proxy_http_version",
            "proxy_cache",
            "proxy_no_cache",
            "proxy_ignore_",
            "proxy_pass_header",
            "proxy_socket_",
            "client_body_",
            "client_header_",
            "large_client_",
            "keepalive_",
            "chunked_transfer_",
            "send",
            "tcp_",
            "http2_",
            "underscores_in_",
            "server_tokens",
        ],
        "remove it: Envoy needs no such setting",
    ),
];

/// In `http`, these only define what some other directive may use.
const DEFINITIONS: [&str; 7] =
    ["map", "geo", "upstream", "split_clients", "limit_req_zone", "limit_conn_zone", "lua_shared_dict"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Context {
    Http,
    Server,
    Location,
    /// A `location` within a server's snippet.
    Block,
    Auth,
}

pub(super) struct Loss {
    pub(super) message: String,
    pub(super) help: &'static str,
    pub(super) may_protect: bool,
}

impl Loss {
    pub(super) fn protection(message: String, help: &'static str) -> Self {
        Self { message, help, may_protect: true }
    }
}

pub(super) fn translate(
    directives: &[Directive],
    context: Context,
    snippet: &mut Snippet,
    losses: &mut Vec<Loss>,
) {
    for directive in directives {
        let name = directive.name.as_str();
        let arguments = Vec::from_iter(directive.arguments.iter().map(String::as_str));
        let outcome = match (name, context, &directive.block) {
            ("location", Context::Server, Some(inner)) => block_paths(&arguments).map(|paths| {
                let mut block = Block { paths, snippet: Snippet::default() };
                translate(inner, Context::Block, &mut block.snippet, losses);
                snippet.blocks.push(block);
            }),
            (.., None) if let Some(outcome) = simple(name, &arguments, context, snippet) => outcome,
            _ => {
                losses.push(unknown(name, context));
                continue;
            }
        };
        // A response's header that is missing lets no request in.
        let may_protect = !["add_header", "more_set_headers"].contains(&name);
        let loss = |wanted| Loss {
            message: format!("`{name}` {wanted}"),
            help: "simplify it, or use a Lua policy",
            may_protect,
        };
        losses.extend(outcome.err().map(loss));
    }
}

/// `None` for one that is not known here.
fn simple(name: &str, arguments: &[&str], context: Context, snippet: &mut Snippet) -> Option<Parsed<()>> {
    Some(match (name, context) {
        ("proxy_set_header", Context::Location) if let [name, "$remote_user"] = arguments => {
            header(name).map(|name| snippet.user_headers.push(name))
        }
        ("proxy_set_header" | "grpc_set_header", Context::Location | Context::Auth) => {
            request_header(arguments).map(|header| snippet.request_headers.extend(header))
        }
        // Every location has some of its own, and so inherits none.
        ("proxy_set_header", _) => Ok(()),
        (_, Context::Auth) => return None,
        ("more_set_input_headers", _) => {
            pairs(arguments).map(|headers| snippet.request_headers.extend(headers))
        }
        ("more_clear_input_headers", _) => names(arguments)
            .map(|all| snippet.request_headers.extend(all.into_iter().map(|it| (it, Text::default())))),
        ("more_set_headers", _) => pairs(arguments).map(|headers| {
            for (name, value) in headers {
                match value.as_str() {
                    "" => snippet.hidden_headers.push(name),
                    _ => snippet.response_headers.push(AddedHeader {
                        name,
                        value,
                        is_added: false,
                        spares_errors: false,
                    }),
                }
            }
        }),
        ("more_clear_headers" | "proxy_hide_header", _) => {
            names(arguments).map(|all| snippet.hidden_headers.extend(all))
        }
        ("add_header", _) => added_header(arguments).map(|header| snippet.response_headers.push(header)),
        ("allow" | "deny", _) => match arguments {
            ["all"] => Ok(value::everywhere()),
            [network] => value::networks(network),
            _ => Err("takes one network, or `all`".into()),
        }
        .map(|networks| snippet.addresses.extend(networks.into_iter().map(|it| (it, name == "allow")))),
        ("internal", Context::Location | Context::Block) => {
            answer(&["404"]).map(|step| snippet.steps.insert(0, step))
        }
        ("return", _) => answer(arguments).map(|step| snippet.steps.push(step)),
        ("rewrite", _) => rewrite(arguments, context).map(|step| snippet.steps.push(step)),
        _ => return None,
    })
}

fn unknown(name: &str, context: Context) -> Loss {
    let harmless = HARMLESS.iter().find(|(starts, _)| starts.iter().any(|start| name.starts_with(start)));
    let help = match name {
        _ if let Some((_, help)) = harmless => help,
        "if" | "set" => "use an HTTPRoute's matches, or a Lua policy",
        _ if name.starts_with("auth_") => {
            "use the `auth-url` or `auth-type` annotations, or a SecurityPolicy"
        }
        _ if name.starts_with("limit_") => "use `limit-rps`, or a BackendTrafficPolicy or SecurityPolicy",
        _ => "use an HTTPRoute with a Lua policy",
    };
    let is_definition = context == Context::Http && DEFINITIONS.contains(&name);
    Loss {
        message: format!("Portico does not translate `{name}` here"),
        help,
        may_protect: harmless.is_none() && !is_definition,
    }
}

fn block_paths(arguments: &[&str]) -> Parsed<BlockPaths> {
    match *arguments {
        ["=", path] if path.starts_with('/') => Ok(BlockPaths::Exact(path.into())),
        ["^~", path] | [path] if path.starts_with('/') => Ok(BlockPaths::Prefix(path.into())),
        ["~", pattern] => Ok(BlockPaths::Regex(pattern.into())),
        ["~*", pattern] => Ok(BlockPaths::Regex(format!("(?i){pattern}").into())),
        _ => Err("must have a path or a regex".into()),
    }
}

/// `None` for those of an upgrade, which Envoy sets by itself.
fn request_header(arguments: &[&str]) -> Parsed<Option<(Str, Text)>> {
    let [name, text] = arguments else { return Err("takes a name and a value".into()) };
    match &*name.to_ascii_lowercase() {
        "upgrade" | "connection" => Ok(None),
        "host" => Ok(Some(("host".into(), Text::parse(&value::word(text)?)?))),
        _ => Ok(Some((header(name)?, Text::parse(text)?))),
    }
}

fn added_header(arguments: &[&str]) -> Parsed<AddedHeader> {
    let ([name, text] | [name, text, "always"]) = arguments else {
        return Err("takes a name, a value and perhaps `always`".into());
    };
    Ok(AddedHeader {
        name: header(name)?,
        value: Text::parse(text)?,
        is_added: true,
        spares_errors: arguments.len() == 2,
    })
}

fn pairs(arguments: &[&str]) -> Parsed<Vec<(Str, Text)>> {
    let pair = |argument: &&str| {
        let (name, text) = argument.split_once(':').unwrap_or((argument, ""));
        Ok((header(name.trim())?, Text::parse(text.trim())?))
    };
    arguments.iter().map(pair).collect()
}

fn names(arguments: &[&str]) -> Parsed<Vec<Str>> {
    arguments.iter().map(|name| header(name.trim_end_matches(':'))).collect()
}

fn header(name: &str) -> Parsed<Str> {
    match name {
        _ if name.starts_with('-') || name.contains('*') => {
            Err(format!("has `{name}`, and Portico knows neither options nor wildcards"))
        }
        _ => value::writable_header(name).map_err(|wanted| format!("has `{name}`, which {wanted}")),
    }
}

fn answer(arguments: &[&str]) -> Parsed<Step> {
    let (status, text) = match *arguments {
        [url] if Text::parse(url).is_ok_and(|it| it.is_url()) => (302, Some(url)),
        [status] => (value::within(200..=599)(status)?, None),
        [status, text] => (value::within(200..=599)(status)?, Some(text)),
        _ => return Err("takes a status and perhaps a text".into()),
    };
    let is_redirect = matches!(status, 301..=303 | 307 | 308);
    Ok(match text {
        Some(url) if is_redirect => Step::Redirect { status, url: Text::parse(url)? },
        Some(body) if body.contains('$') => return Err("can have no variable in a body".into()),
        body => Step::Return { status, body: body.map(Str::from) },
    })
}

/// Only then is it known beforehand which path takes it, and so which guards hold.
fn is_written_out(target: &Text) -> bool {
    let path = target.as_str().split('?').next().unwrap_or_default();
    let is_plain = path.bytes().all(|it| it.is_ascii_alphanumeric() || b"/-_.~".contains(&it));
    let is_resolved = !path.contains("//") && path.split('/').all(|it| !matches!(it, "." | ".."));
    !target.has_variables() && path.starts_with('/') && is_plain && is_resolved
}

fn rewrite(arguments: &[&str], context: Context) -> Parsed<Step> {
    let (pattern, target, flag) = match *arguments {
        [pattern, target] => (pattern, Text::parse(target)?, "last"),
        [pattern, target, flag] => (pattern, Text::parse(target)?, flag),
        _ => return Err("takes a regex, a target and perhaps a flag".into()),
    };
    let flags = [("permanent", Some(301)), ("redirect", Some(302)), ("break", None), ("last", None)];
    let status = value::one_of(flag, &flags)?.or(target.is_url().then_some(302));
    if status.is_none()
        && context != Context::Location
        && !(context == Context::Server && is_written_out(&target))
    {
        return Err(
            "can only redirect here, or in a server's own directives lead to a path that is written out"
                .into(),
        );
    }
    Ok(Step::Rewrite {
        pattern: pattern.into(),
        target,
        status,
        restarts: status.is_none() && flag != "break",
    })
}

//! A scenario in words, for the message of a finding.

use super::scenario::{Field, Input, Part, Scenario};
use crate::exchange::Tls;
use crate::finding::printable;
use crate::sandbox::secrets::redact;

const MAX_DETAILS: usize = 6;
const MAX_CHARS: usize = 80;

/// Of what is absent or as usual, it names only what the script has `asked` for.
pub(super) fn describe(scenario: &Scenario, asked: &[Input]) -> String {
    let header =
        |part, name: &str| shown(&scenario.text(&Field::Header(part, name.into())).unwrap_or_default());
    let mut text = String::from(if scenario.repeats { "a second " } else { "" });
    text += &format!("`{} {}`", header(Part::Request, ":method"), header(Part::Request, ":path"));
    text += &details(scenario, Part::Request, asked);
    text += match scenario.tls {
        Tls::None if asked.contains(&Input::Tls) => " without TLS",
        Tls::None => "",
        Tls::Anonymous => " over TLS without a client certificate",
        Tls::ClientCertificate => " over TLS with a client certificate",
    };
    for (field, value) in &scenario.texts {
        text += &match field {
            Field::Certificate(method) if value.is_empty() => format!(" whose `{method}` is empty"),
            Field::Certificate(method) => format!(" whose `{method}` has `{}`", shown(value)),
            Field::Protocol => format!(" in {value}"),
            Field::Address => format!(" from {value}"),
            _ => continue,
        };
    }
    let calls: Vec<_> = (1..).take_while(|&number| asked.contains(&Input::Call(number))).collect();
    for &number in &calls {
        let part = Part::Reply(number);
        text += if number == 1 { " when `httpCall`" } else { " and the next" };
        text += &match scenario.failed_calls.contains(&number) {
            true => " fails".into(),
            false => format!(" gets a {}{}", header(part, ":status"), details(scenario, part, asked)),
        };
    }
    let (status, details) = (header(Part::Response, ":status"), details(scenario, Part::Response, asked));
    if status != "200" || !details.is_empty() {
        text += &format!(" and a {status} response{details}");
    }
    if let Some(is_high) = scenario.chance {
        text += if is_high { " if `math.random` is high" } else { " if `math.random` is low" };
    }
    text
}

fn details(scenario: &Scenario, part: Part, asked: &[Input]) -> String {
    let name_of = |field: &Field| match field {
        Field::Header(_, name) if [":method", ":path", ":status"].contains(&name.as_str()) => None,
        Field::Header(owner, name) if *owner == part => Some(("", shown(name))),
        Field::Trailer(owner, name) if *owner == part => Some(("trailer ", shown(name))),
        _ => None,
    };
    let chosen = scenario.texts.iter().filter_map(|(field, value)| {
        name_of(field).map(|(kind, name)| match value.as_str() {
            "" => format!("an empty {kind}`{name}`"),
            _ => format!("{kind}`{name}: {}`", shown(value)),
        })
    });
    let absent = asked.iter().rev().filter_map(|input| match input {
        Input::Field(field) if scenario.text(field).is_none() => {
            name_of(field).map(|(kind, name)| format!("no {kind}`{name}`"))
        }
        _ => None,
    });
    let mut details: Vec<_> = chosen.take(MAX_DETAILS).chain(absent.take(MAX_DETAILS)).collect();
    let body = Field::Body(part);
    if scenario.padding(part).is_some() && asked.contains(&Input::Field(body.clone())) {
        details.push(format!("a body that starts `{}`", shown(scenario.body(part))));
    } else if scenario.chunked.contains(&part) {
        details.push(format!("the body `{}` in chunks, and trailers", shown(scenario.body(part))));
    } else if scenario.texts.contains_key(&body) || asked.contains(&Input::Field(body)) {
        details.push(match scenario.body(part) {
            "" => "no body".into(),
            text => format!("the body `{}`", shown(text)),
        });
    }
    if details.is_empty() { String::new() } else { format!(" with {}", details.join(", ")) }
}

fn shown(text: &str) -> String {
    printable(&redact(text), MAX_CHARS)
}

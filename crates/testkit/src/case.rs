//! A request and what must come of it, on one line.

use std::collections::BTreeMap;
use std::str::FromStr;

use anyhow::{Context, Result, bail, ensure};

use crate::request::SEPARATOR;
use crate::{Reply, Request};

/// The outcome of a request that got no whole response.
pub(crate) const NO_REPLY: &str = "no reply";

/// A [`Request`], ` => `, its [outcome](Reply::outcome) or `no reply`, then any of these, each after ` | `:
///
/// | Expectation | Of |
/// |---|---|
/// | `name: value`, `has name`, `no name` | a header or trailer of the response |
/// | `name has TEXT`, `name lacks TEXT` | a part of its value; also after `sees` |
/// | `sees name: value`, `sees has name`, `sees no name` | a header that the backend got |
/// | `sees path TEXT`, and likewise `host`, `method`, `protocol` and `body` | the rest that it got |
/// | `says TEXT` | a part of the response's body |
/// | `certificate NAME` | the common name that was served |
///
/// For example: `POST http://shop.test/cart | x-user: ann => v1 | sees path /cart | no server`.
/// Outcomes that are equally good are joined by ` or `.
#[derive(Clone, Debug)]
pub struct Case {
    pub request: Request,
    outcome: String,
    expectations: Vec<String>,
}

impl FromStr for Case {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let (request, expected) = text.split_once(" => ").context("a case needs ` => `")?;
        let mut parts = expected.split(SEPARATOR).map(|part| part.trim().to_owned());
        Ok(Self {
            request: request.parse()?,
            outcome: parts.next().unwrap_or_default(),
            expectations: parts.collect(),
        })
    }
}

impl Case {
    pub fn judge(&self, reply: Result<Reply>) -> Result<()> {
        let reply = match reply {
            Err(_) if self.outcome == NO_REPLY => return Ok(()),
            reply => reply?,
        };
        let outcome = reply.outcome();
        ensure!(self.outcome.split(" or ").any(|wanted| wanted == outcome), "got {outcome}: {}", reply.body);
        self.expectations.iter().try_for_each(|it| meets(&reply, it).with_context(|| format!("not `{it}`")))
    }
}

fn meets(reply: &Reply, expectation: &str) -> Result<()> {
    match expectation.split_once(' ') {
        Some(("says", text)) => ensure!(reply.body.contains(text), "got {:?}", reply.body),
        Some(("certificate", name)) => equal(reply.certificate.as_deref(), Some(name))?,
        Some(("sees", expectation)) => {
            let seen = reply.seen.as_ref().context("no backend answered")?;
            let (got, wanted) = match expectation.split_once(' ') {
                Some(("path", wanted)) => (&seen.path, wanted),
                Some(("host", wanted)) => (&seen.host, wanted),
                Some(("method", wanted)) => (&seen.method, wanted),
                Some(("protocol", wanted)) => (&seen.protocol, wanted),
                Some(("body", wanted)) => (&seen.body, wanted),
                _ => return headers_meet(&seen.headers, expectation),
            };
            equal(Some(got), Some(wanted))?;
        }
        _ => headers_meet(&reply.headers, expectation)?,
    }
    Ok(())
}

fn headers_meet(headers: &BTreeMap<String, String>, expectation: &str) -> Result<()> {
    let got = |name| headers.get(name).map(String::as_str);
    match expectation.split_once(' ') {
        Some(("has", name)) => got(name).map(drop).context("got none"),
        Some(("no", name)) => equal(got(name), None),
        Some((word, value)) if word.ends_with(':') => equal(got(word.trim_end_matches(':')), Some(value)),
        Some((name, rest)) if let Some((verb @ ("has" | "lacks"), text)) = rest.split_once(' ') => {
            let value = got(name).context("got none")?;
            ensure!(value.contains(text) == (verb == "has"), "got `{value}`");
            Ok(())
        }
        _ => bail!("that is no expectation"),
    }
}

fn equal(got: Option<&str>, wanted: Option<&str>) -> Result<()> {
    ensure!(got == wanted, "got {}", got.map_or("none".to_owned(), |text| format!("`{text}`")));
    Ok(())
}

#[cfg(test)]
mod tests {
    use crate::{Backend, Client};

    /// Every other test relies on this: a notation that passed anything would pass them all.
    #[tokio::test]
    async fn each_kind_of_expectation_can_fail() {
        let backend = Backend::start("v1").await;
        let address = backend.address();
        let client = Client::new(move |_| address);
        let request = "PUT http://a.test//x/../%2F | x-in: 1 | x-want-header: x-out=2 | body hi";
        for (right, wrong) in [
            ("v1", "v2"),
            ("v2 or v1", "200"),
            ("v1", "no reply"),
            ("v1 | x-out: 2", "v1 | x-out: 1"),
            ("v1 | has x-out", "v1 | has x-in"),
            ("v1 | no x-in", "v1 | no x-out"),
            ("v1 | x-out has 2", "v1 | x-out has 1"),
            ("v1 | x-out lacks 1", "v1 | x-out lacks 2"),
            ("v1 | says hi", "v1 | says bye"),
            ("v1 | sees x-in: 1", "v1 | sees no x-in"),
            ("v1 | sees path //x/../%2F", "v1 | sees path /%2F"),
            ("v1 | sees host a.test", "v1 | sees host b.test"),
            ("v1 | sees method PUT", "v1 | sees method GET"),
            ("v1 | sees protocol HTTP/1.1", "v1 | sees protocol HTTP/2.0"),
            ("v1 | sees body hi", "v1 | sees body h"),
            ("v1", "v1 | certificate any"),
            ("v1", "v1 | misspelt expectation"),
        ] {
            client.expect(&format!("{request} => {right}")).await;
            assert!(client.try_case(&format!("{request} => {wrong}")).await.is_err(), "{wrong}");
        }
    }
}

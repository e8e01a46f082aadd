//! What a Lua script does to the request, in the sandbox.

use portico_lua::{Exchange, Message, Outcome, Playback, Rehearsal, Tls};
use portico_model::{Finding, Program, Script, ScriptCheck, ValidationMode};

use super::{Teller, Verdict};
use crate::journey::{Certificate, FORWARDED_FOR, Head, Scheme};
use crate::words;

/// With any of these words in it, a script may not do the same twice, or in the proxy.
const OF_RUN_TIME: [&str; 8] = [
    "random",
    "os.time",
    "os.clock",
    "os.date",
    "timestamp",
    "RemoteAddress",
    "PeerCertificate",
    "remoteAddress",
];

pub struct Sandbox<'a> {
    pub rehearse: &'a dyn Fn(Rehearsal) -> Result<Playback, Finding>,
    /// Whether the caller holds the Secrets anyway. Otherwise a script could be made to sign or reveal for them.
    pub may_use_secrets: bool,
}

impl Teller<'_> {
    pub(super) fn rehearse(
        &mut self,
        script: &Script,
        head: &mut Head,
        details: &mut Vec<String>,
    ) -> (Verdict, String) {
        let undecided = |text: &str| (Verdict::Undecided, text.to_owned());
        if self.ending.is_some() {
            return undecided("it is not run");
        }
        if !script.context.secrets().is_empty() && !self.sandbox.may_use_secrets {
            return undecided("it reads a Secret, so it runs only in the proxy");
        }
        let sent = Message { headers: vec![(":status".to_owned(), "200".to_owned())], ..Message::default() };
        let outcome = match (self.sandbox.rehearse)(self.rehearsal(script, head, &sent)) {
            Ok(mut playback) if !playback.outcomes.is_empty() => playback.outcomes.swap_remove(0),
            Ok(_) => return undecided("the sandbox gave no outcome"),
            Err(finding) => return undecided(&format!("the sandbox cannot run it: {}", finding.message)),
        };
        let Outcome { forwarded, response, calls, logs, errors } = outcome;
        if let Some((backend, _)) = calls.first() {
            return undecided(&format!("it calls `{backend}`, whose answer decides at run time"));
        }
        if script.rules.mode != ValidationMode::Strict && !errors.is_empty() {
            return undecided("it is not confined in the proxy, and fails in the sandbox, which is");
        }
        for Finding { module, line, message, .. } in &errors {
            details.push(format!(
                "throws at {}:{}: {message}",
                Program::file_name(module.as_deref()),
                line.unwrap_or(1)
            ));
        }
        let status =
            response.headers.iter().find(|(name, _)| name == ":status").and_then(|(_, it)| it.parse().ok());
        let (verdict, text) = match forwarded {
            None => {
                let body = response.chunks.concat();
                details.extend((!body.is_empty()).then(|| format!("says: {}", body.trim_end())));
                details.extend(changes(&[], &response.headers).filter(|it| !it.contains(" :status")));
                (
                    Verdict::Refuses(status),
                    if errors.is_empty() { "it answers by itself" } else { "it fails" },
                )
            }
            Some(forwarded) => {
                details.extend(changes(&head.headers, &forwarded.headers));
                details.extend(
                    (forwarded.chunks.concat() != self.request.body).then(|| "changes the body".to_owned()),
                );
                details.extend(
                    changes(&sent.headers, &response.headers).map(|it| format!("in a response of 200, {it}")),
                );
                head.headers = forwarded.headers;
                (Verdict::Passes, "it lets the request pass")
            }
        };
        details.extend(logs.iter().map(|line| format!("logs: {line}")));
        let redacted = |text: &str| {
            let secrets = script.context.secrets().values().map(|it| it.trim()).filter(|it| !it.is_empty());
            secrets.fold(text.to_owned(), |text, it| text.replace(it, "[redacted]"))
        };
        details.iter_mut().for_each(|detail| *detail = words::shortened(&redacted(detail)));
        let is_open = |source: &str| {
            OF_RUN_TIME.iter().any(|word| source.contains(word))
                || (self.request.client.is_none() && source.to_lowercase().contains(FORWARDED_FOR))
        };
        if script.program.sources().any(|(_, source)| is_open(source)) {
            return undecided(&format!(
                "it may depend on the time, on chance or on the client; in the sandbox {text}"
            ));
        }
        if verdict != Verdict::Passes {
            let location = response.headers.iter().find(|(name, _)| name == "location");
            self.told.location = location.map(|(_, it)| redacted(it));
        }
        (verdict, text.to_owned())
    }

    fn rehearsal(&self, script: &Script, head: &Head, response: &Message) -> Rehearsal {
        let body = &self.request.body;
        let exchange = Exchange {
            request: Message {
                headers: head.headers.clone(),
                chunks: Vec::from_iter((!body.is_empty()).then(|| body.clone())),
                trailers: None,
            },
            tls: match (self.request.scheme, self.request.certificate) {
                (Scheme::Https, Certificate::None) => Tls::Anonymous,
                (Scheme::Https, _) => Tls::ClientCertificate,
                _ => Tls::None,
            },
            response: response.clone(),
            call_replies: script.backends.keys().map(|name| (name.clone(), response.clone())).collect(),
        };
        let check = ScriptCheck {
            program: script.program.clone(),
            context: script.context.clone(),
            rules: script.rules.clone(),
            backends: Some(script.backends.keys().cloned().collect()),
        };
        Rehearsal { check, fail_open: script.fail_open, exchanges: vec![exchange] }
    }
}

fn changes<'h>(
    before: &'h [(String, String)],
    after: &'h [(String, String)],
) -> impl Iterator<Item = String> + 'h {
    let removed = before.iter().filter(|(name, _)| after.iter().all(|(kept, _)| kept != name));
    let written = after.iter().filter(|header| !before.contains(header));
    removed
        .map(|(name, _)| format!("removes {name}"))
        .chain(written.map(|(name, value)| format!("sets {name}: {value}")))
}

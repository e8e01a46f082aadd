//! Given requests, played through a script.

use portico_lua::{Exchange, Message, Outcome, Playback, Rehearsal, rehearse};
use portico_model::{Finding, ScriptCheck};

use crate::{ENDLESS, sandbox, strict};

fn message(headers: &[(&str, &str)], chunks: &[&str]) -> Message {
    Message {
        headers: headers.iter().map(|&(name, value)| (name.into(), value.into())).collect(),
        chunks: chunks.iter().map(|&chunk| chunk.into()).collect(),
        trailers: None,
    }
}

fn exchange(chunks: &[&str]) -> Exchange {
    Exchange {
        request: message(&[(":authority", "a"), (":method", "POST"), (":path", "/")], chunks),
        response: message(&[(":status", "200")], &["hello"]),
        ..Exchange::default()
    }
}

fn play(check: ScriptCheck, exchanges: Vec<Exchange>) -> Result<Playback, Finding> {
    rehearse(sandbox(), Rehearsal { check, fail_open: false, exchanges })
}

pub(crate) fn outcome(check: ScriptCheck) -> Outcome {
    play(check, vec![exchange(&[])]).expect("a playback").outcomes.remove(0)
}

fn status(outcome: &Outcome) -> &str {
    &outcome.response.headers[0].1
}

#[test]
fn one_instance_serves_all_exchanges() {
    let source = "local count = 0
        function envoy_on_request(h)
          count = count + 1
          for chunk in h:bodyChunks() do chunk:setBytes(count) end
          h:logInfo(require('json').encode({ count = count }))
        end
        function envoy_on_response(h) h:body():setBytes('bye'); print(count, nil) end";
    let outcomes = play(strict(source), vec![exchange(&[]), exchange(&["a", "b"])]).unwrap().outcomes;
    assert_eq!(outcomes[1].logs, [r#"{"count":2}"#, "2\tnil"]);
    assert_eq!(outcomes[1].forwarded.as_ref().unwrap().chunks, ["2", "2"]);
    assert_eq!(outcomes[1].response.chunks, ["bye"]);
}

#[test]
fn errors_close_the_request_but_not_the_response() {
    let check = strict("function envoy_on_request(h)\n os.execute('x') end");
    let closed = outcome(check.clone());
    assert_eq!((status(&closed), &closed.forwarded, closed.errors[0].line), ("500", &None, Some(2)));
    assert!(closed.errors[0].message.contains("'execute' (a nil value)"), "{closed:?}");

    let open = rehearse(sandbox(), Rehearsal { check, fail_open: true, exchanges: vec![exchange(&[])] });
    let late = outcome(strict("function envoy_on_response(h) error('late') end"));
    for outcome in [&open.unwrap().outcomes[0], &late] {
        assert_eq!((status(outcome), outcome.forwarded.is_some(), outcome.errors.len()), ("200", true, 1));
    }

    let streaming = strict("function envoy_on_request(h) for _ in h:bodyChunks() do error('x') end end");
    let replaced = &play(streaming, vec![exchange(&["a", "b"])]).unwrap().outcomes[0];
    assert_eq!((status(replaced), replaced.forwarded.is_some()), ("500", true));
}

#[test]
fn calls_get_their_replies_and_reach_only_the_backends() {
    let source = "function envoy_on_request(h)
          for _, name in ipairs({ 'up', 'down', 'other' }) do
            local reply = h:httpCall(name, { [':method'] = 'POST', [':path'] = '/', [':authority'] = 'a' }, 'q', 9)
            h:logInfo(reply[':status'])
          end
        end";
    let check = ScriptCheck { backends: Some(["up".into(), "down".into()].into()), ..strict(source) };
    let call_replies = [("up".into(), message(&[(":status", "204")], &[]))].into();
    let outcome = &play(check, vec![Exchange { call_replies, ..exchange(&[]) }]).unwrap().outcomes[0];
    assert_eq!(outcome.logs, ["204", "503"]);
    assert_eq!((outcome.calls.len(), &*outcome.calls[0].0, &*outcome.calls[0].1.chunks[0]), (2, "up", "q"));
    assert!(outcome.errors[0].message.contains("has no 'other'"), "{outcome:?}");
}

#[test]
fn coverage_counts_code_that_never_ran() {
    let mut check = strict("local m = require('used')\n-- nothing\nfunction envoy_on_request(h) m.f() end");
    let used = "local M = {}\nfunction M.f() end\nfunction M.g()\n  print(1)\n\n  print(2) end\nreturn M";
    check.program.modules = [("used".into(), used.into()), ("unused".into(), "\nreturn 1".into())].into();
    let coverage = play(check, vec![exchange(&[])]).unwrap().coverage;
    let missed: Vec<_> =
        coverage.iter().map(|(name, it)| (name.as_deref(), &it.lines - &it.reached)).collect();
    assert_eq!(missed, [(None, [].into()), (Some("unused"), [2].into()), (Some("used"), [4].into())]);
    assert_eq!(coverage[0].1.lines, [1, 3].into());
}

#[test]
fn a_script_that_cannot_run_is_an_error() {
    for (source, code) in
        [("if", "lua-syntax"), ("error('x')", "lua-load-error"), (ENDLESS, "lua-step-limit")]
    {
        assert_eq!(play(strict(source), vec![exchange(&[])]).unwrap_err().code, code);
    }
}

//! Random sequences of calls, right and wrong, on objects that are fresh, stale or absent.

use itertools::Itertools;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

/// Each `$word` stands for one of its [`CHOICES`]. The fields of `o` last from the request to the response.
const STEPS: &[&str] = &[
    "o.map = call(handle, 'headers')",
    "o.map, o.streams = call(handle, 'trailers'), phase",
    "call($map, '$read', $name)",
    "call($map, 'getAtIndex', $name, $number)",
    "call($map, 'add', $name, $text)",
    "call($map, 'add', $name, $text)",
    "call($map, 'replace', $name, $text)",
    "call($map, 'remove', $name)",
    "call(call(handle, 'requestHeaders'), 'add', $name, $text)",
    "each($map, true)",
    "o.step = iterator($map)",
    "o.step = o.step and try('step', o.step) and o.step",
    "o.buffer = call(handle, 'body')",
    "o.buffer = call(handle, 'body', $flag)",
    "o.chunks = call(handle, 'bodyChunks')",
    "o.chunks = o.chunks or call(handle, 'bodyChunks') if o.chunks then o.buffer, o.streams = try('chunk', o.chunks), phase end",
    "call(o.buffer, 'getBytes', $number, $number)",
    "call(o.buffer, 'setBytes', ('?'):rep(call(o.buffer, 'length') or 0))",
    "call(call(handle, 'body'), 'setBytes', $text or '')",
    // After a request has streamed, a call makes Envoy send its body again, which the sandbox does not imitate.
    "if o.streams ~= 'request' or phase == 'response' then
       call(handle, 'httpCall', $backend, target({ [$name] = $text }), $text, $ending)
     end",
    "if $rarely then call(handle, 'respond', { [':status'] = $status, ['x-why'] = $text }, $text) end",
    "if $rarely then error('thrown') end",
    "o.info = call(handle, 'streamInfo')",
    "o.notes = call($info, 'dynamicMetadata')",
    "call($notes, 'set', $key, $key, $value)",
    "call($notes, 'get', $key)",
    "each($notes)",
    "call(call($info, 'filterState'), 'set', $key, 'envoy.string', $text)",
    "call(call($info, 'filterState'), 'get', $key)",
    "o.tls = call($info, 'downstreamSslConnection')",
    "call(o.tls, 'peerCertificatePresented')",
    "o.context = o.context or call(handle, 'filterContext') call(o.context, 'get', $key)",
    "o.counter = o.counter or call(call(handle, 'stats'), 'counter', unique) call(o.counter, 'add', $number)",
    "call(o.counter, 'value')",
    "call(handle, 'base64Decode', $text)",
];

const CHOICES: &[(&str, &[&str])] = &[
    ("$map", &["o.map", "call(handle, 'headers')"]),
    ("$info", &["o.info", "call(handle, 'streamInfo')"]),
    ("$notes", &["o.notes", "call(call(handle, 'streamInfo'), 'dynamicMetadata')"]),
    ("$read", &["get", "getNumValues"]),
    (
        "$name",
        &[
            "'x-one'",
            "'X-Twice'",
            "'x-empty'",
            "'x-new'",
            "'content-type'",
            "'user-agent'",
            "'vary'",
            "'x-sum'",
        ],
    ),
    ("$key", &["'text'", "'list'", "'map'", "7", "nil"]),
    ("$value", &["$text", "{ $text, $number }", "{ k = $value }", "false", "show"]),
    ("$text", &["'a'", "'YWI='", "'two words'", "''", "12", "0.5", "nil"]),
    ("$number", &["0", "0", "1", "3", "'2'", "1.5", "-1", "99", "nil"]),
    ("$flag", &["true", "false", "nil"]),
    ("$backend", &["'talkative'", "'silent'", "'down'", "'unknown'"]),
    ("$ending", &["0", "60000, false", "0, true", "{ return_duplicate_headers = true }", "-1"]),
    ("$status", &["200", "'403'", "99"]),
    ("$rarely", &["true", "false", "false"]),
];

/// Defines the probe `generated`.
pub(super) fn script(seed: u64) -> String {
    let mut random = StdRng::seed_from_u64(seed);
    let [request, response] =
        [(); 2].map(|()| (0..random.random_range(4..16)).map(|_| expand(STEPS, &mut random)).join("\n"));
    format!(
        "local o
function probes.generated(handle, phase)
if phase == 'request' then
o = {{}}
{request}
else
{response}
end
end"
    )
}

fn expand(alternatives: &[&str], random: &mut StdRng) -> String {
    let mut text = alternatives.choose(random).unwrap().to_string();
    while let Some((word, choices)) = CHOICES.iter().find(|(word, _)| text.contains(word)) {
        text = text.replacen(word, &expand(choices, random), 1);
    }
    text
}

//! Requests that a caller wants played through a script, and what came of them.

use std::collections::{BTreeMap, BTreeSet};

use portico_model::{Finding, ScriptCheck, Str};
use serde::{Deserialize, Serialize};

/// Exchanges for one instance of a script, in order: its globals last from one to the next, as on one worker.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Rehearsal {
    pub check: ScriptCheck,
    pub fail_open: bool,
    pub exchanges: Vec<Exchange>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Exchange {
    /// As the script finds it, pseudo-headers included.
    pub request: Message,
    pub tls: Tls,
    /// What the route's backend answers, if the request gets there.
    pub response: Message,
    /// What `httpCall` gets, by backend. A call to any other fails, as Envoy's does without an endpoint.
    pub call_replies: BTreeMap<Str, Message>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Message {
    /// Names in lower case. Bytes that are not UTF-8 come back replaced, here and in `chunks`.
    pub headers: Vec<(String, String)>,
    /// The body as it arrives. None is empty.
    pub chunks: Vec<String>,
    pub trailers: Option<Vec<(String, String)>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tls {
    #[default]
    None,
    Anonymous,
    ClientCertificate,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Playback {
    /// One for each exchange.
    pub outcomes: Vec<Outcome>,
    /// By module, as in [`Finding::module`].
    pub coverage: Vec<(Option<Str>, Coverage)>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outcome {
    /// What the route's backend got. `None` if the script answered, or threw and closed the request.
    pub forwarded: Option<Message>,
    /// What the client got.
    pub response: Message,
    /// Each `httpCall`, with its backend's name.
    pub calls: Vec<(Str, Message)>,
    /// What the script logged or printed, at any level.
    pub logs: Vec<String>,
    /// What its handlers threw.
    pub errors: Vec<Finding>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Coverage {
    /// The lines that hold code.
    pub lines: BTreeSet<u32>,
    /// Those of `lines` that ran.
    pub reached: BTreeSet<u32>,
}

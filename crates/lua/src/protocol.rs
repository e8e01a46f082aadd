//! What a checker and its sandbox say to each other: one JSON value a line, each request answered in turn.

use std::io::{self, BufRead, Read, Write};

use portico_model::{ScriptCheck, Verdict};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::exchange::{Playback, Rehearsal};
use crate::grants::Grants;
use crate::limits::MIB;

/// The sandbox's first message. It tells a sandbox from another program, or from another release.
pub(crate) const GREETING: &str = concat!("portico lua sandbox ", env!("CARGO_PKG_VERSION"));

const MESSAGE_BYTES: u64 = 64 * MIB as u64;

/// Every check starts in the quick lane. The lane never changes a verdict, only how soon it comes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Lane {
    Quick,
    Slow,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Request {
    pub job: Job,
    pub grants: Grants,
    pub lane: Lane,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Job {
    Check(ScriptCheck),
    Rehearse(Rehearsal),
}

impl Job {
    pub(crate) fn check(&self) -> &ScriptCheck {
        match self {
            Self::Check(check) | Self::Rehearse(Rehearsal { check, .. }) => check,
        }
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Answer {
    /// Also the refusal of a rehearsal that could not go on.
    Verdict(Verdict),
    Playback(Playback),
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Reply {
    /// `None` if the job is too slow for the quick lane.
    pub answer: Option<Answer>,
    /// The script was stopped in mid-run, which ends the process.
    pub is_last: bool,
}

pub(crate) fn send(output: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    output.write_all(&line)?;
    output.flush()
}

pub(crate) fn receive<T: DeserializeOwned>(input: &mut impl BufRead) -> io::Result<T> {
    let mut line = Vec::new();
    input.take(MESSAGE_BYTES).read_until(b'\n', &mut line)?;
    // An empty or cut line becomes `UnexpectedEof`.
    Ok(serde_json::from_slice(&line)?)
}

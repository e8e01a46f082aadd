//! Standard output and error, for a command's results.

use std::io::{self, BufWriter, Write};

use anstream::{AutoStream, ColorChoice};
use anyhow::Context;
use serde::Serialize;

/// Buffers what `write` writes. A reader that has seen enough, such as `head`, is no error.
pub(crate) fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> anyhow::Result<()> {
    let mut out = BufWriter::with_capacity(64 * 1024, io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome.context("cannot write to standard output"),
    }
}

/// If standard error is gone, there is nobody left to tell.
pub(crate) fn eprint(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) {
    let mut out = BufWriter::new(io::stderr().lock());
    write(&mut out).and_then(|()| out.flush()).ok();
}

/// Only on a terminal, and as `NO_COLOR` and `CLICOLOR_FORCE` say.
pub(crate) fn wants_colour(stream: &impl anstream::stream::RawStream) -> bool {
    AutoStream::choice(stream) != ColorChoice::Never
}

pub(crate) fn json(out: &mut dyn Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, value)?;
    writeln!(out)
}

pub(crate) fn yaml(out: &mut dyn Write, documents: &[impl Serialize]) -> io::Result<()> {
    for (index, document) in documents.iter().enumerate() {
        let text = serde_saphyr::to_string(document).map_err(io::Error::other)?;
        write!(out, "{}{text}", if index == 0 { "" } else { "---\n" })?;
    }
    Ok(())
}

/// `1 Service`, `2 GatewayClasses`.
pub(crate) fn count(number: usize, noun: &str) -> String {
    match noun.strip_suffix('y').filter(|stem| !stem.ends_with(['a', 'e'])) {
        _ if number == 1 => format!("1 {noun}"),
        Some(stem) => format!("{number} {stem}ies"),
        None if noun.ends_with("ss") => format!("{number} {noun}es"),
        None if noun.ends_with('s') => format!("{number} {noun}"),
        None => format!("{number} {noun}s"),
    }
}

/// Writes every character but those to `keep` as its bytes, in the form `%20`.
pub(crate) fn percent_encode(text: &str, keep: impl Fn(char) -> bool) -> String {
    let mut encoded = String::with_capacity(text.len());
    for c in text.chars() {
        if keep(c) {
            encoded.push(c);
        } else {
            encoded.extend(c.encode_utf8(&mut [0; 4]).bytes().map(|byte| format!("%{byte:02X}")));
        }
    }
    encoded
}

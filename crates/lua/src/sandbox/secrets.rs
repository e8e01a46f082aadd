//! Keeps secret values out of all that people read.
//!
//! They are in a static because findings are also made in traps, which can be handed nothing.

use std::collections::{BTreeMap, HashSet};
use std::sync::Mutex;

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};

use super::lock;

/// A piece of a secret is hidden too from this length, since scripts split and shorten them.
const PIECE_BYTES: usize = 8;

/// In lower case, as in header names, and by length.
static PIECES: Mutex<BTreeMap<usize, HashSet<Vec<u8>>>> = Mutex::new(BTreeMap::new());

pub(super) fn forget_all() {
    lock(&PIECES).clear();
}

/// Makes [`redact`] hide `secret`, also where it is trimmed or in base64.
pub(crate) fn conceal(secret: &str) {
    let secret = secret.trim().as_bytes();
    // Within a longer text, it can start at any of three places in a group of base64.
    let shifted = secret.get(1..).into_iter().chain(secret.get(2..)).filter(|rest| rest.len() >= PIECE_BYTES);
    let encoded = shifted.chain([secret]).map(|bytes| BASE64_STANDARD_NO_PAD.encode(bytes).into_bytes());
    let mut pieces = lock(&PIECES);
    for form in encoded.chain([secret.to_vec()]).filter(|form| !form.is_empty()) {
        let length = form.len().min(PIECE_BYTES);
        pieces.entry(length).or_default().extend(form.windows(length).map(<[u8]>::to_ascii_lowercase));
    }
}

pub(crate) fn redact(text: &str) -> String {
    let lower = text.as_bytes().to_ascii_lowercase();
    let mut hidden = vec![false; text.len()];
    for (&length, pieces) in lock(&PIECES).iter() {
        for (start, _) in lower.windows(length).enumerate().filter(|(_, window)| pieces.contains(*window)) {
            hidden[start..start + length].fill(true);
        }
    }
    let mut shown = String::new();
    let mut was_hidden = false;
    for (at, character) in text.char_indices() {
        match (hidden[at], was_hidden) {
            (false, _) => shown.push(character),
            (true, false) => shown.push_str("[redacted]"),
            (true, true) => {}
        }
        was_hidden = hidden[at];
    }
    shown
}

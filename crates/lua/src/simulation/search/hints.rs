//! Turns what a script looked for into changes to the input in which it looked.
//!
//! If it compared `old` with `new`, and `old` is a part of some header or body, then `new` in its place is
//! likely to take the other branch.

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use portico_model::{Edition, Str};

use super::scenario::{Change, Field, Part};
use super::values::{self, BODY_BYTES, BUFFER_BYTES};

const MAX_PLACES: usize = 3;

/// From `lua/probes.lua`.
pub(super) struct Hint {
    /// Tells apart the places in the script.
    pub site: Str,
    pub kind: Kind,
    pub old: String,
    pub new: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// The script wants `new` in place of `old`.
    Replace,
    /// It searched `old` for `new`.
    Add,
    /// It wants the number `new` in place of `old`, which may also be a length.
    Number,
    /// The number `new` in place of `old` may give it a number that it wants.
    Estimate,
    /// It has not tested the type of the JSON field `old`, so `new` is `null`.
    Null,
}

impl Kind {
    /// The first edition that follows such hints.
    pub(super) fn since(self) -> Edition {
        if self == Self::Null { Edition(2) } else { Edition::FIRST }
    }

    /// How many values one site may ask for in one field. A number that is worked out can differ on every run.
    pub(super) fn max_values(self) -> usize {
        if matches!(self, Self::Number | Self::Estimate) { 6 } else { 64 }
    }
}

impl Hint {
    /// `texts` are the fields that the script has read, with their values.
    pub(super) fn changes(&self, texts: &[(Field, Str)]) -> Vec<Change> {
        let is_whole = |text: &Str| text.eq_ignore_ascii_case(&self.old);
        let has_whole = texts.iter().any(|(_, text)| is_whole(text));
        let mut changes = Vec::new();
        for (field, text) in texts.iter().filter(|(_, text)| !has_whole || is_whole(text)) {
            let edited =
                self.edit(text).into_iter().chain(self.edit_in_base64(text)).chain(self.resize(text));
            let possible = edited.filter(|new| new != text && values::can_be(field, new));
            changes.extend(possible.map(|new| Change::Set(field.clone(), Some(new.into()))));
            changes.extend(self.change_length(field, text));
        }
        changes.extend(self.add_header());
        changes
    }

    fn edit(&self, text: &str) -> Vec<String> {
        let Self { old, new, .. } = self;
        let (lower, wanted) = (text.to_ascii_lowercase(), old.to_ascii_lowercase());
        if !lower.contains(&wanted) {
            return Vec::new();
        }
        let replacements = match self.kind {
            Kind::Replace | Kind::Number | Kind::Estimate | Kind::Null => vec![new.clone()],
            Kind::Add => {
                let joint = if !old.starts_with('/') {
                    "; "
                } else if old.contains('?') {
                    "&"
                } else {
                    "?"
                };
                vec![new.clone(), format!("{old}{new}"), format!("{old}{joint}{new}")]
            }
        };
        // One character, or none, is in too many places to say which was meant.
        let is_meant = |&at: &usize| match old.len() {
            0 => at == text.len(),
            1 => at == 0 || at == text.len() - 1,
            _ => true,
        };
        let places = lower.match_indices(&wanted).map(|(at, _)| at).filter(is_meant).take(MAX_PLACES);
        let splice = |at: usize| {
            replacements.iter().map(move |new| [&text[..at], new, &text[at + old.len()..]].concat())
        };
        places.flat_map(splice).collect()
    }

    /// As in `Basic` credentials and the parts of a JWT.
    fn edit_in_base64(&self, text: &str) -> Vec<String> {
        if self.old.len() < 2 || self.old.len() > text.len() {
            return Vec::new();
        }
        let engine = if text.contains('.') { &BASE64_URL_SAFE_NO_PAD } else { &BASE64_STANDARD };
        let mut edited = Vec::new();
        let mut start = 0;
        for word in text.split([' ', '.']).take(8) {
            let decoded = engine.decode(word).ok().and_then(|bytes| String::from_utf8(bytes).ok());
            for new in decoded.iter().flat_map(|decoded| self.edit(decoded)) {
                edited.push([&text[..start], &engine.encode(new), &text[start + word.len()..]].concat());
            }
            start += word.len() + 1;
        }
        edited
    }

    fn wanted_length(&self, length: usize) -> Option<usize> {
        (self.kind == Kind::Number && self.old.parse() == Ok(length)).then(|| self.new.parse().ok())?
    }

    fn resize(&self, text: &str) -> Option<String> {
        let length = self.wanted_length(text.len()).filter(|&length| length <= BODY_BYTES)?;
        // JSON stays JSON.
        let filling = if text.ends_with('}') { ' ' } else { 'a' };
        Some(text.chars().chain(std::iter::repeat(filling)).take(length).collect())
    }

    /// `content-length` follows from the body, except that a long body follows from it.
    fn change_length(&self, field: &Field, text: &str) -> Option<Change> {
        if let Field::Body(part @ (Part::Request | Part::Response)) = field {
            let length =
                self.wanted_length(text.len()).filter(|it| (BODY_BYTES + 1..=BUFFER_BYTES).contains(it))?;
            return Some(Change::Set(
                Field::Header(*part, "content-length".into()),
                Some(length.to_string().into()),
            ));
        }
        let Field::Header(part, name) = field else { return None };
        let length = self.wanted_length(text.parse().ok().filter(|_| name == "content-length")?)?;
        Some(match length {
            ..=BODY_BYTES => Change::Set(Field::Body(*part), Some("a".repeat(length).into())),
            _ => Change::Set(field.clone(), Some(length.to_string().into())),
        })
    }

    /// A script that walks over the headers compares their names, and so those that are always there.
    fn add_header(&self) -> Option<Change> {
        let part = [Part::Request, Part::Response].into_iter().find(|&part| {
            let last = values::always_present(part).last();
            self.old.len() > 1 && last.is_some_and(|(name, _)| name.starts_with(&self.old))
        })?;
        let name = self.new.to_ascii_lowercase() + if self.new.ends_with('-') { "sample" } else { "" };
        let (field, value) = (Field::Header(part, name.into()), "sample-value");
        values::can_be(&field, value).then(|| Change::Set(field, Some(value.into())))
    }
}

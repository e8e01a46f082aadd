//! Finds where the field of a diagnostic was written.

use portico_api::{Diagnostic, Kind, TextPosition};

use crate::location::{Location, Source};
use crate::yaml::{Data, Node, Span};

/// Diagnostics that are about a field's name, not its value.
const ABOUT_KEYS: [&str; 2] = ["unknown-field", "unsupported-field"];

/// One manifest's place in its file.
pub(crate) struct Scope<'a> {
    source: &'a Source,
    span: Span,
    /// `None` where no kind that Portico reads was made out.
    kind: Option<Kind>,
}

impl<'a> Scope<'a> {
    pub(crate) fn new(source: &'a Source, span: &Span, kind: Option<Kind>) -> Self {
        Self { source, span: span.clone(), kind }
    }

    pub(crate) fn mark(&self, span: Span) -> Location {
        if self.may_be_secret() {
            return self.source.conceal(span.start, "(not shown: this may be a Secret)");
        }
        self.source.show(span, &self.span)
    }

    /// Marks the field, or else the nearest field around it that was written.
    pub(crate) fn locate(&self, manifest: &Node, diagnostic: &Diagnostic) -> Location {
        let mut segments: Vec<_> = diagnostic.field.segments().collect();
        if segments.is_empty() {
            segments = vec!["metadata", "name"];
        }
        // Values of a Secret are named by `data`, wherever they were written.
        if let ["data", key] = segments[..]
            && manifest
                .get("stringData")
                .is_some_and(|plain| plain.get(key).is_some() || manifest.get("data").is_none())
        {
            segments[0] = "stringData";
        }

        let (mut node, mut key) = (manifest, None);
        let is_found = segments.iter().all(|&segment| {
            if let Some(entry) = node.entry(segment) {
                (node, key) = (&entry.value, Some(entry));
            } else if let Some(item) = segment.parse().ok().and_then(|index: usize| node.items().get(index)) {
                (node, key) = (item, None);
            } else {
                return false;
            }
            true
        });

        let written = &self.source.text[node.span.clone()];
        let is_one_line_value = !matches!(node.data, Data::Map(_) | Data::List(_))
            && !written.is_empty()
            && !written.contains('\n');
        let key_span = key.map_or(&node.span, |entry| &entry.key_span).clone();
        match (key, node.as_text().zip(diagnostic.inner_position)) {
            // An unknown key may be a stray piece of a value, but the message has named it anyway.
            (Some(entry), _) if self.kind == Some(Kind::Secret) => {
                self.source.conceal(key_span.start, &format!("{}: (not shown)", entry.key.escape_debug()))
            }
            (_, Some((value, position))) if is_found => self.mark(self.inside(node, value, position)),
            _ if is_found && is_one_line_value && !ABOUT_KEYS.contains(&diagnostic.code.as_str()) => {
                self.mark(node.span.clone())
            }
            _ => self.mark(key_span),
        }
    }

    /// Where `position` in a scalar's `value` was written.
    ///
    /// Quoting, folding and indenting change only white space and escapes, so the nth visible character of
    /// the value is the nth visible character that was written, whatever the style.
    fn inside(&self, scalar: &Node, value: &str, position: TextPosition) -> Span {
        let count = |text: &str| text.chars().filter(|c| !c.is_whitespace()).count();
        let target = text_at(value, position);
        let written = visible_characters(&self.source.text, &scalar.span);
        // An alias stands for a value that is written elsewhere.
        if written.len() != count(value) {
            return scalar.span.clone();
        }
        let first = count(&value[..target.start]).min(written.len().saturating_sub(1));
        let last = (first + count(&value[target])).saturating_sub(1).max(first);
        written
            .get(first)
            .zip(written.get(last))
            .map_or(scalar.span.clone(), |(first, last)| first.start..last.end)
    }

    fn may_be_secret(&self) -> bool {
        let Some(kind) = self.kind else {
            // The text may be broken anywhere, so this errs toward hiding.
            let text = self.source.text[self.span.clone()].to_ascii_lowercase();
            let has = |word| text.contains(word);
            let has_data = text.replace("metadata", "").contains("data");
            let is_secret = has("secret") && (has_data || !has("certificaterefs"));
            return is_secret || has("private key") || (has_data && !has("configmap") && !has("spec"));
        };
        kind == Kind::Secret
    }
}

/// The word at a position, or the whole line if it has no column.
fn text_at(text: &str, position: TextPosition) -> Span {
    let lines_before = text.split_inclusive('\n').take(position.line.saturating_sub(1) as usize);
    let line_start: usize = lines_before.map(str::len).sum();
    let line = text[line_start..].lines().next().unwrap_or_default();
    let Some(column) = position.column else { return line_start..line_start + line.len() };
    let start =
        line.char_indices().nth(column.saturating_sub(1) as usize).map_or(line.len(), |(start, _)| start);
    let length = line[start..].find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(line.len() - start);
    line_start + start..line_start + start + length
}

/// The spans that stand for the characters of a scalar, white space aside.
fn visible_characters(text: &str, scalar: &Span) -> Vec<Span> {
    let written = &text[scalar.clone()];
    let lead = text[..scalar.start].trim_end();
    let header = lead.rsplit('\n').next().unwrap_or_default();
    let header = header.split(" #").next().unwrap_or_default().trim_end();
    let is_block =
        header.trim_end_matches(|c: char| c.is_ascii_digit() || "+-".contains(c)).ends_with(['|', '>']);
    let quote = written.chars().next().filter(|c| !is_block && matches!(c, '"' | '\''));
    let quotes = usize::from(quote.is_some());

    let mut found = Vec::new();
    let (mut offset, end) = (scalar.start + quotes, scalar.end - quotes);
    while let Some(rest) = text.get(offset..end)
        && let Some(first) = rest.chars().next()
    {
        let (length, is_space) = match (quote, first) {
            (Some('"'), '\\') => escape(rest),
            (Some('\''), '\'') => (2, false),
            _ => (first.len_utf8(), first.is_whitespace()),
        };
        if !is_space {
            found.push(offset..offset + length);
        }
        offset += length;
    }
    found
}

/// The length of the escape that starts `text`, and whether it stands for white space or nothing.
fn escape(text: &str) -> (usize, bool) {
    let digits = match text.as_bytes().get(1) {
        Some(b'x') => 2,
        Some(b'u') => 4,
        Some(b'U') => 8,
        other => return (2, other.is_some_and(|letter| b"ntrvf \t\nN_LP".contains(letter))),
    };
    let code = text.get(2..2 + digits).and_then(|hex| u32::from_str_radix(hex, 16).ok());
    match code.and_then(char::from_u32) {
        Some(character) => (2 + digits, character.is_whitespace()),
        // The first half of a surrogate pair, as JSON writes them.
        None => (12, false),
    }
}

//! Kinds of text that Kubernetes and Gateway API both use.

use super::{Verdict, refuse};
use crate::spelling::quote;

#[derive(Clone, Copy)]
pub(crate) struct Format {
    /// Completes "is not ...".
    pub what: &'static str,
    pub help: &'static str,
    pub accepts: fn(&str) -> bool,
}

impl Format {
    pub(crate) fn check(&self, text: &str) -> Verdict {
        if (self.accepts)(text) {
            return Ok(());
        }
        refuse(format!("{} is not {}", quote(text), self.what), self.help)
    }
}

pub(crate) const DNS_LABEL: Format = Format {
    what: "a DNS label",
    help: "use up to 63 lower-case letters, digits and `-`, with a letter or digit at each end",
    accepts: |text| text.len() <= 63 && is_dns_label(text),
};

pub(crate) const DNS_NAME: Format = Format {
    what: "a DNS name",
    help: "use up to 253 lower-case letters, digits, `-` and `.`, with a letter or digit at each end of a part",
    accepts: is_dns_name,
};

pub(crate) const QUALIFIED_NAME: Format = Format {
    what: "a qualified name",
    help: "use up to 63 letters, digits, `-`, `_` and `.`, with a letter or digit at each end, after an optional \
           prefix such as `example.com/`",
    accepts: is_qualified_name,
};

pub(crate) const LABEL_VALUE: Format = Format {
    what: "a label's value",
    help: "use up to 63 letters, digits, `-`, `_` and `.`, with a letter or digit at each end",
    accepts: |text| text.is_empty() || is_label_word(text),
};

pub(crate) fn is_dns_name(text: &str) -> bool {
    text.len() <= 253 && text.split('.').all(is_dns_label)
}

pub(crate) fn is_qualified_name(text: &str) -> bool {
    match text.split_once('/') {
        Some((prefix, name)) => is_dns_name(prefix) && is_label_word(name),
        None => is_label_word(text),
    }
}

/// Letters and digits, with any of `inner` between them.
pub(crate) fn is_word(text: &str, inner: &str) -> bool {
    let bytes = text.as_bytes();
    [bytes.first(), bytes.last()].iter().all(|end| end.is_some_and(u8::is_ascii_alphanumeric))
        && is_made_of(text, inner)
}

/// Letters, digits and any of `others`.
pub(crate) fn is_made_of(text: &str, others: &str) -> bool {
    !text.is_empty()
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || others.as_bytes().contains(&byte))
}

fn is_dns_label(text: &str) -> bool {
    is_word(text, "-") && !text.bytes().any(|byte| byte.is_ascii_uppercase())
}

fn is_label_word(text: &str) -> bool {
    text.len() <= 63 && is_word(text, "-_.")
}

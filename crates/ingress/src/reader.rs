//! Reads annotations, or the keys of a ConfigMap, and notes what is wrong with them.

use std::collections::BTreeMap;

use portico_api::ingress::NGINX_PREFIX;
use portico_api::{Diagnostic, FieldPath, Str};

use crate::catalog;

/// The diagnostics name a field, and no object.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Findings {
    pub diagnostics: Vec<Diagnostic>,
    /// Something is lost that may protect the paths, so they must not be served.
    pub closes: bool,
    /// The same for all paths that the namespace has on these hosts.
    pub closes_hosts: bool,
    /// The hosts' clients should show a certificate, which cannot be checked.
    pub breaks_client_auth: bool,
}

/// Of one of ingress-nginx's, which is named without its prefix.
pub fn annotation_field(name: &str) -> FieldPath {
    FieldPath::new("metadata.annotations").item(format_args!("{NGINX_PREFIX}{name}"))
}

/// The error goes on from the name of the key, and says what it must be.
pub(crate) type Parsed<T> = Result<T, String>;

pub(crate) struct Reader<'a> {
    /// Annotations are here without their prefix.
    unread: BTreeMap<&'a str, &'a str>,
    is_config_map: bool,
    tolerated: &'a [Str],
    pub(crate) findings: Findings,
}

impl<'a> Reader<'a> {
    /// An empty value counts as none, but for the one list that ingress-nginx refuses then.
    pub(crate) fn new(
        entries: impl Iterator<Item = (&'a str, &'a str)>,
        is_config_map: bool,
        tolerated: &'a [Str],
    ) -> Self {
        let trimmed = entries.map(|(key, value)| (key, value.trim()));
        let (empty, unread): (BTreeMap<_, _>, _) = trimmed.partition(|(_, value)| value.is_empty());
        let mut reader = Self { unread, is_config_map, tolerated, findings: Findings::default() };
        // Most likely a template has left it empty.
        for key in empty.into_keys().filter(|key| !is_config_map && catalog::may_protect(key)) {
            match key {
                "allowlist-source-range" => {
                    reader.close(key, "invalid-value", format!("`{key}` is empty"), "name the networks")
                }
                _ => reader.warn(
                    key,
                    "no-effect",
                    format!("`{key}` is empty, and protects nothing"),
                    "fill it in, or remove it",
                ),
            }
        }
        reader
    }

    pub(crate) fn has(&self, key: &str) -> bool {
        self.unread.contains_key(key)
    }

    pub(crate) fn take(&mut self, key: &str) -> Option<&'a str> {
        self.unread.remove(key)
    }

    pub(crate) fn rest(&mut self) -> BTreeMap<&'a str, &'a str> {
        std::mem::take(&mut self.unread)
    }

    /// One that is wrong counts as not set.
    pub(crate) fn get<T>(&mut self, key: &str, parse: impl FnOnce(&str) -> Parsed<T>) -> Option<T> {
        let outcome = parse(self.take(key)?);
        outcome
            .map_err(|wanted| {
                self.warn(key, "invalid-value", format!("`{key}` is ignored: it {wanted}"), "correct it")
            })
            .ok()
    }

    pub(crate) fn set<T>(&mut self, field: &mut T, key: &str, parse: impl FnOnce(&str) -> Parsed<T>) {
        if let Some(value) = self.get(key, parse) {
            *field = value;
        }
    }

    pub(crate) fn set_some<T>(
        &mut self,
        field: &mut Option<T>,
        key: &str,
        parse: impl FnOnce(&str) -> Parsed<T>,
    ) {
        self.set(field, key, |text| parse(text).map(Some));
    }

    /// One that is wrong closes the paths.
    pub(crate) fn guard<T>(&mut self, key: &str, parse: impl FnOnce(&str) -> Parsed<T>) -> Option<T> {
        let outcome = parse(self.take(key)?);
        outcome
            .map_err(|wanted| self.close(key, "invalid-value", format!("`{key}` {wanted}"), "correct it"))
            .ok()
    }

    pub(crate) fn warn(
        &mut self,
        key: &str,
        code: &str,
        message: impl Into<String>,
        help: impl Into<String>,
    ) {
        let field = self.field(key);
        self.findings.diagnostics.push(Diagnostic { field, ..Diagnostic::warning(code, message, help) });
    }

    /// Whether it did, which it does not where the class tolerates the key.
    pub(crate) fn try_to_close(
        &mut self,
        key: &str,
        code: &str,
        message: String,
        help: impl Into<String>,
    ) -> bool {
        let name = self.whole_name(key);
        if self.tolerated.iter().any(|tolerated| *tolerated == name) {
            self.warn(key, code, message, help);
            return false;
        }
        let paths = if self.is_config_map { "all paths of the class" } else { "the paths" };
        let error = Diagnostic::error(code, format!("{message}, so {paths} answer 503"), help);
        self.findings.diagnostics.push(Diagnostic { field: self.field(key), ..error });
        self.findings.closes = true;
        true
    }

    pub(crate) fn close(&mut self, key: &str, code: &str, message: String, help: impl Into<String>) {
        self.try_to_close(key, code, message, help);
    }

    fn whole_name(&self, key: &str) -> String {
        if self.is_config_map || key.contains('/') { key.to_owned() } else { format!("{NGINX_PREFIX}{key}") }
    }

    fn field(&self, key: &str) -> FieldPath {
        FieldPath::new(if self.is_config_map { "data" } else { "metadata.annotations" })
            .item(self.whole_name(key))
    }
}

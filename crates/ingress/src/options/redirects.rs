//! Redirects.

use portico_api::Str;

use crate::reader::{Parsed, Reader};
use crate::{Text, value};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Redirects {
    /// Where the host has a certificate.
    pub to_https: bool,
    /// Also where it has none.
    pub always_to_https: bool,
    pub keeps_trailing_slash: bool,
    pub names_port: bool,
    pub is_relative: bool,
    /// From the host with or without `www.`, whichever the Ingress lacks.
    pub from_twin: bool,
    /// Where `/` leads.
    pub app_root: Option<Str>,
    /// For every request, with its status.
    pub elsewhere: Option<(u16, Text)>,
}

impl Redirects {
    pub(super) fn read_inheritable(&mut self, reader: &mut Reader) {
        reader.set(&mut self.to_https, "ssl-redirect", value::flag);
        reader.set(&mut self.always_to_https, "force-ssl-redirect", value::flag);
        reader.set(&mut self.keeps_trailing_slash, "preserve-trailing-slash", value::flag);
        reader.set(&mut self.names_port, "use-port-in-redirects", value::flag);
        reader.set(&mut self.is_relative, "relative-redirects", value::flag);
    }

    pub(super) fn read_own(&mut self, reader: &mut Reader) {
        reader.set(&mut self.from_twin, "from-to-www-redirect", value::flag);
        self.app_root = reader.get("app-root", path);
        // Without its redirect, a path would reach a backend that nobody has looked at for long.
        let mut read = |key: &str, usual, highest| {
            let status = reader.get(&format!("{key}-code"), value::within(300..=highest)).unwrap_or(usual);
            Some((status, reader.guard(key, Text::parse)?))
        };
        self.elsewhere = [read("temporal-redirect", 302, 307), read("permanent-redirect", 301, 308)]
            .into_iter()
            .flatten()
            .next();
    }
}

fn path(text: &str) -> Parsed<Str> {
    value::word(text)
        .ok()
        .filter(|path| path.starts_with('/'))
        .ok_or_else(|| "must be a path that starts with `/`".into())
}

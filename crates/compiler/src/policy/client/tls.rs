//! TLS versions, ciphers and protocols. A name that Envoy did not know would cost every listener on the port.

use itertools::Itertools;
use portico_api::Str;
use portico_api::policy::{self as api, ClientTls};
use portico_model::{CIPHERS, Clients, TlsVersion};

use crate::fault::{Fault, Place};
use crate::policy::effects::PolicyScope;

const CURVES: [&str; 5] = ["X25519MLKEM768", "X25519", "P-256", "P-384", "P-521"];

impl PolicyScope<'_> {
    pub(super) fn set_tls(&mut self, clients: &mut Clients, spec: &ClientTls, place: &Place) {
        clients.min_tls = spec.min_version.map(|it| version(it).unwrap_or(TlsVersion::V1_2));
        clients.max_tls = spec.max_version.map(|it| version(it).unwrap_or(TlsVersion::V1_3));
        if clients.max_tls.take_if(|max| Some(*max) < clients.min_tls).is_some() {
            self.leave_out::<()>(Err(place
                .field("maxVersion")
                .invalid("it is older than `minVersion`", "raise it")));
        }
        clients.ciphers =
            self.setting(&spec.ciphers, place, |_, names, place| known(names, &CIPHERS, place, "ciphers"));
        clients.curves = self
            .setting(&spec.ecdh_curves, place, |_, names, place| known(names, &CURVES, place, "ecdhCurves"));
        clients.alpn.clone_from(&spec.alpn_protocols);
    }
}

fn version(spec: api::TlsVersion) -> Option<TlsVersion> {
    match spec {
        api::TlsVersion::Auto => None,
        api::TlsVersion::V1_0 => Some(TlsVersion::V1_0),
        api::TlsVersion::V1_1 => Some(TlsVersion::V1_1),
        api::TlsVersion::V1_2 => Some(TlsVersion::V1_2),
        api::TlsVersion::V1_3 => Some(TlsVersion::V1_3),
    }
}

/// Envoy's notation for equally good ciphers, `[A|B]`, is read as one after the other.
fn known(entries: &[Str], known: &[&str], owner: &Place, list: &str) -> Result<Vec<Str>, Fault> {
    let names = entries
        .iter()
        .enumerate()
        .flat_map(|(index, entry)| entry.trim_matches(['[', ']']).split('|').map(move |name| (index, name)));
    let check = |(index, name): (usize, &str)| match known.contains(&name) {
        true => Ok(name.into()),
        false => Err(owner.item(list, index).unknown_value(name, &format!("some of {}", known.join(", ")))),
    };
    names.unique_by(|(_, name)| *name).map(check).collect()
}

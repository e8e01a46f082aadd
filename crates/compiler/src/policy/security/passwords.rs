//! Basic authentication.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;
use portico_api::policy::BasicAuth;
use portico_model::{Confidential, Guard, HashKind, Passwords};

use super::own_header;
use crate::fault::{Fault, Place};
use crate::inputs::origin;
use crate::policy::effects::PolicyScope;
use crate::{backend, content};

const KEY: &str = ".htpasswd";

impl PolicyScope<'_> {
    pub(super) fn passwords(&mut self, spec: &BasicAuth, place: &Place) -> Result<Guard, Fault> {
        let at = place.field("users");
        let (id, secret) = content::secret(self.inputs, self.reads, &spec.users, &at)?;
        let file = content::secret_text(&id, secret, KEY, &at)?;

        let (mut users, mut needs_verifier) = (BTreeMap::new(), false);
        let lines = file.reveal().lines().map(str::trim).zip(1..);
        for (line, number) in lines.filter(|(line, _)| !line.is_empty() && !line.starts_with('#')) {
            // A line that is wrong may be a password, so no part of it is shown.
            let wrong = |problem: &str| {
                at.invalid(
                    format!("line {number} of `{KEY}` in {id} {problem}"),
                    "write it with `htpasswd -B`",
                )
            };
            let mut fields = line.split(':');
            let name = fields.next().filter(|name| !name.is_empty() && !name.contains(char::is_control));
            let (name, hash) =
                name.zip(fields.next()).ok_or_else(|| wrong("is not a name, a colon and a hash"))?;
            needs_verifier |= HashKind::of(hash).map_err(|problem| wrong(&problem))? != HashKind::Sha1;
            // As in Apache and nginx, a user's first line holds.
            users.entry(name).or_insert(hash);
        }
        if users.is_empty() {
            return Err(at.invalid(format!("`{KEY}` in {id} has no users"), "add one with `htpasswd -B`"));
        }

        let verifier = needs_verifier.then(|| {
            let peer = self.inputs.settings.password_service.as_ref().ok_or_else(|| {
                let message = "Envoy checks only `{SHA}` hashes by itself, and Portico's password service is not deployed";
                at.fault("Invalid", "service-not-deployed", message, "have `services.enabled` set in the chart")
            })?;
            Ok(backend::own_service("passwords", peer))
        });
        Ok(Guard::Passwords(Arc::new(Passwords {
            origin: origin(place.object, &place.path),
            users: Confidential::new(&users.iter().map(|(name, hash)| format!("{name}:{hash}")).join("\n")),
            user_header: own_header(&spec.forward_username_header, place, "forwardUsernameHeader")?,
            verifier: verifier.transpose()?,
        })))
    }
}

//! Paths of a site that get fewer requests than their authors expect.

use portico_api::Kind;
use portico_ingress::{Claim, Server};

use super::site::SiteScope;
use crate::fault::Place;

impl SiteScope<'_> {
    pub(super) fn report_losers(&mut self, server: &Server) {
        for (loser, winner) in &server.losers {
            let place = Place { object: &loser.claim.ingress.meta.id, path: loser.field() };
            self.site.diagnostics.push(match winner {
                Some(winner) => {
                    let message = format!(
                        "on `{}`, {} has this path already",
                        self.hostname, winner.claim.ingress.meta.id
                    );
                    place.warning("path-taken", message, "remove one of the two")
                }
                None => {
                    let message = format!(
                        "no Ingress on `{}` has this path and type, so the canary gets nothing",
                        self.hostname
                    );
                    place.warning(
                        "canary-alone",
                        message,
                        "give the main Ingress the same host, path and `pathType`",
                    )
                }
            });
        }
    }

    /// A longer path from another namespace takes requests from a guarded one.
    pub(super) fn report_shadows(&mut self, server: &Server) {
        for (position, location) in
            server.locations.iter().enumerate().filter(|(_, it)| it.main.claim.options.is_guarded())
        {
            let id = &location.main.claim.ingress.meta.id;
            let mut earlier = server.locations[..position]
                .iter()
                .filter(|it| !it.is_acme() && it.path.starts_with(location.path));
            let taker = earlier.find(|it| it.main.claim.ingress.meta.id.namespace() != id.namespace());
            self.site.diagnostics.extend(taker.map(|taker| {
                let message = format!(
                    "on `{}`, {} comes first and takes requests from this path, past its guards",
                    self.hostname, taker.main.claim.ingress.meta.id
                );
                let help =
                    "if that is not meant, have the class's owner list the hostname in `hostnameOwners`";
                Place { object: id, path: location.main.field() }.warning("rule-shadowed", message, help)
            }));
        }
    }

    pub(super) fn report_homeless(&mut self, server: &Server, protocol: &str) {
        let gateway = self.class.gateway.of_kind(Kind::Gateway);
        let message =
            format!("{gateway} serves `{}` on no {protocol} listener of the class's ports", self.hostname);
        let help = "ask the Gateway's owner for a listener that has no hostname";
        let warning = |claim: &Claim| {
            Place::new(&claim.ingress.meta.id, "spec.rules").warning("no-matching-listener", &message, help)
        };
        self.site.diagnostics.extend(server.claims.iter().map(warning));
    }
}

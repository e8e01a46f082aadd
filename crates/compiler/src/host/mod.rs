//! The last stage before the reports: routes and guards come together in hosts, and clusters get their endpoints.

mod assembly;
mod disguise;
mod endpoints;
mod placement;

use std::sync::Arc;

use portico_api::{Diagnostic, Name, ObjectId};
use portico_incremental::{Collation, Index, Pass, Reads, Step};
use portico_model::{Cluster, Endpoints, Hostname, Match, Rule, Wasm};

use self::assembly::{AssembledHost, Assembler};
use self::placement::{PlacedRule, PlacedRules, Placement};
use crate::backend_tls::{BackendTlsStage, Use};
use crate::fault::{Fault, Place};
use crate::gateway::{GatewayStage, ListenerId};
use crate::inputs::Inputs;
use crate::policy::PolicyStage;
use crate::route::RouteStage;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct HostKey {
    pub(crate) listener: Arc<ListenerId>,
    hostname: Hostname,
}

/// The rules of the routes that name one hostname on one listener, in order of precedence.
type Group = PlacedRules;

/// Whether every request meets one of these rules. Such a rule comes last, or nearly.
fn is_total(group: &Group) -> bool {
    group.iter().rev().any(|placed| placed.rule.matcher == Match::EVERYTHING)
}

#[derive(Default)]
pub(crate) struct HostStage {
    placements: Step<ObjectId, Placement>,
    pub(crate) accepted_routes: Index<Arc<ListenerId>, ObjectId>,
    groups: Collation<HostKey, Arc<PlacedRule>>,
    open_groups: Index<Arc<ListenerId>, HostKey>,
    allowances: Step<Arc<ListenerId>, usize>,
    listener_hosts: Index<HostKey, Arc<ListenerId>>,
    pub(crate) hosts: Step<HostKey, AssembledHost>,
    cut_hosts: Index<Arc<ListenerId>, HostKey>,
    routes_by_tls_use: Index<Use, ObjectId>,
    /// A row for each use, so that a policy's report does not depend on every route behind it.
    tls_uses: Step<Use, ()>,
    pub(crate) tls_uses_by_policy: Index<Name, Use>,
    used_clusters: Index<(Name, Arc<Cluster>), ObjectId>,
    pub(crate) used_modules: Index<(Name, Arc<Wasm>), ObjectId>,
    /// By Gateway and cluster.
    pub(crate) endpoints: Step<(Name, Arc<Cluster>), Arc<Endpoints>>,
}

impl HostStage {
    pub(crate) fn run(
        &mut self,
        pass: &mut Pass,
        inputs: &Inputs,
        gateways: &GatewayStage,
        routes: &RouteStage,
        policies: &PolicyStage,
        backend_tls: &BackendTlsStage,
    ) {
        self.placements.run("placement", pass, &*routes.parents, |reads, id| {
            placement::place(inputs, gateways, routes, policies, backend_tls, reads, id)
        });
        self.accepted_routes.follow(pass, &self.placements, |_, placement| placement.accepting_listeners());

        self.groups.follow(pass, &self.placements, Placement::rules_by_host, |a, b| a.order(b));
        self.open_groups
            .follow(pass, &self.groups, |key, group| (!is_total(group)).then(|| key.listener.clone()));
        self.allowances.run("copy allowance", pass, &self.open_groups, |reads, listener| {
            Some(assembly::allowance(reads.count(&self.open_groups, listener)))
        });

        let facets = &gateways.facets;
        self.listener_hosts.follow(pass, &facets.serving, |listener, serving| {
            [HostKey { listener: listener.clone(), hostname: serving.hostname.clone() }]
        });
        let assembler = Assembler { facets, groups: &self.groups, allowances: &self.allowances };
        self.hosts.run("host", pass, (&*self.groups, &self.listener_hosts), |reads, key| {
            assembler.host(reads, key)
        });
        self.cut_hosts.follow(pass, &self.hosts, |key, host| host.is_cut.then(|| key.listener.clone()));

        self.routes_by_tls_use.follow(pass, &self.placements, |_, placement| placement.tls_uses.clone());
        self.tls_uses.run("backend TLS use", pass, &self.routes_by_tls_use, |_, _| Some(()));
        self.tls_uses_by_policy.follow(pass, &self.tls_uses, |used, ()| [used.policy.clone()]);

        self.used_modules.follow(pass, &self.placements, |_, placement| placement.uses(Rule::modules));
        self.used_clusters.follow(pass, &self.placements, |_, placement| placement.uses(Rule::clusters));
        self.endpoints.run("endpoints", pass, &self.used_clusters, |reads, (_, cluster)| {
            Some(Arc::new(endpoints::of(inputs, reads, cluster)))
        });
    }

    /// The rules of a route that a proxy refused in the form that placing gave them.
    pub(crate) fn rejected_rules(&self, inputs: &Inputs, reads: &mut Reads, route: &ObjectId) -> &[Fault] {
        // Asking for rejections first keeps the reports of all other routes from depending on their placements.
        let placement = reads.get(&inputs.rejections, route).and_then(|_| reads.get(&self.placements, route));
        placement.map_or(&[], |placement| &placement.rejected)
    }

    /// Says so where a listener's hosts need more copied rules than they may have.
    pub(crate) fn cut_warning(
        &self,
        reads: &mut Reads,
        listener: &Arc<ListenerId>,
        place: &Place,
    ) -> Option<Diagnostic> {
        let example = &reads.members(&self.cut_hosts, listener).next()?.hostname;
        let count = reads.count(&self.cut_hosts, listener);
        let allowance = reads.get(&self.allowances, listener)?;
        let message = format!(
            "{count} of this listener's hosts, such as `{example}`, fall through to only the first {allowance} rules \
             of wildcard and hostless routes; requests for the other rules get 404 there"
        );
        Some(place.warning(
            "fall-through-limit",
            message,
            "give those routes their hostnames, or each host a rule for `/`",
        ))
    }
}

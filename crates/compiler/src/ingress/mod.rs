//! Ingresses, in two stages around the Gateways'.
//!
//! The first finds each `class`, the Gateway that serves it, which may be an `implied` one, and its `member`s. The
//! second makes a `site` of all that a class serves under one hostname, with the `rules` for each listener.

mod class;
mod config_map;
mod implied;
mod member;
pub(crate) mod report;
mod rules;
mod site;
mod streams;
mod termination;
mod warnings;

use std::sync::Arc;

use itertools::Itertools;
use portico_api::{Diagnostic, Kind, Name, ObjectId, Str};
use portico_incremental::{Collation, Index, Pass, Projection, Reads, Step};
use portico_model::{Cluster, Hostname, Need, PortId, Trust};

pub(crate) use self::class::Class;
pub(crate) use self::implied::{fallback_secret, settle_gateways};
use self::member::Member;
pub(crate) use self::site::Lodging;
use self::site::Site;
pub(crate) use self::termination::Guest;
use crate::backend_tls::{BackendTlsStage, Use};
use crate::fault::Fault;
use crate::gateway::{GatewayStage, ListenerId};
use crate::host::HostKey;
use crate::inputs::Inputs;
use crate::policy::PolicyStage;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct SiteKey {
    class: Str,
    address: Address,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Address {
    Host(Hostname),
    /// Of a TCP or UDP service.
    Port(PortId),
}

/// Its rows of classes are by name.
#[derive(Default)]
pub(crate) struct ClassStage {
    written: Index<Str, Name>,
    defaults: Index<(), Name>,
    /// In files, where a class need not be written: the Ingresses that name each.
    named: Index<Str, Name>,
    in_use: Step<Str, ()>,
    all_in_use: Index<(), Str>,
    classless: Index<(), Name>,
    default: Step<(), Str>,
    defaulted: Index<Str, ()>,
    parameters_by_name: Index<Str, Name>,
    /// Each of Portico's, as it would be were it alone.
    wishes: Step<Str, Result<Arc<Class>, Fault>>,
    rivals: Index<Name, Str>,
    classes: Step<Str, Result<Arc<Class>, Fault>>,
    pub(crate) class_ids: Index<ObjectId, Str>,
    by_gateway: Index<Name, Str>,
    members: Step<Name, Member>,
    pub(crate) member_ids: Index<ObjectId, Name>,
    /// The Secrets that may hold a certificate to serve or to show.
    pub(crate) secrets: Index<Name, Name>,
}

impl ClassStage {
    pub(crate) fn run(&mut self, pass: &mut Pass, inputs: &Inputs) {
        let is_partial = inputs.settings.is_partial();
        self.written.follow(pass, &inputs.ingress_classes, |name, _| [name.name.clone()]);
        self.defaults.follow(pass, &inputs.ingress_classes, |_, class| class.spec.is_default.then_some(()));
        self.named.follow(pass, &inputs.ingresses, |_, ingress| {
            ingress.spec.class().filter(|_| is_partial).cloned()
        });
        self.in_use.run("class in use", pass, &self.named, |_, _| Some(()));
        self.all_in_use.follow(pass, &self.in_use, |_, ()| [()]);
        self.classless
            .follow(pass, &inputs.ingresses, |_, ingress| ingress.spec.class().is_none().then_some(()));
        self.default.run("default class", pass, &self.classless, |reads, ()| {
            class::default(inputs, reads, &self.defaults, &self.all_in_use)
        });
        self.defaulted.follow(pass, &self.default, |(), class| [class.clone()]);
        self.parameters_by_name.follow(pass, &inputs.ingress_parameters, |name, _| [name.name.clone()]);

        self.wishes.run(
            "ingress class",
            pass,
            (&self.written, (&*self.in_use, &self.defaulted)),
            |reads, name| {
                let is_used = !is_partial
                    || reads.get(&self.in_use, name).is_some()
                    || reads.count(&self.defaulted, name) > 0;
                class::compile(inputs, reads, name, &self.parameters_by_name, is_used)
            },
        );
        self.rivals.follow(pass, &self.wishes, |_, class| Some(class.as_ref().ok()?.gateway.clone()));
        self.classes.run("class rivalry", pass, &*self.wishes, |reads, name| {
            let class = reads.get(&self.wishes, name)?.clone();
            Some(class.and_then(|class| {
                let rivals =
                    reads.members(&self.rivals, &class.gateway).filter(|other| *other != name).collect_vec();
                let rivals = rivals
                    .into_iter()
                    .filter_map(|other| reads.get(&self.wishes, other)?.as_deref().ok())
                    .collect_vec();
                class.defend(inputs, reads, &rivals).map(|()| class)
            }))
        });
        self.class_ids
            .follow(pass, &self.classes, |name, _| [ObjectId::new(Kind::IngressClass, "", name.clone())]);
        self.by_gateway.follow(pass, &self.classes, |_, class| Some(class.as_ref().ok()?.gateway.clone()));

        self.members.run("ingress", pass, &*inputs.ingresses, |reads, name| {
            let ingress = reads.get(&inputs.ingresses, name)?;
            let class = ingress.spec.class().or_else(|| reads.get(&self.default, &()))?;
            Some(Member::new(ingress, class, reads.get(&self.classes, class)?.as_deref().ok()))
        });
        self.member_ids.follow(pass, &self.members, |name, _| [name.of_kind(Kind::Ingress)]);
        self.secrets.follow(pass, &self.members, |_, member| member.secrets.iter().cloned());
    }

    /// The classes that a Gateway serves. No two have a port in common.
    pub(crate) fn served_by(&self, reads: &mut Reads, gateway: &Name) -> Vec<&Class> {
        reads.members(&self.by_gateway, gateway).filter_map(|name| self.class(reads, name)).collect()
    }

    fn class(&self, reads: &mut Reads, name: &Str) -> Option<&Class> {
        reads.get(&self.classes, name)?.as_deref().ok()
    }
}

/// What a site may read.
pub(crate) struct Earlier<'a> {
    pub(crate) inputs: &'a Inputs,
    pub(crate) classes: &'a ClassStage,
    pub(crate) gateways: &'a GatewayStage,
    pub(crate) policies: &'a PolicyStage,
    pub(crate) backend_tls: &'a BackendTlsStage,
}

#[derive(Default)]
pub(crate) struct SiteStage {
    members: Index<SiteKey, Name>,
    of_classes: Index<SiteKey, Str>,
    sites: Step<SiteKey, Site>,
    pub(crate) lodgings: Projection<HostKey, Arc<Lodging>>,
    pub(crate) by_listener: Index<Arc<ListenerId>, SiteKey>,
    /// By Gateway.
    pub(crate) guests: Collation<Name, Arc<Guest>>,
    /// These are by Gateway, too.
    pub(crate) trusts: Projection<(Name, Str), Arc<Trust>>,
    pub(crate) secrets: Index<(Name, Name), SiteKey>,
    pub(crate) clusters: Index<(Name, Arc<Cluster>), SiteKey>,
    pub(crate) needs: Index<(Name, Need), SiteKey>,
    pub(crate) tls_uses: Index<Use, SiteKey>,
    /// A report reads these, which few changes touch, and not its sites.
    notes: Projection<(ObjectId, SiteKey), Vec<Diagnostic>>,
    noted: Index<ObjectId, (ObjectId, SiteKey)>,
}

impl SiteStage {
    pub(crate) fn run(&mut self, pass: &mut Pass, earlier: &Earlier) {
        let key = |class: &Str, address| SiteKey { class: class.clone(), address };
        self.members.follow(pass, &earlier.classes.members, |_, member| {
            member.hostnames().map(|hostname| key(&member.class, Address::Host(hostname.clone())))
        });
        self.of_classes.follow(pass, &earlier.classes.classes, |name, class| {
            class.iter().flat_map(|class| class.addresses()).map(|address| key(name, address))
        });
        self.sites.run("site", pass, (&self.members, &self.of_classes), |reads, key| {
            let class = earlier.classes.class(reads, &key.class)?;
            match &key.address {
                Address::Host(hostname) => site::compile(earlier, reads, class, hostname, &self.members),
                Address::Port(port) => streams::compile(earlier, reads, class, *port),
            }
        });
        self.lodgings
            .follow(pass, &self.sites, |_, site| site.lodgings.iter().map(|it| (it.key.clone(), it.clone())));
        self.by_listener
            .follow(pass, &self.sites, |_, site| site.lodgings.iter().map(|it| it.key.listener.clone()));
        self.guests.follow(
            pass,
            &self.sites,
            |site| site.guest.iter().map(|guest| (guest.holder.gateway.clone(), guest)),
            |a, b| (a.port, &a.hostname).cmp(&(b.port, &b.hostname)),
        );
        self.trusts.follow(pass, &self.sites, |_, site| {
            let guest = site.guest.as_ref()?;
            guest
                .trust
                .as_ref()
                .map(|trust| ((guest.holder.gateway.clone(), trust.name.clone()), trust.clone()))
        });
        self.secrets.follow(pass, &self.sites, |_, site| site.secrets.iter().cloned());
        self.clusters.follow(pass, &self.sites, |_, site| site.uses(|rule| rule.clusters().cloned()));
        self.needs.follow(pass, &self.sites, |_, site| site.uses(|rule| rule.needs()));
        self.tls_uses.follow(pass, &self.sites, |_, site| site.tls_uses.iter().cloned());
        self.notes.follow(pass, &self.sites, |key, site| {
            let by_object = site
                .diagnostics
                .iter()
                .filter_map(|it| Some((it.object.clone()?, it.clone())))
                .into_group_map();
            by_object.into_iter().map(|(object, notes)| ((object, key.clone()), notes))
        });
        self.noted.follow(pass, &self.notes, |(object, _), _| [object.clone()]);
    }

    fn diagnostics(&self, reads: &mut Reads, object: &ObjectId) -> Vec<Diagnostic> {
        let keys = reads.members(&self.noted, object);
        keys.filter_map(|key| reads.get(&self.notes, key)).flatten().cloned().collect()
    }
}

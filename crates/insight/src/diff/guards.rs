//! Whether a rule's guards are the same, stricter or weaker than they were.

use std::mem::discriminant;
use std::net::{IpAddr, Ipv6Addr};
use std::sync::Arc;

use itertools::Itertools;
use portico_compiler::Served;
use portico_model::{
    Access, ApiKeys, Guard, Limit, Limits, Login, Network, Passwords, ProxyId, Rule, Str, Trait,
};

use crate::explain::{allows, traits};
use crate::journey::STRANGER;
use crate::settings::{self, GLOBAL_LIMIT, LOCAL_LIMIT, NOWHERE};

/// Each with the guard's position before, or else after.
#[derive(Default)]
pub(super) struct Shift {
    pub(super) removed: Vec<usize>,
    pub(super) added: Vec<usize>,
    /// Those that cannot be shown to refuse all that they did.
    pub(super) weakened: Vec<usize>,
    pub(super) tightened: Vec<usize>,
    pub(super) is_reordered: bool,
    /// An address whose requests show it.
    pub(super) client: Option<IpAddr>,
}

impl Shift {
    pub(super) fn is_same(&self) -> bool {
        [&self.removed, &self.added, &self.weakened, &self.tightened].iter().all(|it| it.is_empty())
            && !self.is_reordered
    }
}

pub(super) fn compare(served: [&Served; 2], guards: [&[Guard]; 2]) -> Shift {
    let [old, new] =
        [0, 1].map(|side| guards[side].iter().map(|it| anonymous(served[side], it)).collect_vec());
    let (mut shift, mut left) = (Shift::default(), new.iter().enumerate().collect_vec());
    let mut take = |is_wanted: &dyn Fn(&Guard) -> bool| {
        left.iter().position(|(_, it)| is_wanted(it)).map(|at| left.remove(at))
    };
    let kept = old.iter().map(|before| take(&|after| after == before).map(|(at, _)| at)).collect_vec();
    shift.is_reordered = !kept.iter().flatten().is_sorted();
    for (position, before) in old.iter().enumerate().filter(|(at, _)| kept[*at].is_none()) {
        let after = take(&|after| discriminant(after) == discriminant(before)).map(|(_, guard)| guard);
        let (verdict, client) = judge(Some(before), after);
        shift.client =
            if verdict == Verdict::Weaker { client.or(shift.client) } else { shift.client.or(client) };
        match (verdict, after) {
            (Verdict::Same, _) => {}
            (_, None) => shift.removed.push(position),
            (Verdict::Weaker, _) => shift.weakened.push(position),
            (Verdict::Stricter, _) => shift.tightened.push(position),
        }
    }
    for (position, after) in left {
        let (verdict, client) = judge(None, Some(after));
        shift.client = shift.client.or(client);
        shift.added.extend((verdict != Verdict::Same).then_some(position));
    }
    shift
}

#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Same,
    Stricter,
    /// Or not known to be otherwise.
    Weaker,
}

fn judge(old: Option<&Guard>, new: Option<&Guard>) -> (Verdict, Option<IpAddr>) {
    if let (Some(old), Some(new)) = (by_address(old), by_address(new)) {
        let admits = |access: Option<&Access>, client: &IpAddr| {
            access.is_none_or(|it| {
                allows(it, |it| Some(matches!(it, Trait::Address(network) if network.contains(client))))
                    == Some(true)
            })
        };
        let networks = old
            .into_iter()
            .chain(new)
            .flat_map(traits)
            .filter_map(|it| if let Trait::Address(it) = it { Some(it) } else { None });
        let clients = [STRANGER]
            .into_iter()
            .chain(networks.flat_map(edges))
            .chain([Ipv6Addr::LOCALHOST.into()])
            .collect_vec();
        let gains =
            |from, to| clients.iter().copied().find(|client| !admits(from, client) && admits(to, client));
        return match (gains(old, new), gains(new, old)) {
            (Some(client), _) => (Verdict::Weaker, Some(client)),
            (None, Some(client)) => (Verdict::Stricter, Some(client)),
            (None, None) => (Verdict::Same, None),
        };
    }
    let is_stricter = match (old, new) {
        (None, _) => true,
        (Some(Guard::ApiKeys(old)), Some(Guard::ApiKeys(new))) => {
            new.clients.iter().all(|it| old.clients.contains(it))
                && ApiKeys { clients: old.clients.clone(), ..ApiKeys::clone(new) } == **old
        }
        (Some(Guard::Passwords(old)), Some(Guard::Passwords(new))) => {
            new.users.reveal().lines().all(|line| old.users.reveal().lines().contains(&line))
                && Passwords { users: old.users.clone(), ..Passwords::clone(new) } == **old
        }
        // Another key for the cookies only ends the sessions.
        (Some(Guard::Login(old)), Some(Guard::Login(new))) => {
            Login { cookie_secret: old.cookie_secret.clone(), ..Login::clone(new) } == **old
        }
        _ => false,
    };
    (if is_stricter { Verdict::Stricter } else { Verdict::Weaker }, None)
}

/// The aspects of those rate limits that refuse all that they did.
pub(super) fn tightened_limits(old: &Rule, new: &Rule) -> Vec<&'static str> {
    let (Some(old), Some(new)) = (&old.action.handling, &new.action.handling) else { return Vec::new() };
    let is_within = |old: &Limit, new: &Limit| {
        (&old.conditions, &old.distinctions) == (&new.conditions, &new.distinctions)
            && new.requests <= old.requests
            && new.period >= old.period
            && new.burst.unwrap_or(new.requests) <= old.burst.unwrap_or(old.requests)
            && (old.only_observes || !new.only_observes)
    };
    let holds = |old: &Limits, new: &Limits| {
        old.limits.iter().all(|old| new.limits.iter().any(|it| is_within(old, it)))
    };
    let local = old.local_limits.as_ref().zip(new.local_limits.as_ref()).filter(|(old, new)| holds(old, new));
    let global = (old.global_limits.as_ref().zip(new.global_limits.as_ref()))
        .filter(|(old, new)| holds(&old.limits, &new.limits) && (new.fails_closed || !old.fails_closed));
    local.map(|_| LOCAL_LIMIT).into_iter().chain(global.map(|_| GLOBAL_LIMIT)).collect()
}

/// `Some` for rules that go by addresses alone, and for no guard at all.
fn by_address(guard: Option<&Guard>) -> Option<Option<&Access>> {
    match guard {
        None => Some(None),
        Some(Guard::Access(access)) => {
            traits(access).all(|it| matches!(it, Trait::Address(_))).then_some(Some(access))
        }
        Some(_) => None,
    }
}

/// Rules on addresses change their answer only here.
fn edges(network: &Network) -> impl Iterator<Item = IpAddr> + use<> {
    let moved = |address: IpAddr, by: i8| match address {
        IpAddr::V4(it) => IpAddr::V4(it.to_bits().wrapping_add_signed(by.into()).into()),
        IpAddr::V6(it) => IpAddr::V6(it.to_bits().wrapping_add_signed(by.into()).into()),
    };
    let (first, last) = (network.network(), network.broadcast());
    [moved(first, 1), first, last, moved(last, 1), moved(first, -1)].into_iter()
}

/// The same after its policy has been renamed, or its lists put in another order.
pub(super) fn anonymous(served: &Served, guard: &Guard) -> Guard {
    let mut guard = guard.clone();
    for cluster in guard.clusters_mut() {
        *cluster = settings::anonymous(served, cluster).into();
    }
    match &mut guard {
        Guard::Lua(script) => Arc::make_mut(script).origin = NOWHERE,
        Guard::Processor(processor) => Arc::make_mut(processor).origin = NOWHERE,
        Guard::ExternalAuth(auth) => Arc::make_mut(auth).origin = NOWHERE,
        Guard::Subrequest(call) => Arc::make_mut(call).origin = NOWHERE,
        Guard::Login(login) => Arc::make_mut(login).origin = NOWHERE,
        Guard::Closed(origin) => *origin = NOWHERE,
        Guard::Wasm(wasm) => {
            let wasm = Arc::make_mut(wasm);
            (wasm.origin, wasm.proxy) =
                (NOWHERE, ProxyId { namespace: Str::default(), name: Str::default() });
        }
        Guard::ApiKeys(keys) => {
            let keys = Arc::make_mut(keys);
            keys.origin = NOWHERE;
            keys.clients.sort();
        }
        Guard::Passwords(passwords) => {
            let passwords = Arc::make_mut(passwords);
            passwords.origin = NOWHERE;
            passwords.users =
                portico_model::Confidential::new(&passwords.users.reveal().lines().sorted().join("\n"));
            passwords.waived_for.sort();
        }
        Guard::Jwt(jwt) => {
            let jwt = Arc::make_mut(jwt);
            jwt.origin = NOWHERE;
            jwt.providers.iter_mut().for_each(|provider| provider.audiences.sort());
            // Access rules tell several apart by name.
            if let [only] = &mut jwt.providers[..] {
                only.name = Str::default();
            }
            jwt.providers.sort();
        }
        Guard::Access(access) => {
            let access = Arc::make_mut(access);
            access.origin = NOWHERE;
            for rule in &mut access.rules {
                for wanted in rule.demands.iter_mut().flatten() {
                    if let Trait::Claim(claim) = wanted {
                        claim.guard = NOWHERE;
                    }
                }
                rule.demands.iter_mut().for_each(|traits| traits.sort());
                rule.demands.sort();
            }
            access.rules.chunk_by_mut(|a, b| a.allows == b.allows).for_each(<[_]>::sort);
        }
    }
    guard
}

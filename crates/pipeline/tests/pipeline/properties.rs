//! The same objects give the same result, however they came to be there.

use std::collections::{BTreeMap, BTreeSet};

use portico_api::{Object, ObjectId};
use portico_model::ProxyId;
use portico_xds::{Resource, ResourceType};
use rand::seq::{IteratorRandom, SliceRandom};

use crate::generate::Generator;
use crate::rig::Rig;

/// Objects that change at random.
pub(crate) struct World {
    generator: Generator,
    objects: BTreeMap<ObjectId, Object>,
}

impl World {
    pub(crate) fn new(seed: u64) -> Self {
        let mut generator = Generator::new(seed);
        let objects = generator.objects().into_iter().map(|object| (object.id().clone(), object)).collect();
        Self { generator, objects }
    }

    pub(crate) fn objects(&self) -> Vec<Object> {
        self.objects.values().cloned().collect()
    }

    /// Puts an object, removes one, or answers a check.
    pub(crate) fn step(&mut self, rig: &mut Rig) {
        if self.generator.chance(0.25)
            && let Some(check) = rig.checks.iter().choose(&mut self.generator.rng)
        {
            rig.answer(check.clone());
        } else if self.generator.chance(0.2)
            && let Some(id) = self.objects.keys().choose(&mut self.generator.rng).cloned()
        {
            self.objects.remove(&id);
            rig.pipeline.compiler_mut().remove(&id);
        } else {
            let object = self.generator.object();
            self.objects.insert(object.id().clone(), object.clone());
            rig.pipeline.compiler_mut().put(object);
        }
    }
}

/// `PORTICO_TEST_SEEDS=1000` searches further.
pub(crate) fn seeds(default: u64) -> impl Iterator<Item = u64> {
    let count = std::env::var("PORTICO_TEST_SEEDS").map_or(default, |count| count.parse().unwrap());
    // The output of a test that fails ends with its seed.
    (0..count).inspect(|seed| println!("seed {seed}"))
}

/// A slot keeps the policies that have left it, so only its being there counts.
fn comparable<'r>(
    all: impl Iterator<Item = (&'r ProxyId, &'r Resource)>,
) -> Vec<(&'r ProxyId, &'r str, Option<&'r Resource>)> {
    all.map(|(proxy, it)| {
        (proxy, it.name.as_str(), Some(it).filter(|it| it.r#type != ResourceType::Extension))
    })
    .collect()
}

/// Compares both what the pipeline holds and what its outputs add up to.
fn assert_same(rig: &Rig, fresh: &Rig) {
    for id in rig.reports.keys().chain(fresh.reports.keys()) {
        assert_eq!(rig.reports.get(id), fresh.reports.get(id), "{id:?}");
    }
    assert_eq!(comparable(rig.sent()), comparable(fresh.sent()));
    let held = |rig: &Rig| Vec::from_iter(rig.pipeline.resources().map(|(proxy, it)| (proxy.clone(), it)));
    let (held, fresh_held) = (held(rig), held(fresh));
    assert_eq!(
        comparable(held.iter().map(|(proxy, it)| (proxy, it))),
        comparable(fresh_held.iter().map(|(proxy, it)| (proxy, it)))
    );
    assert!(rig.pipeline.compiler().reports().eq(&fresh.reports));
    assert_eq!(rig.pipeline.compiler().passed_over(), fresh.pipeline.compiler().passed_over());
}

#[test]
fn after_any_changes_the_result_equals_a_fresh_compile() {
    for seed in seeds(30) {
        let mut world = World::new(seed);
        let mut rig = Rig::new(world.objects());
        for _ in 0..8 {
            for _ in 0..10 {
                world.step(&mut rig);
                if world.generator.chance(0.6) {
                    rig.run();
                }
            }
            rig.settle();
            assert_same(&rig, &Rig::settled(world.objects()));
        }
    }
}

#[test]
fn arrival_order_changes_no_byte() {
    for seed in seeds(30) {
        let mut world = World::new(seed);
        let mut objects = world.objects();
        objects.shuffle(&mut world.generator.rng);
        let mut one_by_one = Rig::new([]);
        for object in objects.clone() {
            one_by_one.put(object);
        }
        one_by_one.settle();

        let sorted = Rig::settled(world.objects());
        assert_same(&one_by_one, &sorted);
        assert_same(&Rig::settled(objects), &sorted);
    }
}

#[test]
fn removing_every_object_leaves_nothing() {
    for seed in seeds(10) {
        let mut world = World::new(seed);
        let mut objects = world.objects();
        let mut rig = Rig::new(objects.clone());
        objects.shuffle(&mut world.generator.rng);
        for object in objects {
            rig.run();
            rig.pipeline.compiler_mut().remove(object.id());
        }
        rig.run();
        assert_same(&rig, &Rig::new([]));
        assert!(rig.checks.is_empty());
    }
}

/// Or the properties above could hold for want of anything to compare.
#[test]
fn generated_objects_reach_every_feature() {
    let mut missing = BTreeSet::from([
        "weighted_clusters",
        "request_mirror_policies",
        "regex_rewrite",
        "redirect",
        "safe_regex",
        "query_parameters",
        "grpc",
        "filter_context",
        "misdirected",
        "server_names",
        "lb_endpoints",
        "private_key",
        "max_connect_attempts",
        "transport_protocol",
        "udp_listener_config",
        "modulo",
        "require_client_certificate",
        "sni",
        "requirement_map",
        "rate_limits",
        "principals",
        "quic_options",
        "outlier_detection",
        "local_reply_config",
        "tls_context",
        "role",
        "regex_value_rewrite",
        "hash_policy",
    ]);
    let mut types = BTreeSet::new();
    for seed in 0..200 {
        let rig = Rig::settled(World::new(seed).objects());
        for (_, resource) in rig.pipeline.resources() {
            let json = portico_envoy::to_json(resource.r#type.type_url(), &resource.body.to_vec())
                .unwrap()
                .to_string();
            missing.retain(|feature| !json.contains(&format!("\"{feature}\"")));
            types.insert(resource.r#type);
        }
        if missing.is_empty() {
            break;
        }
    }
    assert_eq!(missing, BTreeSet::new());
    assert_eq!(types, BTreeSet::from(ResourceType::ALL));
}

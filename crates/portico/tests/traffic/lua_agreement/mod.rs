//! The sandbox's imitation of Envoy, held against the real one.
//!
//! A `trial` sends the same exchanges through the same script on both sides, with `wire` as Envoy's client and
//! backends. It compares what each call gave, as `recorder.lua` writes it down, and every message that came out.
//! The scripts are in `probes/`, and those that `generator` makes up.

mod generator;
mod situation;
mod subject;
mod trial;
mod wire;

use std::collections::{BTreeMap, BTreeSet};

use portico_lua::{Exchange, Rehearsal};
use portico_model::ScriptCheck;
use portico_model::ValidationMode::{Disabled, Strict};

use self::situation::{Phases, SITUATIONS};
use self::subject::{Case, Subject};
use self::trial::Rig;

/// Each runs in both phases and in every situation.
const PROBES: &str = concat!(
    include_str!("probes/objects.lua"),
    include_str!("probes/headers.lua"),
    include_str!("probes/flow.lua"),
    include_str!("probes/state.lua"),
    include_str!("probes/signatures.lua")
);

#[tokio::test]
async fn the_table_has_envoys_types_and_methods() {
    const LISTING: &str = "function probes.list()
      for class, metatable in envoy_classes() do
        for name in next, metatable do
          if name ~= '__index' and name ~= '__gc' then note(class .. ' ' .. name) end
        end
      end
    end";
    let subject = Subject::new("registry", Disabled, LISTING);
    let mut rig = Rig::start(&[&subject]).await;
    let case = Case { probe: "list", phases: Phases::Request, situation: &SITUATIONS[0] };
    let transcript = rig.transcript_in_envoy(&subject, &case).await;

    let mut listed = BTreeMap::<_, BTreeSet<_>>::new();
    for (class, name) in transcript.iter().filter_map(|line| line.split_once(' ')) {
        listed.entry(class).or_default().insert(name);
    }
    assert_eq!(listed, portico_lua::inventory());
}

#[tokio::test]
async fn every_method_does_the_same_in_both() {
    let subjects = [Subject::new("strict", Strict, PROBES), Subject::new("lax", Disabled, PROBES)];
    let mut rig = Rig::start(&subjects.each_ref()).await;
    let probes = PROBES.lines().filter_map(|line| line.strip_prefix("function probes.")?.split('(').next());
    let mut cases = Vec::new();
    for probe in probes {
        for phases in [Phases::Request, Phases::Response] {
            cases.extend(SITUATIONS.iter().map(|situation| Case { probe, phases, situation }));
        }
    }
    for subject in &subjects {
        rig.compare(subject, &cases).await;
    }

    let called = rig.expect_agreement();
    let inventory = portico_lua::inventory();
    // No script can hold an iterator, whose only methods are those for logging.
    let held = inventory.iter().filter(|(class, _)| !class.ends_with("Iterator"));
    let methods = held.flat_map(|(class, methods)| methods.iter().map(move |name| format!("{class} {name}")));
    let unprobed: Vec<_> = methods.filter(|method| !called.contains(method)).collect();
    assert!(unprobed.is_empty(), "no probe calls {unprobed:?}");
}

#[tokio::test]
async fn generated_scripts_do_the_same_in_both() {
    let subject = |seed| Subject::new(&format!("seed-{seed}"), Disabled, &generator::script(seed));
    let subjects: Vec<_> = (0..200).map(subject).collect();
    let mut rig = Rig::start(&Vec::from_iter(&subjects)).await;
    let cases =
        SITUATIONS.each_ref().map(|situation| Case { probe: "generated", phases: Phases::Both, situation });
    for subject in &subjects {
        rig.compare(subject, &cases).await;
    }
    rig.expect_agreement();
}

#[test]
fn a_rehearsal_tells_a_good_signature_from_a_bad_one() {
    const SIGNATURE: &str = "3046022100e7a6b0e946b00cf67d0539e3ad41e9c3f512380556b5fdb44becf63e9874e893\
        0221008c7c1ae854e3c4b0b38b200bb5977e1491a0eb4df355ec229a22a1edf77c28a1";
    let exchange = |signature: &str| {
        let mut request = SITUATIONS[0].request("shop.test", "");
        request
            .headers
            .extend([("x-signature".into(), signature.into()), ("x-signed".into(), "hello".into())]);
        Exchange { request, response: SITUATIONS[0].response(), ..Exchange::default() }
    };
    let program = include_str!("../../../../lua/tests/cases/accept/verify_signature.lua").into();
    let check = ScriptCheck { program, ..ScriptCheck::default() };
    let rehearsal =
        Rehearsal { check, fail_open: false, exchanges: [SIGNATURE, "00", ""].map(exchange).into() };
    let outcomes = portico_lua::rehearse(subject::sandbox(), rehearsal).unwrap().outcomes;
    let statuses: Vec<_> = outcomes.iter().map(|outcome| &outcome.response.headers[0].1).collect();
    assert_eq!(statuses, ["200", "401", "401"]);
}

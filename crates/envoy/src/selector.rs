//! Short ways to write Envoy's generic matcher, which picks an action by a list of tests.

use envoy_types::pb::xds::core::v3::TypedExtensionConfig;
use envoy_types::pb::xds::r#type::matcher::v3::matcher::matcher_list::predicate::{
    MatchType, PredicateList, SinglePredicate, single_predicate,
};
use envoy_types::pb::xds::r#type::matcher::v3::matcher::matcher_list::{FieldMatcher, Predicate};
use envoy_types::pb::xds::r#type::matcher::v3::matcher::{MatcherList, MatcherType, OnMatch, on_match};
use envoy_types::pb::xds::r#type::matcher::v3::string_matcher::MatchPattern;
use envoy_types::pb::xds::r#type::matcher::v3::{Matcher, StringMatcher};
use envoy_types::util::pack_any;
use prost::Name;

/// The first case that holds gives the action.
pub(crate) fn first_of(cases: impl IntoIterator<Item = (Predicate, OnMatch)>) -> Matcher {
    let cases = cases
        .into_iter()
        .map(|(test, action)| FieldMatcher { predicate: Some(test), on_match: Some(action) });
    let list = Some(MatcherList { matchers: cases.collect() }).filter(|list| !list.matchers.is_empty());
    Matcher { matcher_type: list.map(MatcherType::MatcherList), on_no_match: None }
}

pub(crate) fn action(name: &str, config: impl Name) -> OnMatch {
    OnMatch { on_match: Some(on_match::OnMatch::Action(extension(name, config))), ..Default::default() }
}

pub(crate) fn starts_with(input: impl Name, prefix: String) -> Predicate {
    with_prefix(input, prefix, false)
}

pub(crate) fn starts_in_any_case(input: impl Name, prefix: String) -> Predicate {
    with_prefix(input, prefix, true)
}

fn with_prefix(input: impl Name, prefix: String, ignore_case: bool) -> Predicate {
    let text = StringMatcher { match_pattern: Some(MatchPattern::Prefix(prefix)), ignore_case };
    single(input, single_predicate::Matcher::ValueMatch(text))
}

pub(crate) fn passes(input: impl Name, test: impl Name) -> Predicate {
    single(input, single_predicate::Matcher::CustomMatch(extension("test", test)))
}

/// Of at least one.
pub(crate) fn any(tests: Vec<Predicate>) -> Predicate {
    join(tests, MatchType::OrMatcher)
}

/// Of at least one.
pub(crate) fn all(tests: Vec<Predicate>) -> Predicate {
    join(tests, MatchType::AndMatcher)
}

fn join(mut tests: Vec<Predicate>, joint: fn(PredicateList) -> MatchType) -> Predicate {
    // Envoy refuses a list of one.
    if tests.len() == 1 {
        tests.remove(0)
    } else {
        Predicate { match_type: Some(joint(PredicateList { predicate: tests })) }
    }
}

fn single(input: impl Name, matcher: single_predicate::Matcher) -> Predicate {
    let test = SinglePredicate { input: Some(extension("input", input)), matcher: Some(matcher) };
    Predicate { match_type: Some(MatchType::SinglePredicate(test)) }
}

/// The matcher's API has a type of its own for this.
fn extension(name: &str, config: impl Name) -> TypedExtensionConfig {
    TypedExtensionConfig { name: name.into(), typed_config: Some(pack_any(config)) }
}

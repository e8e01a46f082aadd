//! Changes to the headers of requests and responses.

use envoy_types::pb::envoy::config::common::mutation_rules::v3::{HeaderMutation, header_mutation};
use envoy_types::pb::envoy::config::core::v3::header_value_option::HeaderAppendAction;
use envoy_types::pb::envoy::config::core::v3::{HeaderValue, HeaderValueOption, TypedExtensionConfig};
use envoy_types::pb::envoy::extensions::filters::http::header_mutation::v3 as filter;
use envoy_types::pb::envoy::r#type::matcher::v3::StringMatcher;
use portico_model::{Action, Backend, HeaderChanges, Str};

use crate::proto::extension;

#[derive(Default)]
pub(crate) struct Changes {
    pub(crate) request: Edits,
    pub(crate) response: Edits,
}

/// Envoy removes, then overwrites, then appends.
#[derive(Default)]
pub(crate) struct Edits {
    pub(crate) remove: Vec<String>,
    pub(crate) add: Vec<HeaderValueOption>,
}

impl Changes {
    pub(crate) fn of(action: &Action) -> Self {
        Self { request: Edits::of(&action.request_headers), response: Edits::of(&action.response_headers) }
    }

    /// The action's changes and then the backend's, as one set. Left to itself, Envoy applies the backend's
    /// first.
    pub(crate) fn through(action: &Action, backend: &Backend) -> Self {
        Self {
            request: Edits::of(&compose(&action.request_headers, &backend.request_headers)),
            response: Edits::of(&compose(&action.response_headers, &backend.response_headers)),
        }
    }
}

impl Edits {
    pub(crate) fn of(changes: &HeaderChanges) -> Self {
        let overwritten = changes.set.iter().map(|(name, value)| set(name, value));
        let appended = changes.add.iter().map(|(name, value)| add(name, value));
        Self {
            remove: changes.remove.iter().map(Str::to_string).collect(),
            add: overwritten.chain(appended).collect(),
        }
    }
}

/// For filters, which take their changes in this form.
pub(crate) fn mutations(changes: &HeaderChanges) -> Vec<HeaderMutation> {
    let Edits { remove, add } = Edits::of(changes);
    remove.iter().map(|name| removal(name)).chain(add.into_iter().map(append)).collect()
}

pub(crate) fn removal(name: &str) -> HeaderMutation {
    HeaderMutation { action: Some(header_mutation::Action::Remove(name.into())) }
}

pub(crate) fn removal_of_all(names: StringMatcher) -> HeaderMutation {
    let matching = header_mutation::RemoveOnMatch { key_matcher: Some(names) };
    HeaderMutation { action: Some(header_mutation::Action::RemoveOnMatch(matching)) }
}

pub(crate) fn append(header: HeaderValueOption) -> HeaderMutation {
    HeaderMutation { action: Some(header_mutation::Action::Append(header)) }
}

pub(crate) fn settings(
    request: impl IntoIterator<Item = HeaderMutation>,
    response: impl IntoIterator<Item = HeaderMutation>,
) -> filter::HeaderMutation {
    let (request_mutations, response_mutations) = (Vec::from_iter(request), Vec::from_iter(response));
    let mutations = Some(filter::Mutations { request_mutations, response_mutations, ..Default::default() });
    filter::HeaderMutation { mutations, ..Default::default() }
}

pub(crate) fn filter(
    name: &str,
    request: impl IntoIterator<Item = HeaderMutation>,
    response: impl IntoIterator<Item = HeaderMutation>,
) -> TypedExtensionConfig {
    extension(name, settings(request, response))
}

pub(crate) fn set(name: &str, value: &str) -> HeaderValueOption {
    option(name, value, HeaderAppendAction::OverwriteIfExistsOrAdd)
}

pub(crate) fn add(name: &str, value: &str) -> HeaderValueOption {
    option(name, value, HeaderAppendAction::AppendIfExistsOrAdd)
}

/// For formats of Portico's making, never a user's text. A header whose value comes out empty is left out.
pub(crate) fn set_format(name: &str, format: &str) -> HeaderValueOption {
    let header = HeaderValue { key: name.into(), value: format.into(), ..Default::default() };
    HeaderValueOption { header: Some(header), ..set(name, format) }
}

fn option(name: &str, value: &str, action: HeaderAppendAction) -> HeaderValueOption {
    HeaderValueOption {
        // Envoy reads a value as a format, in which `%ENVIRONMENT(NAME)%` would show the proxy's secrets.
        header: Some(HeaderValue { key: name.into(), value: value.replace('%', "%%"), ..Default::default() }),
        append_action: action.into(),
        keep_empty_value: value.is_empty(),
        ..Default::default()
    }
}

pub(crate) fn compose(first: &HeaderChanges, second: &HeaderChanges) -> HeaderChanges {
    let survives = |(name, _): &&(Str, Str)| {
        !second.remove.contains(name) && second.set.iter().all(|(overwritten, _)| overwritten != name)
    };
    HeaderChanges {
        set: first.set.iter().filter(survives).chain(&second.set).cloned().collect(),
        add: first.add.iter().filter(survives).chain(&second.add).cloned().collect(),
        remove: first.remove.iter().chain(&second.remove).cloned().collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pairs(names: &[&str], value: &str) -> Vec<(Str, Str)> {
        names.iter().map(|&name| (name.into(), value.into())).collect()
    }

    #[test]
    fn a_value_is_never_a_format() {
        assert_eq!(set("a", "5% %HOSTNAME%").header.unwrap().value, "5%% %%HOSTNAME%%");
    }

    #[test]
    fn later_changes_undo_earlier_ones() {
        let rule =
            HeaderChanges { set: pairs(&["a"], "rule"), add: pairs(&["b", "c"], "rule"), remove: vec![] };
        let backend = HeaderChanges {
            set: pairs(&["b"], "backend"),
            add: pairs(&["c"], "backend"),
            remove: vec!["a".into()],
        };
        let add = [pairs(&["c"], "rule"), pairs(&["c"], "backend")].concat();
        assert_eq!(compose(&rule, &backend), HeaderChanges { add, ..backend });
    }
}

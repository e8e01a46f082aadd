//! Error pages.

use std::ops::RangeInclusive;

use envoy_types::pb::envoy::config::core::v3::TypedExtensionConfig;
use envoy_types::pb::envoy::extensions::filters::http::custom_response::v3::CustomResponse;
use envoy_types::pb::envoy::extensions::http::custom_response::local_response_policy::v3::LocalResponsePolicy;
use envoy_types::pb::envoy::r#type::matcher::v3::{
    HttpResponseLocalReplyMatchInput, HttpResponseStatusCodeMatchInput,
};
use envoy_types::pb::google::protobuf::Any;
use envoy_types::util::pack_any;
use portico_model::{Handling, Page, Pages};

use crate::proto::{extension, inline, uint32};
use crate::{headers, selector};

pub(super) fn filter(handling: &Handling) -> Option<TypedExtensionConfig> {
    let pages = handling.pages.as_ref().filter(|it| !it.pages.is_empty())?;
    Some(extension(pages.origin.path(), CustomResponse::default()))
}

pub(crate) fn settings(pages: &Pages) -> Any {
    let case = |page: &Page| {
        let statuses = page.replaces.iter().flat_map(prefixes);
        let status = selector::any(
            statuses.map(|it| selector::starts_with(HttpResponseStatusCodeMatchInput {}, it)).collect(),
        );
        let source = page
            .is_for_own
            .map(|it| selector::starts_with(HttpResponseLocalReplyMatchInput {}, it.to_string()));
        let policy = LocalResponsePolicy {
            body: page.body.as_deref().and_then(inline),
            status_code: page.status.and_then(|status| uint32(status.into())),
            response_headers_to_add: headers::Edits::of(&page.headers).add,
            ..Default::default()
        };
        (selector::all([status].into_iter().chain(source).collect()), selector::action("page", policy))
    };
    pack_any(CustomResponse {
        custom_response_matcher: Some(selector::first_of(pages.pages.iter().map(case))),
    })
}

/// The fewest that the statuses of the range start with, and no others.
fn prefixes(range: &RangeInclusive<u16>) -> Vec<String> {
    let (mut next, mut prefixes) = (*range.start(), Vec::new());
    while range.contains(&next) {
        let width = [100, 10]
            .into_iter()
            .find(|width| next.is_multiple_of(*width) && range.contains(&(next + width - 1)));
        let width = width.unwrap_or(1);
        prefixes.push((next / width).to_string());
        next += width;
    }
    prefixes
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_range_of_statuses_is_cut_at_whole_tens_and_hundreds() {
        assert_eq!(super::prefixes(&(389..=511)), ["389", "39", "4", "50", "510", "511"]);
    }
}

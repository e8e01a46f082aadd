//! The HTTPRouteFilter that an `ExtensionRef` names.

use portico_api::Kind;
use portico_api::gateway::ObjectReference;
use portico_api::route_filter::{self as api, HttpRouteFilterSpec, Substitution};
use portico_model::{HostRewrite, HostSource, PathRewrite, Target};

use super::filter::Effects;
use super::headers;
use super::rule::RuleScope;
use crate::fault::{Fault, Place};
use crate::{content, re2, value};

impl RuleScope<'_> {
    /// A filter is never skipped, so one that cannot be had closes the rule.
    pub(super) fn extension(&mut self, reference: &ObjectReference, place: &Place) -> Effects {
        self.find_extension(reference, place).unwrap_or_else(|fault| {
            self.close(fault);
            Effects::default()
        })
    }

    fn find_extension(&mut self, reference: &ObjectReference, place: &Place) -> Result<Effects, Fault> {
        if !reference.is_to(Kind::HttpRouteFilter) {
            let message = format!("Portico has no filter of kind `{}`", reference.kind_and_group());
            let help = "remove the filter; until then the rule answers 500, since a filter is never skipped";
            return Err(place.fault("InvalidKind", "invalid-kind", message, help));
        }
        let id = reference.resolve(place.object.namespace()).of_kind(Kind::HttpRouteFilter);
        let filter = self.reads.get(&self.inputs.route_filters, &id.name);
        let filter = filter.ok_or_else(|| place.missing(&self.inputs.settings, "BackendNotFound", &id))?;
        self.effects_of(&filter.spec, &Place::new(&id, "spec")).map_err(|mut fault| {
            fault.diagnostic.message = format!("in {id}: {}", fault.diagnostic.message);
            fault.with_reason("UnsupportedValue")
        })
    }

    fn effects_of(&mut self, spec: &HttpRouteFilterSpec, place: &Place) -> Result<Effects, Fault> {
        let mut effects = Effects::default();
        if let Some(rewrite) = &spec.url_rewrite {
            let place = place.field("urlRewrite");
            let path = rewrite
                .path
                .as_ref()
                .map(|it| path(&it.replace_regex_match, &place.field("path.replaceRegexMatch")));
            let source =
                rewrite.hostname.as_ref().map(|spec| host(spec, &place.field("hostname"))).transpose()?;
            let forwards_old = rewrite.append_x_forwarded_host.unwrap_or(true);
            effects.path_rewrite = path.transpose()?;
            effects.host_rewrite = source.map(|source| HostRewrite { source, forwards_old }.into());
        }
        if let Some(response) = &spec.direct_response {
            let (body, headers) =
                content::response(self.inputs, self.reads, response, &place.field("directResponse"))?;
            effects.answer = Some(Target::Reply { status: response.status_code.unwrap_or(200), body });
            effects.response_headers = headers;
        }
        Ok(effects)
    }
}

fn host(spec: &api::HostRewrite, place: &Place) -> Result<HostSource, Fault> {
    match (spec.r#type.as_str(), &spec.header) {
        ("Header", Some(name)) => Ok(HostSource::Header(headers::name(name, &place.field("header"))?)),
        ("Header", None) => Err(place.invalid("type Header needs `header`", "name the header")),
        ("Backend", _) => Ok(HostSource::Endpoint),
        (other, _) => Err(place.field("type").unknown_value(other, "Header or Backend")),
    }
}

fn path(Substitution { pattern, substitution }: &Substitution, place: &Place) -> Result<PathRewrite, Fault> {
    value::regex(pattern, &place.field("pattern"))?;
    let (groups, place) = (re2::groups(pattern), place.field("substitution"));
    let mut characters = substitution.chars();
    while let Some(character) = characters.next() {
        if !character.is_ascii_graphic() {
            return Err(place.invalid(format!("a path cannot hold {character:?}"), "percent-encode it"));
        }
        let is_known =
            |next: char| next == '\\' || next.to_digit(10).is_some_and(|group| group as usize <= groups);
        if character == '\\' && !characters.next().is_some_and(is_known) {
            let message = format!("a `\\` must name a group, and the pattern has {groups}");
            return Err(place.invalid(message, "write `\\1` for the first group"));
        }
    }
    Ok(PathRewrite::Regex { pattern: pattern.clone(), to: substitution.clone() })
}

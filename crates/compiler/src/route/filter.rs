//! The filters of a rule or of one backend.

use std::sync::Arc;

use portico_api::Str;
use portico_api::gateway::{Filter, PathModifier, RequestMirror, RequestRedirect};
use portico_model::{
    Cors, Guard, HeaderChanges, HostRewrite, HostSource, Mirror, PathRewrite, Redirect, Scheme, Target,
};

use super::rule::RuleScope;
use super::{cors, headers, matching};
use crate::fault::{Fault, Place};

const KNOWN: &str = "RequestHeaderModifier, ResponseHeaderModifier, RequestMirror, RequestRedirect, \
    URLRewrite, CORS, ExternalAuth or ExtensionRef";

/// What a list of filters does in all.
#[derive(Default)]
pub(super) struct Effects {
    pub(super) request_headers: HeaderChanges,
    pub(super) response_headers: HeaderChanges,
    pub(super) mirrors: Vec<Mirror>,
    /// A redirect or a direct response.
    pub(super) answer: Option<Target>,
    pub(super) host_rewrite: Option<Box<HostRewrite>>,
    pub(super) path_rewrite: Option<PathRewrite>,
    pub(super) cors: Option<Arc<Cors>>,
    pub(super) guards: Vec<Guard>,
}

impl Effects {
    /// For what filters of more than one type can do.
    fn add(&mut self, other: Self, place: &Place) -> Result<(), Fault> {
        fn once<T>(slot: &mut Option<T>, value: Option<T>, what: &str, place: &Place) -> Result<(), Fault> {
            match value.and_then(|value| slot.replace(value)) {
                Some(_) => Err(incompatible(format!("an earlier filter already {what}"), place)),
                None => Ok(()),
            }
        }
        once(&mut self.answer, other.answer, "answers the request", place)?;
        once(&mut self.host_rewrite, other.host_rewrite, "rewrites the host", place)?;
        once(&mut self.path_rewrite, other.path_rewrite, "rewrites the path", place)?;
        self.response_headers.set.extend(other.response_headers.set);
        self.response_headers.add.extend(other.response_headers.add);
        self.response_headers.remove.extend(other.response_headers.remove);
        Ok(())
    }
}

impl RuleScope<'_> {
    /// `owner` is the place of the rule or backend that holds `filters`.
    pub(super) fn filters(&mut self, filters: &[Filter], owner: &Place) -> Result<Effects, Fault> {
        let mut effects = Effects::default();
        for (index, filter) in filters.iter().enumerate() {
            let place = owner.item("filters", index);
            if let Some(earlier) = filters[..index].iter().find(|earlier| clash(earlier, filter)) {
                let message = format!("{} cannot follow {}", filter.r#type, earlier.r#type);
                return Err(incompatible(message, &place));
            }
            self.apply(&mut effects, filter, &place)?;
        }
        Ok(effects)
    }

    fn apply(&mut self, effects: &mut Effects, filter: &Filter, place: &Place) -> Result<(), Fault> {
        match filter.r#type.as_str() {
            "RequestHeaderModifier" => {
                let (spec, place) =
                    settings(&filter.request_header_modifier, place, "requestHeaderModifier")?;
                effects.request_headers = headers::compile(spec, &place)?;
            }
            "ResponseHeaderModifier" => {
                let (spec, place) =
                    settings(&filter.response_header_modifier, place, "responseHeaderModifier")?;
                effects.add(
                    Effects { response_headers: headers::compile(spec, &place)?, ..Effects::default() },
                    &place,
                )?;
            }
            "RequestMirror" => {
                let (spec, place) = settings(&filter.request_mirror, place, "requestMirror")?;
                effects.mirrors.extend(self.mirror(spec, &place));
            }
            "RequestRedirect" => {
                let (spec, place) = settings(&filter.request_redirect, place, "requestRedirect")?;
                let answer = Some(Target::Redirect(self.redirect(spec, &place)?.into()));
                effects.add(Effects { answer, ..Effects::default() }, &place)?;
            }
            "URLRewrite" => {
                let (spec, place) = settings(&filter.url_rewrite, place, "urlRewrite")?;
                let source = spec.hostname.clone().map(HostSource::Literal);
                let host_rewrite = source.map(|source| HostRewrite { source, forwards_old: false }.into());
                let path_rewrite = self.path(spec.path.as_ref(), &place, false)?;
                effects.add(Effects { host_rewrite, path_rewrite, ..Effects::default() }, &place)?;
            }
            "CORS" => {
                let (spec, place) = settings(&filter.cors, place, "cors")?;
                effects.cors = Some(Arc::new(cors::compile(spec, &place)?));
            }
            "ExternalAuth" => {
                let (spec, place) = settings(&filter.external_auth, place, "externalAuth")?;
                effects.guards.extend(self.external_auth(spec, &place)?);
            }
            "ExtensionRef" => {
                let (reference, place) = settings(&filter.extension_ref, place, "extensionRef")?;
                effects.add(self.extension(reference, &place), &place)?;
            }
            other => return Err(place.field("type").unknown_value(other, KNOWN)),
        }
        Ok(())
    }

    /// A mirror that does not resolve is left out, and the request is served without it.
    fn mirror(&mut self, spec: &RequestMirror, place: &Place) -> Option<Mirror> {
        let cluster = self.cluster(&spec.backend_ref, &place.field("backendRef"))?;
        let (numerator, denominator) = match (&spec.fraction, spec.percent) {
            (Some(fraction), _) => (fraction.numerator, fraction.denominator.unwrap_or(100).max(1)),
            (None, percent) => (percent.unwrap_or(100), 100),
        };
        (numerator > 0).then(|| Mirror {
            cluster,
            numerator: numerator.min(denominator),
            denominator,
            host: None,
        })
    }

    fn redirect(&self, spec: &RequestRedirect, place: &Place) -> Result<Redirect, Fault> {
        let status = spec.status_code.unwrap_or(302);
        if !matches!(status, 301 | 302 | 303 | 307 | 308) {
            return Err(place
                .field("statusCode")
                .unknown_value(&status.to_string(), "301, 302, 303, 307 or 308"));
        }
        let scheme = match spec.scheme.as_deref() {
            None => None,
            Some("http") => Some(Scheme::Http),
            Some("https") => Some(Scheme::Https),
            Some(other) => return Err(place.field("scheme").unknown_value(other, "http or https")),
        };
        let path = self.path(spec.path.as_ref(), place, true)?;
        Ok(Redirect { status, scheme, hostname: spec.hostname.clone(), port: spec.port, path })
    }

    fn path(
        &self,
        spec: Option<&PathModifier>,
        filter: &Place,
        is_redirect: bool,
    ) -> Result<Option<PathRewrite>, Fault> {
        let Some(spec) = spec else { return Ok(None) };
        let place = filter.field("path");
        Ok(Some(match spec.r#type.as_str() {
            "ReplaceFullPath" => PathRewrite::Full(literal_path(
                &spec.replace_full_path,
                &place.field("replaceFullPath"),
                is_redirect,
            )?),
            "ReplacePrefixMatch" => {
                let from = self.only_prefix().ok_or_else(|| {
                    let message =
                        "ReplacePrefixMatch needs a rule with exactly one match, of type PathPrefix";
                    place.unsupported(message, "give each prefix a rule of its own")
                })?;
                let to = literal_path(&spec.replace_prefix_match, &place.field("replacePrefixMatch"), false)?;
                PathRewrite::Prefix { from, to: matching::segments(&to) }
            }
            other => {
                return Err(place
                    .field("type")
                    .unknown_value(other, "ReplaceFullPath or ReplacePrefixMatch"));
            }
        }))
    }
}

fn incompatible(message: String, place: &Place) -> Fault {
    place.fault("IncompatibleFilters", "incompatible-filters", message, "keep one of them")
}

fn clash(earlier: &Filter, later: &Filter) -> bool {
    match (earlier.r#type.as_str(), later.r#type.as_str()) {
        ("RequestRedirect", "URLRewrite") | ("URLRewrite", "RequestRedirect") => true,
        ("RequestMirror" | "ExternalAuth" | "ExtensionRef", _) => false,
        (earlier, later) => earlier == later,
    }
}

fn settings<'s, 'p, T>(
    spec: &'s Option<Box<T>>,
    filter: &Place<'p>,
    field: &str,
) -> Result<(&'s T, Place<'p>), Fault> {
    match spec {
        Some(spec) => Ok((spec, filter.field(field))),
        None => Err(filter.unsupported("the filter has no settings", format!("add `{field}`"))),
    }
}

pub(crate) fn literal_path(text: &Option<Str>, place: &Place, may_have_query: bool) -> Result<Str, Fault> {
    let path = text.clone().filter(|text| !text.is_empty()).unwrap_or(Str::new_static("/"));
    let is_unfit =
        |character: &char| !character.is_ascii_graphic() || (!may_have_query && "?#".contains(*character));
    let (message, help) = match path.chars().find(is_unfit) {
        Some(character) => (format!("a path cannot hold {character:?}"), "percent-encode it".to_owned()),
        None if !path.starts_with('/') => {
            ("a path must start with `/`".to_owned(), format!("write `/{path}`"))
        }
        None => return Ok(path),
    };
    Err(place.fault("UnsupportedValue", "invalid-path", message, help))
}

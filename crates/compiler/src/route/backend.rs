//! A rule's backends.

use std::sync::Arc;

use portico_api::gateway::{BackendRef, ObjectReference};
use portico_model::{Backend, BackendFilters, Cluster, Target};

use super::filter::Effects;
use super::rule::RuleScope;
use crate::fault::{Fault, Place};

impl RuleScope<'_> {
    /// `None` for a backend of weight 0.
    pub(super) fn backend(&mut self, spec: &BackendRef, place: &Place) -> Result<Option<Backend>, Fault> {
        let cluster = self.cluster(&spec.target, place);
        let Effects {
            request_headers,
            response_headers,
            mirrors,
            answer,
            host_rewrite,
            path_rewrite,
            cors,
            guards,
        } = self.filters(&spec.filters, place)?;
        if cors.is_some() || !guards.is_empty() {
            let message = "CORS and ExternalAuth act before a backend is chosen";
            return Err(place.field("filters").unsupported(message, "move the filter to the rule"));
        }
        let redirect = match answer {
            None => None,
            Some(Target::Redirect(redirect)) => Some(redirect),
            Some(_) => {
                let message = "a direct response has no backend";
                return Err(place.field("filters").unsupported(message, "move the filter to the rule"));
            }
        };
        let filters = BackendFilters { mirrors, redirect, host_rewrite, path_rewrite };
        let (request_headers, response_headers) = (request_headers.into(), response_headers.into());
        let weight = spec.weight.unwrap_or(1);
        Ok((weight > 0).then_some(Backend {
            cluster,
            weight,
            request_headers,
            response_headers,
            filters: filters.into(),
        }))
    }

    /// Notes the fault where a reference does not resolve.
    pub(super) fn cluster(&mut self, reference: &ObjectReference, place: &Place) -> Option<Arc<Cluster>> {
        let resolved = crate::backend::resolve(self.inputs, self.reads, reference, place);
        resolved.map(Arc::new).map_err(|fault| self.unresolved.push(fault)).ok()
    }
}

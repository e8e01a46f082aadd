//! Settings that stand once in a route table, however many routes use them.
//!
//! A filter looks its settings up by its own name, in the route and then in the table. So they always arrive together
//! with their routes. A guard's filter that finds none refuses every request.

use std::collections::HashMap;
use std::sync::Arc;

use envoy_types::pb::envoy::config::route::v3::RouteConfiguration;
use envoy_types::pb::google::protobuf::Any;
use portico_model::{Action, ApiKeys, Guard, Origin, Pages, Passwords, Rule, Script};
use prost::Message;

use crate::security::{api_keys, passwords};
use crate::traffic::pages;
use crate::{lua, own};

#[derive(Clone, PartialEq, Eq)]
pub enum Entry {
    Script(Arc<Script>),
    ApiKeys(Arc<ApiKeys>),
    Passwords(Arc<Passwords>),
    Pages(Arc<Pages>),
    /// Portico's script.
    Own,
}

impl Entry {
    /// Those that the rule's table must have.
    pub fn of(rule: &Rule) -> impl Iterator<Item = Self> {
        rule.guards.iter().filter_map(Self::of_guard).chain(Self::of_action(&rule.action))
    }

    pub(crate) fn of_guard(guard: &Guard) -> Option<Self> {
        match guard {
            Guard::Lua(script) => Some(Self::Script(script.clone())),
            Guard::ApiKeys(keys) => Some(Self::ApiKeys(keys.clone())),
            Guard::Passwords(passwords) => Some(Self::Passwords(passwords.clone())),
            Guard::Subrequest(_) => Some(Self::Own),
            _ => None,
        }
    }

    pub(crate) fn of_action(action: &Action) -> impl Iterator<Item = Self> + use<> {
        let pages =
            action.handling.as_ref().and_then(|it| it.pages.clone()).filter(|it| !it.pages.is_empty());
        pages.map(Self::Pages).into_iter().chain(own::is_needed(action).then_some(Self::Own))
    }

    pub fn origin(&self) -> &Origin {
        match self {
            Self::Script(script) => &script.origin,
            Self::ApiKeys(keys) => &keys.origin,
            Self::Passwords(passwords) => &passwords.origin,
            Self::Pages(pages) => &pages.origin,
            Self::Own => &own::ORIGIN,
        }
    }

    /// As a piece of a route table.
    pub fn encode(&self) -> Vec<u8> {
        RouteConfiguration { typed_per_filter_config: HashMap::from([self.settings()]), ..Default::default() }
            .encode_to_vec()
    }

    /// With the name of their filter.
    pub(crate) fn settings(&self) -> (String, Any) {
        let settings = match self {
            Self::Script(script) => lua::settings(script),
            Self::ApiKeys(keys) => api_keys::settings(keys),
            Self::Passwords(passwords) => passwords::settings(passwords),
            Self::Pages(pages) => pages::settings(pages),
            Self::Own => own::settings(),
        };
        (self.origin().path(), settings)
    }
}

//! A policy's status as the API server stores it, with every controller's entries.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Str;
use crate::gateway::ParentReference;

/// What controllers made of the policy.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PolicyStatus {
    /// One entry for each Gateway whose traffic the policy applies to.
    #[schemars(length(max = 16))]
    pub ancestors: Vec<PolicyAncestor>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PolicyAncestor {
    /// The Gateway.
    pub ancestor_ref: ParentReference,
    /// The controller that wrote this entry.
    pub controller_name: Str,
    /// `Accepted` says whether the policy is in force there.
    #[schemars(length(max = 8))]
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["type"]))]
    pub conditions: Vec<Condition>,
}

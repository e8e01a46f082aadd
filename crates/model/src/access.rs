//! The guard that allows or denies.

use crate::{HeaderMatch, Network, Origin, Str};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Access {
    pub origin: Origin,
    /// The first that matches decides.
    pub rules: Vec<AccessRule>,
    pub allows_the_rest: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AccessRule {
    pub allows: bool,
    /// A request must have at least one trait of each list. No list is empty.
    pub demands: Vec<Vec<Trait>>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Trait {
    Address(Network),
    Header(HeaderMatch),
    Claim(Claim),
    /// RE2, against the whole subject of the client's certificate.
    Subject(Str),
}

/// Of a token that an earlier guard has verified.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Claim {
    pub guard: Origin,
    pub provider: Str,
    pub path: Vec<Str>,
    /// Whether the claim is a list that has the value, and not the value itself.
    pub is_list: bool,
    pub value: Str,
}

//! Lua scripts, and what checking them finds.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Origin, Str};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Script {
    /// The policy, and the script's field in it. No two scripts of one rule share it.
    pub origin: Origin,
    pub source: Arc<str>,
    /// A JSON object with sorted keys, which the script reads through `filterContext()`.
    pub context: Option<Arc<str>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum ValidationMode {
    #[default]
    Strict,
    InsecureSyntax,
    Disabled,
}

/// All that a [`Verdict`] depends on.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ScriptCheck {
    pub source: Arc<str>,
    /// As in [`Script`].
    pub context: Option<Arc<str>>,
    pub mode: ValidationMode,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Verdict {
    /// Any of these refuses the script.
    pub errors: Vec<Finding>,
    pub warnings: Vec<Finding>,
}

impl Verdict {
    pub fn is_accepted(&self) -> bool {
        self.errors.is_empty()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    /// Stable, in kebab case, and starts with `lua-`.
    pub code: Str,
    pub message: String,
    pub help: String,
    /// From 1. `None` where the fault is the whole script's.
    pub line: Option<u32>,
    /// From 1, in characters.
    pub column: Option<u32>,
}

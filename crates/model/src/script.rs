//! Lua scripts, and what checking them finds.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::hash::Hash;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Cluster, LuaRules, Origin, Str};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Script {
    /// The policy, and the script's field in it. No two scripts of one rule share it.
    pub origin: Origin,
    pub program: Program,
    pub context: Context,
    pub rules: Arc<LuaRules>,
    /// What `httpCall` may call, by the names that the script uses.
    pub backends: BTreeMap<Str, Arc<Cluster>>,
    /// Whether a request goes on after its handler has thrown.
    pub fail_open: bool,
}

impl Script {
    /// All that decides whether a proxy can load it.
    pub fn as_loaded(&self) -> impl Hash {
        // Secret values are plain strings, which a proxy always takes.
        (&self.program, &self.rules, &self.context.open)
    }
}

/// A script's text, with that of its modules.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Program {
    pub main: Arc<str>,
    /// By the dotted name that `require` takes. None is named `main`.
    pub modules: BTreeMap<Str, Arc<str>>,
}

impl Program {
    /// Every text with the name of its module. The entry point has none, and comes first.
    pub fn sources(&self) -> impl Iterator<Item = (Option<&Str>, &Arc<str>)> {
        std::iter::once((None, &self.main)).chain(self.modules.iter().map(|(name, text)| (Some(name), text)))
    }

    /// What Lua's messages call a module, or without one the entry point.
    pub fn file_name(module: Option<&str>) -> String {
        format!("{}.lua", module.unwrap_or("main"))
    }
}

impl From<&str> for Program {
    fn from(main: &str) -> Self {
        Self { main: main.into(), modules: BTreeMap::new() }
    }
}

/// What a script reads through `filterContext()`.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Context {
    /// A JSON object with sorted keys.
    open: Option<Arc<str>>,
    secrets: BTreeMap<Str, Arc<str>>,
}

impl Context {
    pub fn new(open: Map<String, Value>, secrets: BTreeMap<Str, Arc<str>>) -> Self {
        let open = (!open.is_empty()).then(|| {
            let mut open = Value::Object(open);
            open.sort_all_objects();
            open.to_string().into()
        });
        Self { open, secrets }
    }

    /// All of them, the secret ones too.
    pub fn values(&self) -> Map<String, Value> {
        let open = self.open.as_deref().and_then(|json| serde_json::from_str(json).ok());
        let mut values: Map<String, Value> = open.unwrap_or_default();
        values.extend(self.secrets.iter().map(|(key, value)| (key.to_string(), value.as_ref().into())));
        values
    }

    /// By key. Nothing that people read may show these values.
    pub fn secrets(&self) -> &BTreeMap<Str, Arc<str>> {
        &self.secrets
    }
}

impl From<Map<String, Value>> for Context {
    fn from(open: Map<String, Value>) -> Self {
        Self::new(open, BTreeMap::new())
    }
}

/// Leaves the secret values out, so that no log can hold them.
impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Context").field("open", &self.open).field("secrets", &self.secrets.keys()).finish()
    }
}

/// All that a [`Verdict`] depends on, but for the files and variables that `rules` grant.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ScriptCheck {
    pub program: Program,
    pub context: Context,
    pub rules: Arc<LuaRules>,
    /// The names that `httpCall` may use. A script that is checked without its policy may use any.
    pub backends: Option<BTreeSet<Str>>,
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
    /// Where `line` is: in one of [`Program::modules`], in the file at this absolute path, or else in the entry
    /// point.
    pub module: Option<Str>,
    /// From 1. `None` where the fault is the whole script's.
    pub line: Option<u32>,
    /// From 1, in characters.
    pub column: Option<u32>,
}

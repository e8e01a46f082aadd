//! A script and the parts that it needs, as one text.

use std::sync::LazyLock;

use itertools::Itertools;
use portico_model::{LuaRules, Program, Script, ValidationMode};

use crate::literal::{list, map, quote};
use crate::{GLOBALS, INSTRUMENT, JSON, LIBRARIES, MAX_CALLS, RESERVED_PREFIXES};

type Needs = fn(&Script) -> bool;

/// Gives the parts a copy of the globals, since a script that has the real ones may replace any of them.
const OWN_GLOBALS: &str =
    "local own = {} for name, value in next, _G do own[name] = value end setfenv(1, own)";

/// In the order in which they run.
const PARTS: [(&str, Needs); 11] = [
    (include_str!("lua/coroutines.lua"), |_| true),
    (INSTRUMENT, is_strict),
    (include_str!("lua/meter.lua"), is_strict),
    (include_str!("lua/confined.lua"), is_strict),
    (include_str!("lua/hazards.lua"), is_strict),
    (include_str!("lua/framing.lua"), is_strict),
    (include_str!("lua/files.lua"), reads_files),
    (include_str!("lua/trusted.lua"), |script| !is_strict(script)),
    (include_str!("lua/secrets.lua"), |script| !script.context.secrets().is_empty()),
    (include_str!("lua/methods.lua"), |_| true),
    (include_str!("lua/handlers.lua"), |_| true),
];

/// The source for Envoy's Lua filter. `name` starts every line that it logs, and its error if it cannot load.
pub fn wrap(script: &Script, name: &str) -> String {
    static COMPACT: LazyLock<[String; PARTS.len()]> = LazyLock::new(|| PARTS.map(|(part, _)| compact(part)));
    let needed = COMPACT.iter().zip(PARTS).filter(|(_, (_, needs))| needs(script));
    let parts = needed.map(|(part, _)| format!("(function(...)\n{part}\nend)(runtime);"));
    let settings = settings(script, name).join(",\n");
    format!("{OWN_GLOBALS}\nlocal runtime = {{{settings}}};\n{}", parts.format("\n"))
}

fn settings(script: &Script, name: &str) -> Vec<String> {
    let Script { origin, program, context, rules, backends, fail_open } = script;
    let counter = format!("policy.{}.{}.errors", origin.namespace, origin.name.replace('.', "_"));
    let may_mention = |word| may_mention(program, rules, word);
    let mut settings = vec![
        format!("name = {}", quote(name)),
        format!("main = {}", quote(&program.main)),
        format!("modules = {}", map(&program.modules)),
        format!("backends = {}", map(backends.iter().map(|(name, cluster)| (name, cluster.name())))),
        format!("secret_keys = {}", list(context.secrets().keys())),
        format!("counter = {}", quote(&counter)),
        format!("fail_open = {fail_open}"),
        format!("may_use_coroutines = {}", may_mention("coroutine")),
        format!("may_stream = {}", may_mention("bodyChunks") || may_mention("trailers")),
    ];
    if may_mention("json") {
        static SETTING: LazyLock<String> = LazyLock::new(|| format!("json = {}", quote(&compact(JSON))));
        settings.push(SETTING.clone());
    }
    if is_strict(script) {
        settings.extend([
            format!("globals = {}", list(GLOBALS)),
            format!("libraries = {}", list(LIBRARIES)),
            format!("reserved_prefixes = {}", list(RESERVED_PREFIXES)),
            format!("may_set_bytes = {}", may_mention("setBytes")),
            format!("max_calls = {MAX_CALLS}"),
            format!("variables = {}", list(&rules.allowed_env_vars)),
        ]);
    }
    if reads_files(script) {
        settings.push(format!("paths = {}", list(&rules.allowed_paths)));
        settings.push(format!("protected_paths = {}", list(LuaRules::PROTECTED_PATHS)));
    }
    settings
}

fn is_strict(script: &Script) -> bool {
    script.rules.mode == ValidationMode::Strict
}

fn reads_files(script: &Script) -> bool {
    is_strict(script) && !script.rules.allowed_paths.is_empty()
}

/// Spares a script the cost of what it cannot be using. A `require` may bring text that is not at hand.
pub fn may_mention(program: &Program, rules: &LuaRules, word: &str) -> bool {
    let sees_all = rules.mode == ValidationMode::Strict && rules.allowed_paths.is_empty();
    let mentions = |word| program.sources().any(|(_, text)| text.contains(word));
    mentions(word) || (!sees_all || word == "json") && mentions("require")
}

fn compact(part: &str) -> String {
    part.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("--")).join("\n")
}

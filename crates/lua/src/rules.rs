//! What `Strict` allows and forbids. The analysis refuses by these lists, and the simulation sets its traps by them.

pub(crate) use portico_lua_runtime::GLOBALS;
use portico_lua_runtime::LIBRARIES;
use portico_model::{Finding, LuaRules};

use crate::finding::Code;

pub(crate) struct Ban {
    /// A global, `library.member` or `handle:method`.
    pub name: &'static str,
    code: Code,
    why: &'static str,
    help: &'static str,
    lifted_by: Option<Grant>,
}

/// A list in `strictValidation`. With anything in it, a script gets the functions that use it.
#[derive(Clone, Copy)]
enum Grant {
    Paths,
    Variables,
}

const PASS_IT_IN: &str =
    "pass what the script needs in `filterContext`, or ask a service with `handle:httpCall`";
const WRITE_IT_OUT: &str =
    "write the code as a function in the script; keep data in tables or `filterContext`";
const ROUTE_BY_RULE: &str = "choose the backend with a match in the route, or answer with a redirect";
const USES_FILES: &str = "uses the proxy's files";
const LOADS_CODE: &str = "loads code that cannot be checked";

pub(crate) const BANS: &[Ban] = &[
    banned(
        "getfenv",
        "reaches the environments of other functions",
        "use `_G` or the name itself: `getfenv(1).name` becomes `name`",
    ),
    banned(
        "setfenv",
        "replaces the environment of a function",
        "pass the table as an argument: `setfenv(f, env); f()` becomes `f(env)`, and `f` reads `env.name`",
    ),
    banned(
        "newproxy",
        "makes userdata whose finalizer runs outside any request",
        "use a table: `newproxy(true)` becomes `setmetatable({}, {})`, and `newproxy()` becomes `{}`",
    ),
    banned(
        "module",
        "replaces the script's environment",
        "use a local table: `module(\"name\")` becomes `local M = {}`, and `function f()` becomes `function M.f()`",
    ),
    forbidden("io", USES_FILES, "log with `handle:logInfo`, and pass data in `filterContext`")
        .unless(Grant::Paths),
    forbidden("debug", "reaches into the Lua runtime", "remove it: Envoy's log names the line of an error"),
    forbidden("ffi", "calls native code", "use the `string` and `bit` libraries"),
    forbidden("jit", "controls the Lua runtime", "remove it: Envoy always runs LuaJIT"),
    forbidden("package", LOADS_CODE, WRITE_IT_OUT),
    forbidden("load", LOADS_CODE, WRITE_IT_OUT),
    forbidden("loadstring", LOADS_CODE, WRITE_IT_OUT),
    forbidden("loadfile", LOADS_CODE, WRITE_IT_OUT),
    forbidden("dofile", LOADS_CODE, WRITE_IT_OUT),
    forbidden("string.dump", "makes bytecode", "pass the function itself"),
    forbidden("string.buffer", "hands out raw pointers", "collect the pieces and use `table.concat`"),
    forbidden("os.execute", "starts a process", PASS_IT_IN),
    forbidden("os.exit", "ends the proxy", "end the request with `handle:respond`"),
    forbidden("os.getenv", "reads the proxy's environment", PASS_IT_IN).unless(Grant::Variables),
    forbidden("os.remove", USES_FILES, PASS_IT_IN).unless(Grant::Paths),
    forbidden("os.rename", USES_FILES, PASS_IT_IN).unless(Grant::Paths),
    forbidden("os.tmpname", USES_FILES, PASS_IT_IN),
    forbidden(
        "os.setlocale",
        "changes the whole proxy's locale",
        "format with `string.format` and `os.date`",
    ),
    forbidden("handle:clearRouteCache", "can send a request past another route's guards", ROUTE_BY_RULE),
    forbidden("handle:setUpstreamOverrideHost", "can send a request past a backend's guards", ROUTE_BY_RULE),
];

const fn banned(name: &'static str, why: &'static str, help: &'static str) -> Ban {
    Ban { name, code: Code::BannedGlobal, why, help, lifted_by: None }
}

const fn forbidden(name: &'static str, why: &'static str, help: &'static str) -> Ban {
    Ban { name, code: Code::Forbidden, why, help, lifted_by: None }
}

impl Ban {
    const fn unless(self, grant: Grant) -> Self {
        Self { lifted_by: Some(grant), ..self }
    }

    pub(crate) fn is_lifted_by(&self, rules: &LuaRules) -> bool {
        self.lifted_by.is_some_and(|grant| match grant {
            Grant::Paths => !rules.allowed_paths.is_empty(),
            Grant::Variables => !rules.allowed_env_vars.is_empty(),
        })
    }

    pub(crate) fn finding(&self) -> Finding {
        let Self { name, why, help, .. } = self;
        let grant = match self.lifted_by {
            Some(Grant::Paths) => "; the EnvoyProxy's `strictValidation.allowedPaths` can grant files",
            Some(Grant::Variables) => {
                "; the EnvoyProxy's `strictValidation.allowedEnvVars` can grant variables"
            }
            None => "",
        };
        self.code
            .finding(format!("`{name}` is not allowed in Strict mode: it {why}"), format!("{help}{grant}"))
    }
}

pub(crate) fn ban(name: &str) -> Option<&'static Ban> {
    BANS.iter().find(|ban| ban.name == name)
}

/// What `io` has in LuaJIT beyond its [`members`], and no grant gives.
pub(crate) fn refuse_io(member: &str) -> Option<Finding> {
    let others =
        ["flush", "input", "output", "popen", "read", "stderr", "stdin", "stdout", "tmpfile", "write"];
    others.contains(&member).then(|| {
        Code::Forbidden.finding(
            format!("`io.{member}` is not allowed in Strict mode: it reaches beyond the granted files"),
            "use `io.open` or `io.lines` with a path under `strictValidation.allowedPaths`, and log with `handle:logInfo`",
        )
    })
}

pub(crate) fn globals(rules: &LuaRules) -> impl Iterator<Item = &'static str> + use<> {
    GLOBALS.iter().copied().chain((!rules.allowed_paths.is_empty()).then_some("io"))
}

/// Those that `require` gives to every script.
pub(crate) fn modules() -> impl Iterator<Item = &'static str> {
    LIBRARIES.iter().copied().chain(["json"])
}

/// What a library has in Envoy, with all grants.
pub(crate) fn members(library: &str) -> impl Iterator<Item = &'static str> + use<> {
    let names = match library {
        "bit" => "arshift band bnot bor bswap bxor lshift rol ror rshift tobit tohex",
        "coroutine" => "create isyieldable resume running status wrap yield",
        "io" => "close lines open type",
        "json" => "array decode encode null",
        "math" => {
            "abs acos asin atan atan2 ceil cos cosh deg exp floor fmod frexp huge ldexp log log10 max min modf pi \
             pow rad random randomseed sin sinh sqrt tan tanh"
        }
        "os" => "clock date difftime getenv remove rename time",
        "string" => "byte char find format gmatch gsub len lower match rep reverse sub upper",
        "table" => "concat foreach foreachi getn insert maxn move pack remove sort unpack",
        _ => "",
    };
    names.split_whitespace()
}

pub(crate) fn is_string_method(name: &str) -> bool {
    members("string").any(|member| member == name)
}

/// Why a module that is not among [`modules`] cannot be required.
pub(crate) fn refuse_module(name: &str) -> Finding {
    let root = name.split('.').next().unwrap_or(name);
    ban(name).or_else(|| ban(root)).map(Ban::finding).unwrap_or_else(|| {
        let help = if name.to_lowercase().contains("json") {
            "use `require(\"json\")`, which is built in".into()
        } else {
            let built_in = modules().collect::<Vec<_>>().join(", ");
            format!("add it to the script's ConfigMap as `{name}.lua`; built in are only {built_in}")
        };
        Code::UnknownModule.finding(format!("module `{name}` is not available"), help)
    })
}

/// Help for calls that both the analysis and the simulation can find wrong.
pub(crate) const STATUS_HELP: &str =
    r#"write `{ [":status"] = "403" }`, with the brackets and the colon, and a status from 200 to 599"#;
pub(crate) const CALL_HEADERS_HELP: &str =
    r#"give all three: `{ [":method"] = "GET", [":path"] = "/", [":authority"] = "name" }`"#;
pub(crate) const TEXT_HELP: &str =
    "make a string of it: `tostring(value)`, or `json.encode(value)` for a table";

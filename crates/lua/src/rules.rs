//! What `Strict` allows and forbids. The analysis refuses by these lists, and the simulation sets its traps by them.

pub(crate) use portico_lua_runtime::{GLOBALS, LIBRARIES as MODULES};
use portico_model::Finding;

use crate::finding::Code;

pub(crate) struct Ban {
    /// A global, `library.member` or `handle:method`.
    pub name: &'static str,
    code: Code,
    why: &'static str,
    help: &'static str,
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
    forbidden("io", USES_FILES, "log with `handle:logInfo`, and pass data in `filterContext`"),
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
    forbidden("os.getenv", "reads the proxy's environment", PASS_IT_IN),
    forbidden("os.remove", USES_FILES, PASS_IT_IN),
    forbidden("os.rename", USES_FILES, PASS_IT_IN),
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
    Ban { name, code: Code::BannedGlobal, why, help }
}

const fn forbidden(name: &'static str, why: &'static str, help: &'static str) -> Ban {
    Ban { name, code: Code::Forbidden, why, help }
}

impl Ban {
    pub(crate) fn finding(&self) -> Finding {
        self.code
            .finding(format!("`{}` is not allowed in Strict mode: it {}", self.name, self.why), self.help)
    }
}

pub(crate) fn ban(name: &str) -> Option<&'static Ban> {
    BANS.iter().find(|ban| ban.name == name)
}

/// Why a module that is not among [`MODULES`] cannot be required.
pub(crate) fn refuse_module(name: &str) -> Finding {
    let root = name.split('.').next().unwrap_or(name);
    ban(name).or_else(|| ban(root)).map(Ban::finding).unwrap_or_else(|| {
        Code::UnknownModule.finding(
            format!("module `{name}` is not available"),
            format!("put the module's code in the script; `require` knows only {}", MODULES.join(", ")),
        )
    })
}

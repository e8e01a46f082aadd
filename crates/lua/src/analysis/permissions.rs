//! The names that a script may use, of backends, metadata, files and variables. Envoy would throw on others.

use std::path::Path;

use portico_lua_runtime::RESERVED_PREFIXES;
use portico_model::{Finding, LuaRules, ScriptCheck};

use crate::finding::{Code, likely_spelling};

pub(super) fn refuse_backend(check: &ScriptCheck, name: &str) -> Option<Finding> {
    let backends = check.backends.as_ref().filter(|backends| !backends.contains(name))?;
    let help = match likely_spelling(name, backends.iter().map(|name| name.as_str())) {
        Some(spelling) => format!("did you mean `{spelling}`?"),
        None => "add the Service to the script's `backends`, under the name that `httpCall` uses".into(),
    };
    Some(Code::UnknownBackend.finding(format!("the script's `backends` has no `{name}`"), help))
}

pub(super) fn refuse_reserved(name: &str) -> Option<Finding> {
    let prefix = RESERVED_PREFIXES.iter().find(|prefix| name.starts_with(**prefix))?;
    Some(Code::Forbidden.finding(
        format!("`{name}` is not the script's to write: names that start with `{prefix}` are reserved"),
        "choose a name of your own, such as `com.example.auth`",
    ))
}

pub(super) fn refuse_path(rules: &LuaRules, path: &str) -> Option<Finding> {
    let is_granted = LuaRules::grantable_path(path)
        .is_ok_and(|path| rules.allowed_paths.iter().any(|root| Path::new(&*path).starts_with(&**root)));
    (!is_granted).then(|| {
        Code::Forbidden.finding(
            format!("`allowedPaths` does not grant `{path}`"),
            "use an absolute path without `.` or `..`, under one in the EnvoyProxy's `strictValidation.allowedPaths`",
        )
    })
}

pub(super) fn refuse_variable(rules: &LuaRules, name: &str) -> Option<Finding> {
    rules.allowed_env_vars.iter().all(|allowed| allowed != name).then(|| {
        Code::Forbidden.finding(
            format!("`allowedEnvVars` does not list `{name}`"),
            "pass the value in `filterContext`, or have it listed in the EnvoyProxy's `strictValidation.allowedEnvVars`",
        )
    })
}

//! A program as one script. Each module becomes a function behind a local `require`, which needs neither
//! `package` nor `load`.

use std::collections::{BTreeMap, BTreeSet};

use portico_lua_runtime::{JSON, quote};
use portico_manifest::Problem;

use super::too_large;
use crate::program::LocalProgram;
use crate::scan::required_modules;

const HEAD: &str = "\
-- Made by `portico lua bundle`. Edit the Lua files, not this.
local bundled_modules, bundled_values = {}, {}
";
const REQUIRE: &str = include_str!("require.lua");

/// Each file must compile alone, or it could end the function that is put around it.
pub fn single_file(program: &LocalProgram) -> Result<String, Box<Problem>> {
    let script = join(program);
    too_large(program, script.len()).map_or(Ok(script), |problem| Err(problem.into()))
}

fn join(program: &LocalProgram) -> String {
    let mut modules: BTreeMap<_, _> =
        program.modules.iter().map(|(name, file)| (name.as_str(), &*file.text)).collect();
    let is_foreign =
        |name: &String| !modules.contains_key(&**name) && !modules.contains_key(&*format!("{name}.init"));
    let required = program.files().flat_map(|file| required_modules(&file.text));
    let mut foreign: BTreeSet<_> = required.filter(is_foreign).collect();
    // Only Portico has this module.
    if foreign.remove("json") {
        modules.insert("json", JSON);
    }
    if modules.is_empty() {
        return program.entry.text.to_string();
    }

    let mut script = HEAD.to_owned();
    // The real `require` is given each name in writing, since `Strict` refuses a computed one.
    for name in foreign.iter().map(|name| quote(name)) {
        script += &format!("bundled_modules[{name}] = function() return require({name}) end\n");
    }
    script += &format!("\n{REQUIRE}");
    for (name, text) in modules {
        script += &format!("\nbundled_modules[{}] = function(...)\n{}\nend\n", quote(name), embeddable(text));
    }
    format!("{script}\n-- main.lua\n{}\n", embeddable(&program.entry.text))
}

/// Lua skips a line that starts with `#` only at the top of a file.
fn embeddable(text: &str) -> String {
    format!("{}{}", if text.starts_with('#') { "-- " } else { "" }, text.trim_end())
}

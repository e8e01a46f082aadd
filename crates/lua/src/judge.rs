//! The stages of a check, in order. Runs inside the sandbox.

use mlua::chunk::ChunkMode;
use mlua::{Function, Lua, LuaOptions, StdLib};
use portico_model::{Finding, ScriptCheck, ValidationMode, Verdict};

use crate::analysis::{Analysis, analyse};
use crate::finding::{self, Code, refusal};
use crate::grants::Grants;
use crate::simulation::simulate;

/// What LuaJIT calls the script in its messages.
const CHUNK_NAME: &str = "script";

/// `grants.files` has the text of each file under `allowedPaths`, by its absolute path.
pub(crate) fn judge(check: &ScriptCheck, grants: &Grants) -> Verdict {
    stages(check, grants).unwrap_or_else(refusal)
}

fn stages(check: &ScriptCheck, grants: &Grants) -> Result<Verdict, Finding> {
    let lua = new_state().map_err(finding::sandbox_failed)?;
    compile(&lua, &check.program.main)?;
    if check.rules.mode != ValidationMode::Strict {
        return Ok(Verdict::default());
    }
    let Analysis { mut verdict, constants } = analyse(&lua, &check.program.main)?;
    if verdict.is_accepted() {
        let found = simulate(check, grants, constants)?;
        verdict.errors.extend(found.errors);
        verdict.warnings.extend(found.warnings);
    }
    Ok(verdict)
}

/// Without the `jit` library the compiler stays off; hooks would not fire in compiled code.
fn new_state() -> mlua::Result<Lua> {
    let libraries =
        StdLib::STRING | StdLib::TABLE | StdLib::MATH | StdLib::BIT | StdLib::OS | StdLib::PACKAGE;
    Lua::new_with(libraries, LuaOptions::default())
}

fn compile(lua: &Lua, source: &str) -> Result<Function, Finding> {
    if source.starts_with('\x1b') {
        let finding = Code::Bytecode.finding("the script is bytecode", "give its source text");
        return Err(Finding { line: Some(1), ..finding });
    }
    if let Some(offset) = source.find('\0') {
        let finding = Code::NulByte.finding(
            "the script has a NUL byte, and Envoy would ignore all that follows it",
            "remove it; within a string, write `\\0`",
        );
        return Err(place(finding, source, offset));
    }
    let chunk = lua.load(source).set_name(format!("={CHUNK_NAME}")).set_mode(ChunkMode::Text);
    chunk.into_function().map_err(|error| match error {
        mlua::Error::SyntaxError { message, .. } => syntax_error(&message),
        other => finding::sandbox_failed(other),
    })
}

fn syntax_error(message: &str) -> Finding {
    let (line, message) = split_line(message);
    let near = message.rsplit_once(" near '").map_or("", |(_, token)| token.trim_end_matches('\''));
    let help = match near {
        _ if message.contains("too many syntax levels") => "nest less deeply: LuaJIT allows 200 levels",
        "&" | "|" | "~" | ">" => "LuaJIT has no bitwise operators: use `bit.band`, `bit.bor` and the like",
        "<" => "LuaJIT has no `<const>`, `<close>` or `<<`: drop the attribute, or use `bit.lshift`",
        "/" => "LuaJIT has no `//`: write `math.floor(a / b)`, and start comments with `--`",
        "!" => "write `~=` for `!=`, and `not` for `!`",
        _ => "Envoy runs LuaJIT, whose syntax is that of Lua 5.1 with `goto`",
    };
    Finding { line, ..Code::Syntax.finding(format!("syntax error: {message}"), help) }
}

/// Takes the `script:12: ` off the front of one of LuaJIT's messages.
pub(crate) fn split_line(message: &str) -> (Option<u32>, &str) {
    let located = message.strip_prefix(CHUNK_NAME).and_then(|rest| {
        let (line, text) = rest.strip_prefix(':')?.split_once(": ")?;
        Some((Some(line.parse().ok()?), text))
    });
    located.unwrap_or((None, message))
}

/// Gives a finding the line and column of a byte of `text`.
pub(crate) fn place(finding: Finding, text: &str, offset: usize) -> Finding {
    let before = &text[..text.floor_char_boundary(offset)];
    let on_line = before.rsplit('\n').next().unwrap_or_default();
    let line = before.matches('\n').count() + 1;
    Finding { line: Some(line as u32), column: Some(on_line.chars().count() as u32 + 1), ..finding }
}

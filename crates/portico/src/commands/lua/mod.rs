//! `portico lua`, and the options that its commands share.

pub(crate) mod bundle;
pub(crate) mod check;
pub(crate) mod test;

use std::process::ExitCode;
use std::sync::Arc;

use clap::{Args, ValueEnum, ValueHint};
use portico_api::Str;
use portico_lua_tools::{LocalProgram, TextFile};
use portico_manifest::Problem;
use portico_model::{Edition, LuaRules, ScriptCheck, ValidationMode};

use crate::{host, output};

pub(crate) fn definitions() -> anyhow::Result<ExitCode> {
    output::print(|out| out.write_all(portico_lua::definitions().as_bytes()))?;
    Ok(ExitCode::SUCCESS)
}

/// Compiles each file alone. A verdict is silent on the modules that nothing requires.
fn syntax_problems<'a>(files: impl Iterator<Item = &'a TextFile>) -> anyhow::Result<Vec<Problem>> {
    let files: Vec<_> = files.cloned().map(LocalProgram::alone).collect();
    let rules = Arc::new(LuaRules::from(ValidationMode::InsecureSyntax));
    let check = |file: &LocalProgram| ScriptCheck {
        program: file.program(),
        rules: rules.clone(),
        ..Default::default()
    };
    let verdicts = portico_lua::check_all(host::sandbox_command()?, files.iter().map(check).collect());
    Ok(files.iter().zip(&verdicts).flat_map(|(file, verdict)| file.problems(verdict)).collect())
}

/// What the platform team would have set in an EnvoyProxy.
#[derive(Args)]
struct RuleArgs {
    /// As `lua.validationType` of an EnvoyProxy [default: Strict]
    #[arg(long, value_enum, ignore_case = true)]
    mode: Option<Mode>,
    /// As `lua.strictValidation.edition`: the checks that refuse, while later ones warn [default: 1]
    #[arg(long, value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u16).range(i64::from(Edition::FIRST.0)..=i64::from(Edition::LATEST.0)))]
    edition: Option<u16>,
    /// As an item of `lua.strictValidation.allowedPaths`; may be repeated
    #[arg(long = "allow-path", value_name = "PATH", value_hint = ValueHint::AnyPath)]
    #[arg(value_parser = LuaRules::grantable_path)]
    allowed_paths: Vec<Str>,
    /// As an item of `lua.strictValidation.allowedEnvVars`; may be repeated
    #[arg(long = "allow-env", value_name = "NAME")]
    allowed_env_vars: Vec<Str>,
}

#[derive(Clone, Copy, ValueEnum)]
#[value(rename_all = "PascalCase")]
enum Mode {
    /// Run the script in a sandbox, and refuse all that reaches outside it
    Strict,
    /// Only compile it
    InsecureSyntax,
    /// Check nothing
    Disabled,
}

impl RuleArgs {
    fn rules(&self) -> LuaRules {
        self.laid_over(&LuaRules::default())
    }

    /// Each option that is given replaces its field.
    fn laid_over(&self, base: &LuaRules) -> LuaRules {
        let given_or = |given: &[Str], base: &[Str]| if given.is_empty() { base } else { given }.to_vec();
        LuaRules {
            mode: self.mode.map_or(base.mode, ValidationMode::from),
            edition: self.edition.map_or(base.edition, Edition),
            allowed_paths: given_or(&self.allowed_paths, &base.allowed_paths),
            allowed_env_vars: given_or(&self.allowed_env_vars, &base.allowed_env_vars),
        }
    }
}

impl From<Mode> for ValidationMode {
    fn from(mode: Mode) -> Self {
        match mode {
            Mode::Strict => Self::Strict,
            Mode::InsecureSyntax => Self::InsecureSyntax,
            Mode::Disabled => Self::Disabled,
        }
    }
}

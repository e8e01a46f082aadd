//! A program as a ConfigMap, with a key for each file.

use std::fmt::Write;

use itertools::Itertools;
use portico_api::Diagnostic;
use portico_manifest::{Manifests, Problem};
use portico_model::Program;

use super::too_large;
use crate::file::{folder_of, identity};
use crate::program::{LocalProgram, MAIN};

#[derive(Debug, thiserror::Error)]
pub enum ConfigMapError {
    #[error("the ConfigMap's `{}` is not valid: {}; {}", .0.field, .0.message, .0.help)]
    Metadata(Box<Diagnostic>),
    #[error("the program does not fit a ConfigMap")]
    Unfit(Vec<Problem>),
}

/// That of the program's folder, or of its one script.
pub fn default_name(program: &LocalProgram) -> String {
    let entry = &program.entry.path;
    let named = if entry.ends_with(MAIN) { identity(folder_of(entry)) } else { entry.with_extension("") };
    named.file_name().unwrap_or_default().to_string_lossy().to_lowercase().replace(['_', ' '], "-")
}

pub fn config_map(
    program: &LocalProgram,
    name: &str,
    namespace: Option<&str>,
) -> Result<String, ConfigMapError> {
    let mut yaml = "# Made by `portico lua bundle`. Edit the Lua files, not this.\n".to_owned();
    yaml += &format!("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {}\n", word(name));
    yaml.extend(namespace.map(|namespace| format!("  namespace: {}\n", word(namespace))));
    if let Some(refusal) = Manifests::from_text("", &yaml).problems().next() {
        return Err(ConfigMapError::Metadata(refusal.diagnostic.clone().into()));
    }

    let modules = program.modules.iter().map(|(name, file)| (Program::file_name(Some(name)), file));
    let entries = std::iter::once((MAIN.to_owned(), &program.entry)).chain(modules).collect_vec();
    let misnamed = entries.iter().filter(|(key, _)| !is_key(key)).map(|(key, file)| {
        let message = format!("`{key}` cannot be the key of a ConfigMap");
        let help = "rename the file and its folders to letters, digits, `-`, `_` and `.`, up to 253 in all";
        file.problem(Diagnostic::error("invalid-module-name", message, help), None)
    });
    let problems =
        misnamed.chain(too_large(program, program.files().map(|file| file.text.len()).sum())).collect_vec();
    if !problems.is_empty() {
        return Err(ConfigMapError::Unfit(problems));
    }

    yaml += "data:\n";
    yaml.extend(entries.iter().map(|(key, file)| format!("  {}: {}", word(key), block(&file.text))));
    Ok(yaml)
}

fn is_key(key: &str) -> bool {
    key.len() <= 253 && key.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}

/// Bare where no version of YAML takes it for anything but text.
fn word(text: &str) -> String {
    let is_keyword = ["y", "n", "yes", "no", "on", "off", "true", "false", "null"].contains(&text);
    let is_plain = text.starts_with(|c: char| c.is_ascii_lowercase()) && is_key(text) && !is_keyword;
    if is_plain { text.to_owned() } else { quoted(text) }
}

/// A literal block, unless the text has what none can hold. Libraries quote any text with a tab or a trailing space.
fn block(text: &str) -> String {
    if text.trim().is_empty() || text.contains(|c| needs_escape(c) && !"\n\t".contains(c)) {
        return quoted(text) + "\n";
    }
    let indentation = if text.starts_with([' ', '\t', '\n']) { "2" } else { "" };
    let ending = match text.strip_suffix('\n') {
        None => "-",
        Some(rest) if rest.ends_with('\n') => "+",
        Some(_) => "",
    };
    let lines = text.lines().map(|line| if line.is_empty() { String::new() } else { format!("    {line}") });
    format!("|{indentation}{ending}\n{}\n", lines.format("\n"))
}

fn quoted(text: &str) -> String {
    let mut quoted = String::from('"');
    for c in text.chars() {
        match c {
            '\n' => quoted += "\\n",
            '"' | '\\' => quoted.extend(['\\', c]),
            _ if needs_escape(c) => _ = write!(quoted, "\\u{:04x}", u32::from(c)),
            _ => quoted.push(c),
        }
    }
    quoted + "\""
}

/// kubectl reads YAML 1.1, in which the line and paragraph separators break a line.
fn needs_escape(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

#[cfg(test)]
mod tests {
    use portico_api::Object;

    use super::*;
    use crate::file::TextFile;

    #[test]
    fn every_short_text_is_read_back_as_it_was() {
        const PIECES: [&str; 9] = ["", "a", " ", "\t", "\n", "# \"\\", "---", "\u{1b}", "é\u{2028}"];
        for pieces in itertools::repeat_n(PIECES, 3).multi_cartesian_product() {
            let text = pieces.concat();
            let file = TextFile { path: "a.lua".into(), text: text.as_str().into() };
            let yaml = config_map(&LocalProgram::of_script(file).unwrap(), "no", Some("007")).unwrap();
            let manifests = Manifests::from_text("", &yaml);
            let Some(Object::ConfigMap(read)) = manifests.objects().next() else { panic!("{yaml}") };
            assert_eq!(
                (read.meta.id.name.to_string(), &*read.spec.data[MAIN]),
                ("007/no".into(), &*text),
                "{yaml}"
            );
        }
    }
}

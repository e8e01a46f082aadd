//! A diff, for a terminal and for a pull request.

use std::io::{self, Write};

use itertools::Itertools;
use portico_admin::{Change, Diff, Outcome, Request};

use crate::output::{Style, count, printable};

/// GitHub takes comments of up to 65,536 characters.
const MARKDOWN_BYTES: usize = 60_000;
const MOST_DOUBTS: usize = 20;

fn is_dangerous(change: &Change) -> bool {
    ["guard-removed", "guard-weakened", "takeover"].contains(&change.kind.as_str())
}

fn tally(diff: &Diff) -> String {
    let kinds = diff
        .changes
        .iter()
        .map(|it| &it.kind)
        .dedup_with_count()
        .map(|(number, kind)| format!("{number} {kind}"))
        .join(", ");
    match (diff.changes.len(), diff.uncertain.is_empty()) {
        (0, true) => "No request is affected.".to_owned(),
        (0, false) => "No difference was found, but there may be some.".to_owned(),
        (number, true) => format!("{}: {kinds}.", count(number, "change")),
        (number, false) => format!("{}: {kinds}. There may be more.", count(number, "change")),
    }
}

/// As the arguments of `portico explain`.
fn arguments(request: &Request) -> String {
    let quoted =
        |text: &str| match text.bytes().all(|it| it.is_ascii_alphanumeric() || b"%+,-./:=@_".contains(&it)) {
            true => text.to_owned(),
            false => format!("'{}'", text.replace('\'', r"'\''")),
        };
    let options =
        [("-X", &request.method), ("--from", &request.client), ("--certificate", &request.certificate)];
    let options = options
        .into_iter()
        .filter(|(_, value)| !value.is_empty())
        .map(|(name, value)| format!("{name} {value}"));
    let headers =
        request.headers.iter().map(|it| format!("-H {}", quoted(&format!("{}: {}", it.name, it.value))));
    [quoted(&request.url)].into_iter().chain(options).chain(headers).join(" ")
}

fn outcome(outcome: &Option<Outcome>) -> String {
    let each = outcome.iter().map(|it| {
        it.route.as_ref().map_or(it.summary.clone(), |route| format!("{}, by {route}", it.summary))
    });
    each.collect()
}

pub(super) fn text(out: &mut dyn Write, diff: &Diff, style: Style) -> io::Result<()> {
    for change in &diff.changes {
        let kind = format!("{}:", change.kind);
        writeln!(
            out,
            "{} {}",
            if is_dangerous(change) { style.bad(&kind) } else { style.doubtful(&kind) },
            style.strong(&change.summary)
        )?;
        if let Some(example) = &change.example {
            let place = change.gateway.as_ref().map(|gateway| format!("   on {gateway}")).unwrap_or_default();
            writeln!(out, "  example  {}{}", printable(&arguments(example)), style.faint(&place))?;
        }
        writeln!(
            out,
            "  before   {}\n  after    {}",
            printable(&outcome(&change.before)),
            printable(&outcome(&change.after))
        )?;
        for it in change.differences.iter().filter(|it| it.aspect != "answer") {
            writeln!(out, "  {}", printable(&format!("{}: {} → {}", it.aspect, it.before, it.after)))?;
        }
        writeln!(out)?;
    }
    diff.uncertain
        .iter()
        .try_for_each(|doubt| writeln!(out, "{} {}", style.doubtful("uncertain:"), printable(doubt)))?;
    diff.notes.iter().try_for_each(|note| writeln!(out, "note: {}", printable(note)))?;
    writeln!(out, "{}", tally(diff))
}

pub(super) fn markdown(out: &mut dyn Write, diff: &Diff) -> io::Result<()> {
    let mut page = format!("### Portico: {}\n", tally(diff));
    for (label, lines) in [("Uncertain", &diff.uncertain), ("Note", &diff.notes)] {
        page.extend(lines.iter().take(MOST_DOUBTS).map(|line| format!("\n> **{label}:** {}\n", prose(line))));
        page.extend(
            lines
                .len()
                .checked_sub(MOST_DOUBTS)
                .filter(|it| *it > 0)
                .map(|more| format!("\n> And {more} more.\n")),
        );
    }
    for (shown, change) in diff.changes.iter().enumerate() {
        let section = section(change);
        if page.len() + section.len() > MARKDOWN_BYTES {
            page += &format!(
                "\nLeft out: {}. `--format json` has all.\n",
                count(diff.changes.len() - shown, "change")
            );
            break;
        }
        page += &section;
    }
    out.write_all(page.as_bytes())
}

fn section(change: &Change) -> String {
    let mut text = format!(
        "\n#### {}{}: {}\n\n",
        if is_dangerous(change) { "⚠️ " } else { "" },
        change.kind,
        prose(&change.summary)
    );
    text.extend(
        change.example.iter().map(|example| format!("For example {}\n\n", code(&arguments(example)))),
    );
    text += "| | Before | After |\n|---|---|---|\n";
    let others = change
        .differences
        .iter()
        .filter(|it| it.aspect != "answer")
        .map(|it| (it.aspect.as_str(), it.before.clone(), it.after.clone()));
    for (aspect, before, after) in
        [("answer", outcome(&change.before), outcome(&change.after))].into_iter().chain(others)
    {
        let [before, after] = [before, after].map(|it| code(&it).replace('|', r"\|"));
        text += &format!("| {} | {before} | {after} |\n", prose(aspect));
    }
    text
}

/// Users' text stays text.
fn prose(text: &str) -> String {
    let escaped = |it: char| if r"\`*_<>[]|&~@#!".contains(it) { format!("\\{it}") } else { it.to_string() };
    printable(text).replace('\n', " ").chars().map(escaped).collect()
}

fn code(text: &str) -> String {
    let text = printable(text).replace('\n', " ");
    match text.split(|it| it != '`').map(str::len).max().unwrap_or_default() {
        0 => format!("`{text}`"),
        longest => format!("{0} {text} {0}", "`".repeat(longest + 1)),
    }
}

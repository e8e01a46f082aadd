//! Diagnostics drawn like rustc's.

use std::io::{self, Write};

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use portico_api::Diagnostic;
use portico_manifest::Problem;

use crate::output::printable;

pub(crate) fn draw(out: &mut dyn Write, problems: &[Problem], colour: bool) -> io::Result<()> {
    let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
    problems.iter().try_for_each(|problem| writeln!(out, "{}\n", renderer.render(&[group(problem)])))
}

fn group(Problem { diagnostic, location }: &Problem) -> Group<'_> {
    let level = if diagnostic.is_error() { Level::ERROR } else { Level::WARNING };
    let title = level.primary_title(&diagnostic.message).id(diagnostic.code.as_str());
    let snippet = location.as_ref().map(|at| {
        let text = &at.excerpt.text;
        // The renderer panics on a span that is not within the text.
        let [start, end] = [at.excerpt.span.start, at.excerpt.span.end].map(|i| text.floor_char_boundary(i));
        Snippet::source(text)
            .path(&*at.file)
            .line_start(at.excerpt.first_line as usize)
            .fold(false)
            .annotation(AnnotationKind::Primary.span(start..end.max(start)))
    });
    let note = subject(diagnostic).map(|subject| Level::NOTE.message(subject));
    let help = (!diagnostic.help.is_empty()).then(|| Level::HELP.message(printable(&diagnostic.help)));
    Group::with_title(title).elements(snippet).elements(note).elements(help)
}

fn subject(diagnostic: &Diagnostic) -> Option<String> {
    let object = diagnostic.object.as_ref()?;
    Some(printable(&match diagnostic.field.as_str() {
        "" => format!("in {object}"),
        field => format!("in {object}, at {field}"),
    }))
}

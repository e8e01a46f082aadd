//! The table of ingress-nginx's annotations, made from the catalog that the compiler reads.

use std::fmt::Write;

use portico_ingress::catalog::{ANNOTATIONS, Annotation, Support};

const INTRODUCTION: &str = "\
<!-- Generated from crates/ingress/src/catalog by `cargo xtask codegen`. Do not edit. -->

# ingress-nginx's annotations

Each has the prefix `nginx.ingress.kubernetes.io/`, and ingress-nginx's default. One in **bold** may protect a path, which
closes where the annotation is wrong or cannot be followed. [ingress-nginx's behaviour](ingress-nginx.md) has the
differences.
";

const SECTIONS: [(Support, &str, &str); 5] = [
    (Support::Works, "that work", "Does"),
    (Support::Alias, "older names", "For"),
    (Support::Partly, "snippets, which work in part", "Does"),
    (Support::Needless, "that have no effect", "Why"),
    (Support::Lacking, "that Portico lacks", "Instead"),
];

pub(crate) fn page() -> String {
    let mut page = INTRODUCTION.to_owned();
    for (support, title, column) in SECTIONS {
        let rows = Vec::from_iter(ANNOTATIONS.iter().filter(|it| it.support == support).map(row));
        let _ = write!(
            page,
            "\n## {} {title}\n\n| Annotation | {column} |\n|---|---|\n{}",
            rows.len(),
            rows.concat()
        );
    }
    page
}

fn row(Annotation { name, support, may_protect, note }: &Annotation) -> String {
    let stress = if *may_protect { "**" } else { "" };
    let note = match support {
        Support::Alias => format!("`{note}`"),
        _ => note[..1].to_uppercase() + &note[1..],
    };
    format!("| {stress}`{name}`{stress} | {note} |\n")
}

//! The manifests in a document: itself, or the items of a list.

use portico_api::Diagnostic;

use crate::location::Source;
use crate::yaml::{self, Data, Node, ParseError, Span};

/// Calls `visit` with each manifest of a document: itself, or its items and the list that holds them.
pub(crate) fn for_each_manifest(
    source: &Source,
    document: Span,
    mut visit: impl FnMut(&Node, Option<&Node>),
) -> Result<(), Box<ParseError>> {
    let mut had_items = false;
    let root = yaml::parse(&source.text, document, &mut |list, item| {
        // kubectl goes by `items`, whatever the list's kind, and writes that kind after them.
        let is_manifest = is_list(list) || type_of(item, None).is_some();
        had_items |= is_manifest;
        if is_manifest {
            unwrap(item, Some(list), &mut visit);
        }
        is_manifest
    })?;
    if let Some(entry) = second_header(&root) {
        let message = "a second manifest starts here, in the same document";
        let diagnostic = Diagnostic::error("duplicate-key", message, "put a line with `---` before it");
        return Err(Box::new(ParseError { diagnostic, span: entry }));
    }
    if had_items {
        unwrap_items(&root, &mut visit);
    } else {
        unwrap(&root, None, &mut visit);
    }
    Ok(())
}

fn unwrap(node: &Node, list: Option<&Node>, visit: &mut impl FnMut(&Node, Option<&Node>)) {
    if is_list(node) {
        unwrap_items(node, visit);
    } else if list.is_some() || !matches!(node.data, Data::Null) {
        visit(node, list);
    }
}

fn unwrap_items(list: &Node, visit: &mut impl FnMut(&Node, Option<&Node>)) {
    list.get("items").into_iter().flat_map(Node::items).for_each(|item| unwrap(item, Some(list), visit));
}

fn is_list(node: &Node) -> bool {
    let is_named_so = node.get("kind").and_then(Node::as_text).is_some_and(|kind| kind.ends_with("List"));
    is_named_so && node.get("items").is_none_or(|items| matches!(items.data, Data::List(_) | Data::Null))
}

/// The key at which a document repeats itself, if it has two kinds.
fn second_header(root: &Node) -> Option<Span> {
    let written = || root.entries().iter().filter(|entry| !entry.merged);
    let second =
        |key| written().filter(move |entry| entry.key == key).nth(1).map(|entry| entry.key_span.clone());
    let kind = second("kind")?;
    Some(second("apiVersion").filter(|version| version.start < kind.start).unwrap_or(kind))
}

/// The API server leaves `apiVersion` and `kind` out of the items of a `ServiceList`.
pub(crate) fn type_of<'a>(manifest: &'a Node, list: Option<&'a Node>) -> Option<(&'a str, &'a str)> {
    let field = |node: &'a Node, key| node.get(key)?.as_text().filter(|text| !text.is_empty());
    field(manifest, "apiVersion").zip(field(manifest, "kind")).or_else(|| {
        let kind = field(list?, "kind")?.strip_suffix("List").filter(|kind| !kind.is_empty())?;
        Some((field(list?, "apiVersion")?, kind))
    })
}

//! All that one version of a file holds.

use std::collections::BTreeMap;
use std::sync::Arc;

use portico_api::{Diagnostic, FieldPath, Kind, Object, ObjectId};
use rustc_hash::FxHashMap;

use crate::admit::{Admission, Outcome, admit};
use crate::locate::Scope;
use crate::location::{Problem, Source};
use crate::recognise::{Recognition, recognise};
use crate::yaml::{self, Node, ParseError, Span};

/// Stands in for the kind of a document that has none, among those passed over.
const NOT_A_MANIFEST: &str = "non-manifest";

/// An object, and where it was written.
pub(crate) struct Entry {
    pub object: Object,
    pub source: Arc<Source>,
    pub document: Span,
    /// Where the manifest starts, which tells the items of a `List` apart.
    pub start: usize,
    pub standing: Standing,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Standing {
    /// A document of its own, with nothing to report. The same text need not be read again.
    Flawless,
    Admitted,
    /// Closes the targets of a refused guard.
    StandIn,
}

pub(crate) struct Reading {
    pub source: Arc<Source>,
    pub entries: Vec<Arc<Entry>>,
    pub problems: Vec<Problem>,
    pub passed_over: BTreeMap<String, usize>,
    pub refused: Vec<ObjectId>,
    /// Text that should have held objects, and in which none could be named.
    pub unreadable: Vec<Span>,
    /// Refused guards whose targets could not be made out.
    pub aimless_guards: Vec<ObjectId>,
    pub last_document: Span,
    pub ends_refused: bool,
}

impl Reading {
    pub(crate) fn empty(source: Arc<Source>) -> Self {
        Self {
            source,
            entries: Vec::new(),
            problems: Vec::new(),
            passed_over: BTreeMap::new(),
            refused: Vec::new(),
            unreadable: Vec::new(),
            aimless_guards: Vec::new(),
            last_document: 0..0,
            ends_refused: false,
        }
    }

    /// Unless manifests are `expected`, a file with none at all is passed over, as a chart's `values.yaml` is.
    /// Documents that `earlier` entries came from are not parsed again.
    pub(crate) fn of(source: &Arc<Source>, expected: bool, earlier: &[Arc<Entry>]) -> Self {
        let flawless = earlier.iter().filter(|entry| entry.standing == Standing::Flawless);
        let known: FxHashMap<_, _> =
            flawless.map(|entry| (&entry.source.text[entry.document.clone()], entry)).collect();

        let mut reader =
            Reader { reading: Self::empty(source.clone()), source, strangers: Vec::new(), manifests: 0 };
        for document in yaml::documents(&source.text) {
            reader.reading.last_document = document.clone();
            reader.reading.ends_refused = false;
            match known.get(&source.text[document.clone()]) {
                Some(entry) => {
                    let start = document.start + (entry.start - entry.document.start);
                    reader.manifests += 1;
                    reader.add(entry.object.clone(), start, Standing::Flawless);
                }
                None => reader.document(document),
            }
        }
        reader.finish(expected)
    }

    pub(crate) fn text(&self, span: &Span) -> &str {
        &self.source.text[span.clone()]
    }

    pub(crate) fn hides_guard(&self) -> bool {
        !self.aimless_guards.is_empty()
            || self.unreadable.iter().any(|span| guards_mentioned(self.text(span)) > 0)
    }
}

/// For text that does not parse, a guess at how many guards it holds.
pub(crate) fn guards_mentioned(text: &str) -> usize {
    let guards = || Kind::ALL.iter().filter(|kind| kind.is_guard());
    let lines = text.lines().filter(|line| !line.trim_start().starts_with('#'));
    lines.map(|line| guards().map(|kind| line.matches(kind.as_str()).count()).sum::<usize>()).sum()
}

/// Calls `visit` with each manifest of a document: itself, or its items and the list that holds them.
pub(crate) fn for_each_manifest(
    source: &Source,
    document: Span,
    mut visit: impl FnMut(&Node, Option<&Node>),
) -> Result<(), Box<ParseError>> {
    fn unwrap_lists(node: &Node, list: Option<&Node>, visit: &mut impl FnMut(&Node, Option<&Node>)) {
        if is_list(node) {
            let items = node.get("items").map_or(&[][..], Node::items);
            items.iter().for_each(|item| unwrap_lists(item, Some(node), visit));
        } else if list.is_some() || !matches!(node.data, yaml::Data::Null) {
            visit(node, list);
        }
    }

    let root = yaml::parse(&source.text, document, &mut |list, item| {
        // kubectl writes a list's kind after its items.
        let is_manifest = is_list(list) || (list.get("kind").is_none() && type_of(item, None).is_some());
        if is_manifest {
            unwrap_lists(item, Some(list), &mut visit);
        }
        is_manifest
    })?;
    if let Some(entry) = second_header(&root) {
        let message = "a second manifest starts here, in the same document";
        let diagnostic = Diagnostic::error("duplicate-key", message, "put a line with `---` before it");
        return Err(Box::new(ParseError { diagnostic, span: entry }));
    }
    unwrap_lists(&root, None, &mut visit);
    Ok(())
}

fn is_list(node: &Node) -> bool {
    let is_named_so = node.get("kind").and_then(Node::as_text).is_some_and(|kind| kind.ends_with("List"));
    is_named_so
        && node.get("items").is_none_or(|items| matches!(items.data, yaml::Data::List(_) | yaml::Data::Null))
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
fn type_of<'a>(manifest: &'a Node, list: Option<&'a Node>) -> Option<(&'a str, &'a str)> {
    let field = |node: &'a Node, key| node.get(key)?.as_text().filter(|text| !text.is_empty());
    field(manifest, "apiVersion").zip(field(manifest, "kind")).or_else(|| {
        let kind = field(list?, "kind")?.strip_suffix("List").filter(|kind| !kind.is_empty())?;
        Some((field(list?, "apiVersion")?, kind))
    })
}

struct Reader<'a> {
    reading: Reading,
    source: &'a Arc<Source>,
    /// Documents that look nothing like a manifest, which is a mistake only among manifests.
    strangers: Vec<(Span, Problem)>,
    manifests: usize,
}

impl Reader<'_> {
    fn document(&mut self, document: Span) {
        let (entries, refused) = (self.reading.entries.len(), self.reading.refused.len());
        let parsed = for_each_manifest(self.source, document.clone(), |node, list| self.manifest(node, list));
        if let Err(error) = parsed {
            // The items of a broken list may have been cut short.
            self.reading.entries.truncate(entries);
            self.reading.refused.truncate(refused);
            let location = Scope::new(self.source, &document, None).mark(error.span);
            self.reading.problems.push(Problem { diagnostic: error.diagnostic, location: Some(location) });
            self.reading.unreadable.push(document);
        }
    }

    fn manifest(&mut self, node: &Node, list: Option<&Node>) {
        let Some((api_version, kind)) = type_of(node, list) else { return self.typeless(node) };
        self.manifests += 1;
        let (kind, slip) = match recognise(api_version, kind) {
            Recognition::Known(kind) => (kind, None),
            Recognition::Misspelt(kind, slip) => (kind, Some(slip)),
            Recognition::Unsupported(warning) => return self.report(node, None, warning, None),
            Recognition::Unrelated => {
                return *self.reading.passed_over.entry(kind.to_owned()).or_default() += 1;
            }
        };

        let Admission { outcome, diagnostics } = admit(kind, node, slip);
        let standing =
            if diagnostics.is_empty() && list.is_none() { Standing::Flawless } else { Standing::Admitted };
        let first = self.reading.problems.len();
        for (diagnostic, span) in diagnostics {
            self.report(node, Some(kind), diagnostic, span);
        }
        self.reading.problems[first..]
            .sort_by_key(|problem| problem.location.as_ref().map(|at| (at.line, at.column)));

        self.reading.ends_refused = !matches!(outcome, Outcome::Admitted(_));
        match outcome {
            Outcome::Admitted(object) => self.add(object, node.span.start, standing),
            Outcome::Refused { id, stand_in } => {
                match stand_in {
                    Some(object) => self.add(object, node.span.start, Standing::StandIn),
                    None if kind.is_guard() => self.reading.aimless_guards.push(id.clone()),
                    None => {}
                }
                self.reading.refused.push(id);
            }
            Outcome::Nameless => self.reading.unreadable.push(node.span.clone()),
        }
    }

    fn typeless(&mut self, node: &Node) {
        let has = |node: &Node, field| node.get(field).is_some();
        let lacks = |field| node.get(field).and_then(Node::as_text).is_none_or(str::is_empty);
        let diagnostic = match &node.data {
            yaml::Data::Map(_) => {
                let field = if lacks("apiVersion") { "apiVersion" } else { "kind" };
                let help = "every manifest needs an `apiVersion` and a `kind`";
                let missing = Diagnostic::error("not-a-manifest", format!("`{field}` is missing"), help);
                Diagnostic { field: FieldPath::new(field), ..missing }
            }
            yaml::Data::List(_) => {
                let help = "put `---` between manifests, or list them as the `items` of a `List`";
                Diagnostic::error("not-a-manifest", "expected a manifest, found a list", help)
            }
            _ => {
                let help = "start a manifest with `apiVersion` and `kind`, and a comment with `#`";
                Diagnostic::error("not-a-manifest", "expected a manifest, found a single value", help)
            }
        };
        // Text that is not even a map may be a stray piece of a Secret.
        let is_scalar = !matches!(node.data, yaml::Data::Map(_) | yaml::Data::List(_));
        let location = if is_scalar {
            self.source.conceal(node.span.start, "(not shown)")
        } else {
            Scope::new(self.source, &node.span, None).locate(node, &diagnostic)
        };
        self.strangers.push((node.span.clone(), Problem { diagnostic, location: Some(location) }));

        let names_known_kind = node.get("kind").and_then(Node::as_text).and_then(Kind::named).is_some();
        let resembles = |node: &Node| has(node, "metadata") && (has(node, "apiVersion") || has(node, "spec"));
        if names_known_kind || resembles(node) || node.items().iter().any(resembles) {
            self.manifests += 1;
        }
    }

    fn report(&mut self, node: &Node, kind: Option<Kind>, diagnostic: Diagnostic, span: Option<Span>) {
        let scope = Scope::new(self.source, &node.span, kind);
        let location = span.map_or_else(|| scope.locate(node, &diagnostic), |span| scope.mark(span));
        self.reading.problems.push(Problem { diagnostic, location: Some(location) });
    }

    fn add(&mut self, object: Object, start: usize, standing: Standing) {
        let (source, document) = (self.source.clone(), self.reading.last_document.clone());
        self.reading.entries.push(Arc::new(Entry { object, source, document, start, standing }));
    }

    fn finish(mut self, expected: bool) -> Reading {
        if expected || self.manifests > 0 {
            for (span, problem) in self.strangers {
                self.reading.unreadable.push(span);
                self.reading.problems.push(problem);
            }
            self.reading.problems.sort_by_key(|problem| problem.location.as_ref().map(|at| at.line));
        } else if !self.strangers.is_empty() {
            self.reading.passed_over.insert(NOT_A_MANIFEST.to_owned(), self.strangers.len());
        }
        self.reading
    }
}

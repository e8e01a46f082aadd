//! All requests to one host, in classes that its rules cannot tell apart.
//!
//! A rule has `conditions` on the parts of a request, such as its path or one header. For each part, `classes` runs an
//! automaton over every text that it can hold. The search then takes the parts in turn, and keeps the rules that are
//! still possible, until it knows the first on each side.

mod classes;
mod conditions;

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use itertools::Itertools;
use portico_admin as admin;
use portico_model::{Hostname, Rule, Str};

pub(crate) use self::classes::Classifier;
use self::classes::{Class, Texts};
use self::conditions::{Atom, Condition, Part};
use crate::journey::{Link, Scheme, is_never_seen};
use crate::words;

/// Past this, the rules' conditions combine in too many ways.
const MOST_STEPS: usize = 200_000;
/// Stands for a query that no rule asks about.
const ANY_QUERY: &str = "x";

/// The search has met one of its limits.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TooHard;

/// The requests in question.
pub(crate) struct Region<'a> {
    pub(crate) scheme: Scheme,
    pub(crate) port: u16,
    pub(crate) hostname: &'a Hostname,
    /// Those within `hostname` that have rules of their own.
    pub(crate) narrower: Vec<&'a Hostname>,
}

#[derive(Default)]
pub(crate) struct Side<'a> {
    pub(crate) link: Option<Link<'a>>,
    pub(crate) rules: &'a [Arc<Rule>],
    /// For each rule. Only requests that match one of these are looked at.
    pub(crate) focus: Vec<bool>,
}

/// The first rule that a request meets on each side.
pub(crate) type Meeting = [Option<usize>; 2];

/// A request for each meeting that there is.
pub(crate) type Meetings = BTreeMap<Meeting, admin::Request>;

pub(crate) fn meetings(
    classifier: &mut Classifier,
    region: &Region,
    sides: [&Side; 2],
) -> Result<Meetings, TooHard> {
    meetings_among(classifier, region, sides, |_| true)
}

/// As if no path in disguise were refused. One path can be the disguise of many, so those refusals cost the most by far.
pub(crate) fn undisguised_meetings(
    classifier: &mut Classifier,
    region: &Region,
    sides: [&Side; 2],
) -> Result<Meetings, TooHard> {
    meetings_among(classifier, region, sides, |rule| !words::refuses_disguise(rule))
}

fn meetings_among(
    classifier: &mut Classifier,
    region: &Region,
    sides: [&Side; 2],
    takes_part: fn(&Rule) -> bool,
) -> Result<Meetings, TooHard> {
    let mut candidates = Vec::new();
    for (side, Side { link, rules, focus }) in sides.into_iter().enumerate() {
        for (position, rule) in rules.iter().enumerate().filter(|(_, rule)| takes_part(rule)) {
            let conditions = link.as_ref().and_then(|link| conditions::of(&rule.matcher, link));
            candidates.extend(conditions.map(|conditions| Candidate {
                side,
                position,
                is_focus: focus[position],
                conditions,
            }));
        }
    }
    let links = || sides.iter().filter_map(|side| side.link);
    let mut search = Search {
        classifier,
        region,
        candidates: &candidates,
        merges_slashes: links().all(|link| link.clients.merges_slashes.unwrap_or(true)),
        is_told_scheme: links().any(|link| link.clients.is_told_scheme()),
        has_query: false,
        chosen: Vec::new(),
        seen: HashSet::new(),
        found: BTreeMap::new(),
    };
    let asks_of_query = candidates.iter().flat_map(|it| &it.conditions).any(Condition::sees_query);
    for has_query in [false].into_iter().chain(asks_of_query.then_some(true)) {
        (search.has_query, search.seen) = (has_query, HashSet::new());
        search.descend((0..candidates.len()).collect(), None)?;
    }
    Ok(search.found)
}

/// A header's value that just one of two patterns takes, or else that both do.
pub(crate) fn telling_value(classifier: &mut Classifier, patterns: [Option<&Str>; 2]) -> Option<String> {
    let atoms = patterns
        .into_iter()
        .flatten()
        .dedup()
        .map(|it| Atom { pattern: it.clone(), with_query: false })
        .collect_vec();
    let classes = classifier.classes(&Texts::Header, &atoms.iter().collect_vec(), None).ok()?;
    classes.iter().filter(|class| !class.atoms.is_empty()).min_by_key(|class| class.atoms.len())?.text.clone()
}

impl Region<'_> {
    /// A request for `/`. `None` if narrower hostnames leave it none.
    pub(crate) fn plain_request(&self) -> Option<admin::Request> {
        Some(admin::Request { url: self.url(&self.sample_host()?, "/"), ..Default::default() })
    }

    fn sample_host(&self) -> Option<String> {
        let Some(suffix) = self.hostname.as_str().strip_prefix('*') else {
            return Some(self.hostname.to_string());
        };
        let suffix = if suffix.is_empty() { ".example" } else { suffix };
        let labels =
            ["other".to_owned()].into_iter().chain((1..=self.narrower.len()).map(|it| format!("other{it}")));
        let names = labels.flat_map(|label| {
            [format!("{label}{suffix}")].into_iter().chain(self.hostname.is_any().then_some(label))
        });
        { names }.find(|name| !self.narrower.iter().any(|other| other.covers(&Hostname::new(name))))
    }

    fn url(&self, host: &str, target: &str) -> String {
        let target = if matches!(self.scheme, Scheme::Http | Scheme::Https) { target } else { "" };
        format!("{}://{}{target}", self.scheme.as_str(), self.scheme.authority(host, self.port))
    }
}

struct Candidate {
    side: usize,
    position: usize,
    is_focus: bool,
    /// Sorted by part.
    conditions: Vec<Condition>,
}

impl Candidate {
    fn next_part(&self, done: Option<&Part>) -> Option<&Part> {
        self.conditions.iter().map(|it| &it.part).find(|part| Some(*part) > done)
    }
}

struct Search<'a> {
    classifier: &'a mut Classifier,
    region: &'a Region<'a>,
    candidates: &'a [Candidate],
    merges_slashes: bool,
    is_told_scheme: bool,
    has_query: bool,
    /// The parts so far. `None` is one that the request lacks.
    chosen: Vec<(&'a Part, Option<String>)>,
    seen: HashSet<(Option<&'a Part>, Vec<usize>)>,
    found: Meetings,
}

impl<'a> Search<'a> {
    /// `alive` have met their conditions on `done` and on all parts before it.
    fn descend(&mut self, mut alive: Vec<usize>, done: Option<&'a Part>) -> Result<(), TooHard> {
        let (candidates, mut meeting) = (self.candidates, [None; 2]);
        alive.retain(|&at| {
            let Candidate { side, position, .. } = candidates[at];
            let is_reached = meeting[side].is_none();
            if is_reached && candidates[at].next_part(done).is_none() {
                meeting[side] = Some(position);
            }
            is_reached
        });
        if !alive.iter().any(|&at| candidates[at].is_focus) || !self.seen.insert((done, alive.clone())) {
            return Ok(());
        }
        if self.seen.len() > MOST_STEPS {
            return Err(TooHard);
        }
        let Some(part) = alive.iter().filter_map(|&at| candidates[at].next_part(done)).min() else {
            if let Some(request) = self.request() {
                self.found.entry(meeting).or_insert(request);
            }
            return Ok(());
        };

        let on_part = |at: usize| candidates[at].conditions.iter().filter(move |it| it.part == *part);
        let atoms =
            alive.iter().flat_map(|&at| on_part(at)).map(|it| &it.atom).sorted().dedup().collect_vec();
        let number = |condition: &Condition| atoms.binary_search(&&condition.atom).unwrap_or_default();
        let demands =
            alive.iter().map(|&at| on_part(at).map(|it| (number(it), it.holds)).collect_vec()).collect_vec();
        // A text that meets none of these leaves no rule of the focus.
        let focus = alive.iter().zip(&demands).filter(|(at, _)| candidates[**at].is_focus);
        let needed: Option<Vec<usize>> =
            focus.map(|(_, own)| own.iter().find(|(_, holds)| *holds).map(|(atom, _)| *atom)).collect();

        let texts = self.texts(part);
        for Class { text, atoms: met } in self.classifier.classes(&texts, &atoms, needed.as_deref())?.iter() {
            let fits =
                |&(atom, holds): &(usize, bool)| text.is_some() && met.binary_search(&atom).is_ok() == holds;
            let rest = alive
                .iter()
                .zip(&demands)
                .filter(|(_, own)| own.iter().all(fits))
                .map(|(at, _)| *at)
                .collect();
            self.chosen.push((part, text.clone()));
            self.descend(rest, Some(part))?;
            self.chosen.pop();
        }
        Ok(())
    }

    /// What a part can hold by the time that rules see it.
    fn texts(&self, part: &Part) -> Texts {
        let listed = |all: &[&'static str]| Texts::Listed(all.iter().copied().map(Some).collect());
        match part {
            Part::Path => Texts::Path { merges_slashes: self.merges_slashes, has_query: self.has_query },
            Part::Authority => Texts::Authority {
                hostname: self.region.hostname.clone(),
                narrower: self.region.narrower.iter().copied().cloned().collect(),
            },
            Part::Method => {
                listed(&["GET", "POST", "PUT", "DELETE", "PATCH", "HEAD", "OPTIONS", "TRACE", "PROPFIND"])
            }
            Part::Certificate => listed(&["none", "untrusted", "trusted"]),
            Part::Header(name) if name == "x-forwarded-proto" && !self.is_told_scheme => {
                listed(&[self.region.scheme.as_str()])
            }
            Part::Header(name) if name == "x-forwarded-proto" => {
                listed(&[self.region.scheme.as_str(), "http", "https"])
            }
            Part::Header(name) if is_never_seen(name) => Texts::Listed(vec![None]),
            Part::Header(_) => Texts::Header,
            Part::Parameter(_) if self.has_query => Texts::Parameter,
            Part::Parameter(_) => Texts::Listed(vec![None]),
        }
    }

    fn request(&self) -> Option<admin::Request> {
        let mut request = admin::Request::default();
        let (mut host, mut path, mut query) = (None, "/", Vec::new());
        for (part, text) in self.chosen.iter().filter_map(|(part, text)| Some((part, text.as_ref()?))) {
            let header = |name: &str| admin::Header { name: name.to_owned(), value: text.clone() };
            match part {
                Part::Path => path = text,
                Part::Authority => {
                    let name = host.insert(text.split(':').next().unwrap_or_default().to_lowercase());
                    let is_usual = *text == self.region.scheme.authority(name, self.region.port);
                    request.headers.extend((!is_usual).then(|| header("host")));
                }
                Part::Method if text != "GET" => request.method.clone_from(text),
                Part::Certificate if text != "none" => request.certificate.clone_from(text),
                Part::Header(name) if name == "x-forwarded-proto" && text == self.region.scheme.as_str() => {}
                Part::Header(name) if name == "upgrade" => {
                    let asking = admin::Header { name: "connection".to_owned(), value: name.to_string() };
                    request.headers.extend([header(name), asking]);
                }
                Part::Header(name) => request.headers.push(header(name)),
                Part::Parameter(name) => query.push(format!("{name}={text}")),
                Part::Method | Part::Certificate => {}
            }
        }
        let query = if query.is_empty() { ANY_QUERY.to_owned() } else { query.join("&") };
        let target = if self.has_query { format!("{path}?{query}") } else { path.to_owned() };
        request.url = self.region.url(&host.or_else(|| self.region.sample_host())?, &target);
        Some(request)
    }
}

//! One file over time: which of its versions is served.
//!
//! A save passes through states that nobody meant: the file is missing, empty, or cut short. So a version
//! that only adds or changes is taken at once, one that loses something once it has lasted a moment, and
//! one that is broken not at all.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};
use std::{fs, mem};

use portico_api::{Diagnostic, Object, ObjectId};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::limits::{self, MIB};
use crate::listing::{Role, is_stdin};
use crate::location::{Problem, Source};
use crate::reading::{Reading, Standing, guards_mentioned};
use crate::text::{DecodeError, decode_text};
use crate::yaml::documents;

/// How long a loss must last to be believed.
pub(crate) const QUIET: Duration = Duration::from_millis(500);

/// Two writes this close together may get the same modification time.
const CLOCK_TICK: Duration = Duration::from_secs(2);

pub(crate) struct File {
    pub path: PathBuf,
    pub role: Role,
    /// The version that is served.
    pub accepted: Reading,
    pub state: State,
    /// Of the version last read, if it can be trusted to change with the text.
    stamp: Option<Stamp>,
}

pub(crate) enum State {
    /// The version on disk is the accepted one.
    Current,
    /// The version on disk loses something, and has not lasted long enough.
    Doubted {
        since: Instant,
        source: Arc<Source>,
    },
    /// The version on disk is broken.
    Broken {
        problems: Vec<Problem>,
        hides_guard: bool,
    },
    Deleted,
}

#[derive(PartialEq, Eq)]
struct Stamp {
    real: PathBuf,
    len: u64,
    modified: SystemTime,
    /// When the file was last changed in any way, which `cp -p` and `rsync` cannot set back.
    #[cfg(unix)]
    changed: (i64, i64),
}

impl File {
    pub(crate) fn new(path: PathBuf, role: Role) -> Self {
        let name = if is_stdin(&path) { "<stdin>".into() } else { path.to_string_lossy().into() };
        let accepted = Reading::empty(Source::new(name, String::new()));
        Self { path, role, accepted, state: State::Current, stamp: None }
    }

    pub(crate) fn problems(&self) -> &[Problem] {
        match &self.state {
            State::Broken { problems, .. } => problems,
            _ => &self.accepted.problems,
        }
    }

    pub(crate) fn hides_guard(&self) -> bool {
        self.accepted.hides_guard() || matches!(self.state, State::Broken { hides_guard: true, .. })
    }

    pub(crate) fn doubted_until(&self) -> Option<Instant> {
        match self.state {
            State::Doubted { since, .. } => Some(since + QUIET),
            _ => None,
        }
    }

    pub(crate) fn is_unchanged(&self, real: &Path) -> bool {
        self.stamp.is_some() && self.stamp == Stamp::of(real)
    }

    /// Returns whether another version is now served.
    pub(crate) fn read(&mut self, real: &Path) -> io::Result<bool> {
        self.stamp = None;
        let stamp =
            Stamp::of(real).filter(|stamp| stamp.modified.elapsed().is_ok_and(|age| age > CLOCK_TICK));
        let changed = match read_bytes(&self.path)?.map(decode_text) {
            Some(Ok(text)) => self.offer(text),
            Some(Err(error)) => {
                let line = if let DecodeError::NotUtf8 { line } = error { line } else { 1 };
                self.refuse(
                    Diagnostic::error("invalid-encoding", error.to_string(), "save the file as UTF-8"),
                    line,
                )
            }
            None => {
                let message = format!("the file is larger than {} MiB", limits::FILE_BYTES / MIB);
                self.refuse(Diagnostic::error("limit-exceeded", message, "split it into several files"), 1)
            }
        };
        self.stamp = stamp.filter(|_| self.doubted_until().is_none());
        Ok(changed)
    }

    /// Takes note that the file could not be read. Returns whether its objects are now gone.
    pub(crate) fn failed(&mut self, error: &io::Error) -> bool {
        self.stamp = None;
        if error.kind() != io::ErrorKind::NotFound {
            let message = format!("cannot read the file: {error}");
            return self.refuse(Diagnostic::error("unreadable-file", message, "check its permissions"), 1);
        }
        let changed = self.offer(String::new());
        if matches!(self.state, State::Current) {
            self.state = State::Deleted;
        }
        changed
    }

    /// Returns whether `text` is now served in place of another version.
    pub(crate) fn offer(&mut self, text: String) -> bool {
        let source = Source::new(self.accepted.source.name.clone(), text);
        let before = mem::replace(&mut self.state, State::Current);
        if source.text == self.accepted.source.text {
            return false;
        }
        let has_objects = !self.accepted.entries.is_empty();
        let mut reading =
            Reading::of(&source, has_objects || self.role != Role::Found, &self.accepted.entries);
        let loses_objects = self.loses_objects(&reading);

        if has_objects && self.is_broken(&mut reading, loses_objects) {
            let hides_guard = guards_mentioned(&source.text) > guards_mentioned(&self.accepted.source.text);
            self.state = State::Broken { problems: reading.problems, hides_guard };
            return false;
        }
        if loses_objects || self.loses_an_ending(&reading) || self.loses_a_hidden_guard(&reading) {
            let since = match before {
                // A file that still grows is not done.
                State::Doubted { since, source: earlier } if !extends(&source.text, &earlier.text) => since,
                _ => Instant::now(),
            };
            if since.elapsed() < QUIET {
                self.state = State::Doubted { since, source };
                return false;
            }
        }
        self.keep_last_good(&mut reading);
        self.accepted = reading;
        true
    }

    /// For a file with no text to look at.
    fn refuse(&mut self, diagnostic: Diagnostic, line: u32) -> bool {
        let location = Some(self.accepted.source.placeholder(line, 1, "(cannot be shown)"));
        let hides_guard = self.accepted.entries.is_empty();
        self.state = State::Broken { problems: vec![Problem { diagnostic, location }], hides_guard };
        false
    }

    /// Mistakes that the accepted version has too do not count, or they would stop every edit beside them.
    fn is_broken(&self, reading: &mut Reading, loses_objects: bool) -> bool {
        let accepted = &self.accepted;
        let known: FxHashSet<_> =
            accepted.unreadable.iter().map(|span| accepted.text(span).trim_end()).collect();
        if reading.unreadable.iter().any(|span| !known.contains(reading.text(span).trim_end())) {
            return true;
        }
        // A last object that is newly refused, with nothing left of those after it, was cut short.
        let last = reading.text(&reading.last_document);
        let is_old = || documents(&accepted.source.text).iter().any(|old| accepted.text(old) == last);
        if loses_objects && reading.ends_refused && !is_old() {
            return true;
        }
        let text = &reading.source.text;
        let lost = accepted.source.text.strip_prefix(text).unwrap_or_default();
        let stops_mid_line =
            !text.is_empty() && !text.ends_with('\n') && lost.find('\n').is_some_and(|end| end > 0);
        if stops_mid_line {
            let message = "the file stops in the middle of a line, so its last version is still served";
            let diagnostic =
                Diagnostic::warning("half-written", message, "save it again, with a final line break");
            let location = Some(reading.source.conceal(text.len(), "(the end of the file)"));
            reading.problems.push(Problem { diagnostic, location });
        }
        stops_mid_line
    }

    fn loses_objects(&self, reading: &Reading) -> bool {
        if self.accepted.entries.is_empty() {
            return false;
        }
        let named: FxHashSet<_> =
            reading.entries.iter().map(|entry| entry.object.id()).chain(&reading.refused).collect();
        self.accepted.entries.iter().any(|entry| !named.contains(entry.object.id()))
    }

    /// A policy that is cut short may be valid, and lack its last script.
    fn loses_an_ending(&self, reading: &Reading) -> bool {
        let last = reading.text(&reading.last_document).trim_end();
        !last.is_empty() && extends(self.accepted.text(&self.accepted.last_document).trim_end(), last)
    }

    fn loses_a_hidden_guard(&self, reading: &Reading) -> bool {
        self.accepted.hides_guard()
            && guards_mentioned(&reading.source.text) < guards_mentioned(&self.accepted.source.text)
    }

    /// Puts the last good version of each refused object in the place of its stand-in.
    fn keep_last_good(&self, reading: &mut Reading) {
        if reading.refused.is_empty() {
            return;
        }
        let refused: FxHashSet<&ObjectId> = reading.refused.iter().collect();
        let good = self.accepted.entries.iter().filter(|entry| entry.standing != Standing::StandIn);
        let stand_ins: Vec<_> =
            reading.entries.iter().filter(|entry| entry.standing == Standing::StandIn).collect();
        let kept: Vec<_> = good
            .filter(|entry| refused.contains(entry.object.id()))
            .filter(|entry| {
                !stand_ins.iter().any(|stand_in| reaches_further(&stand_in.object, &entry.object))
            })
            .collect();
        let mut kept_by_id: FxHashMap<_, _> = kept.iter().map(|entry| (entry.object.id(), *entry)).collect();

        reading.aimless_guards.retain(|id| !kept_by_id.contains_key(id));
        reading.entries.retain(|entry| {
            entry.standing != Standing::StandIn || !kept_by_id.contains_key(entry.object.id())
        });
        // Where the object is written twice, a good copy may still be there.
        for entry in &reading.entries {
            kept_by_id.remove(entry.object.id());
        }
        reading.entries.extend(kept.iter().filter_map(|entry| kept_by_id.remove(entry.object.id())).cloned());
    }
}

impl Stamp {
    fn of(real: &Path) -> Option<Self> {
        #[cfg(unix)]
        use std::os::unix::fs::MetadataExt;

        let metadata = fs::metadata(real).ok()?;
        Some(Self {
            real: real.to_owned(),
            len: metadata.len(),
            modified: metadata.modified().ok()?,
            #[cfg(unix)]
            changed: (metadata.ctime(), metadata.ctime_nsec()),
        })
    }
}

/// Whether a refused policy has a target that its last good version would leave unguarded.
fn reaches_further(refused: &Object, good: &Object) -> bool {
    refused.id() == good.id()
        && match (refused, good) {
            (Object::Policy(refused), Object::Policy(good)) => {
                !good.spec.targets.include(&refused.spec.targets)
            }
            (Object::BackendTlsPolicy(refused), Object::BackendTlsPolicy(good)) => {
                refused.spec.target_refs.iter().any(|target| !good.spec.target_refs.contains(target))
            }
            _ => false,
        }
}

fn extends(longer: &str, shorter: &str) -> bool {
    longer.len() > shorter.len() && longer.starts_with(shorter)
}

/// `None` if there are too many.
fn read_bytes(path: &Path) -> io::Result<Option<Vec<u8>>> {
    let limit = limits::FILE_BYTES as u64;
    let (input, len): (Box<dyn Read>, _) = if is_stdin(path) {
        (Box::new(io::stdin().lock()), 0)
    } else {
        let file = fs::File::open(path)?;
        let len = file.metadata()?.len();
        (Box::new(file), len)
    };
    if len > limit {
        return Ok(None);
    }
    let mut bytes = Vec::with_capacity(len as usize);
    input.take(limit + 1).read_to_end(&mut bytes)?;
    Ok((bytes.len() <= limits::FILE_BYTES).then_some(bytes))
}

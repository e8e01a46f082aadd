//! Downloads Wasm modules and providers' documents, and says when the compiler is to hear of the outcome.
//!
//! `pursuit` keeps trying one download, with `fetch` for each attempt.

mod fetch;
mod pursuit;

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use portico_api::Str;
use portico_model::{Code, Download, Reach};
use tokio_util::task::AbortOnDropHandle;

pub(super) use self::fetch::{Failure, connect};
use self::pursuit::Pursuer;

/// How long a controller that has just started holds back a Gateway's config for its modules.
const HOLD_AT_START: Duration = Duration::from_secs(30);

pub(super) type Outcome = Result<Code, Failure>;

pub(super) struct Modules {
    pursuer: Pursuer,
    tasks: HashMap<Download, AbortOnDropHandle<()>>,
    unanswered: HashSet<Download>,
    /// Until the first update, whether there is to be a `hold`.
    may_hold: bool,
    hold: Option<Hold>,
}

/// The downloads of a controller's start. Proxies may be serving those modules, so a failure that may pass is
/// not yet a reason to close their routes.
struct Hold {
    until: Instant,
    /// What to say of each when the time is up.
    reasons: HashMap<Download, Str>,
}

impl Modules {
    /// Needs a Tokio runtime. `tell` hears of every attempt, and must pass it to [`Self::answered`].
    pub(super) fn new(in_cluster: bool, tell: impl Fn(Download, Outcome) + Send + Sync + 'static) -> Self {
        let pursuer = Pursuer::new(if in_cluster { Reach::Network } else { Reach::AlsoLoopback }, tell);
        Self { pursuer, tasks: HashMap::new(), unanswered: HashSet::new(), may_hold: in_cluster, hold: None }
    }

    pub(super) fn update(&mut self, wanted: Vec<Download>, dropped: &[Download]) {
        if std::mem::take(&mut self.may_hold) {
            self.hold = Some(Hold::new(&wanted, Instant::now()));
        }
        for download in dropped {
            self.tasks.remove(download);
            self.unanswered.remove(download);
            self.hold.iter_mut().for_each(|hold| drop(hold.reasons.remove(download)));
        }
        for download in wanted {
            self.tasks.insert(download.clone(), self.pursuer.start(download.clone()));
            self.unanswered.insert(download);
        }
    }

    /// What the compiler is to be told now, if anything.
    pub(super) fn answered(&mut self, download: &Download, outcome: Outcome) -> Option<Result<Code, Str>> {
        self.unanswered.remove(download);
        let is_held = self.hold.as_mut().is_some_and(|hold| hold.keeps(download, &outcome));
        (!is_held).then(|| outcome.map_err(|failure| failure.to_string().into()))
    }

    /// The downloads that have been waited for long enough, each with why it counts as failed.
    pub(super) fn overdue(&mut self, now: Instant) -> HashMap<Download, Str> {
        self.hold.take_if(|hold| hold.until <= now).map(|hold| hold.reasons).unwrap_or_default()
    }

    /// Whether every download has been tried once.
    pub(super) fn are_settled(&self) -> bool {
        self.unanswered.is_empty()
    }

    /// When [`Self::overdue`] next has something to give.
    pub(super) fn deadline(&self) -> Option<Instant> {
        self.hold.as_ref().filter(|hold| !hold.reasons.is_empty()).map(|hold| hold.until)
    }
}

impl Hold {
    fn new(downloads: &[Download], now: Instant) -> Self {
        let reason = Str::new_static("the download has not finished yet");
        let reasons = downloads.iter().map(|download| (download.clone(), reason.clone()));
        Self { until: now + HOLD_AT_START, reasons: reasons.collect() }
    }

    fn keeps(&mut self, download: &Download, outcome: &Outcome) -> bool {
        match (self.reasons.get_mut(download), outcome) {
            (Some(reason), Err(failure)) if failure.may_pass() => {
                *reason = failure.to_string().into();
                true
            }
            _ => {
                self.reasons.remove(download);
                false
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use hyper::StatusCode;

    use super::*;

    #[tokio::test]
    async fn at_the_start_only_a_failure_that_may_pass_waits_and_only_so_long() {
        let [down, gone, back, slow, later] = ["down", "gone", "back", "slow", "later"].map(|url| Download {
            namespace: "shop".into(),
            url: url.into(),
            sha256: Some("0".into()),
            authorities: None,
        });
        let (now, mut modules) = (Instant::now(), Modules::new(true, |_, _| ()));
        modules.hold = Some(Hold::new(&[down.clone(), gone.clone(), back.clone(), slow.clone()], now));
        let busy = || Err(Failure::Status(StatusCode::SERVICE_UNAVAILABLE));

        assert_eq!(modules.answered(&down, busy()), None);
        assert_eq!(modules.answered(&back, busy()), None);
        assert_eq!(modules.answered(&back, Ok(Code::assumed(&back))), Some(Ok(Code::assumed(&back))));
        assert!(matches!(modules.answered(&gone, Err(Failure::Status(StatusCode::NOT_FOUND))), Some(Err(_))));
        assert!(matches!(modules.answered(&later, busy()), Some(Err(_))));

        assert!(modules.overdue(now).is_empty());
        let overdue = modules.overdue(modules.deadline().expect("two downloads are held"));
        assert_eq!(overdue.len(), 2);
        assert!(overdue[&down].contains("503") && overdue[&slow].contains("not finished"));
        assert!(matches!(modules.answered(&down, busy()), Some(Err(_))));
    }
}

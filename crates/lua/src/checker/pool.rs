//! The checks that are waiting or running, and the workers that take them to sandboxes.
//!
//! Every check gets a short try in the quick lane. One that needs more starts again in the slow lane, which
//! has workers of its own, so a slow script never holds up a quick one for longer than that try.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{io, thread};

use portico_model::{ScriptCheck, Str, Verdict};

use super::cache::{Cache, Key};
use super::child::{Child, Failure, SandboxCommand};
use super::queue::FairQueue;
use crate::finding::{self, refusal};
use crate::grants::Grants;
use crate::protocol::{self, Answer, Lane, Request};

/// A worker with nothing to do for this long ends, and its sandbox with it.
const IDLE_TIME: Duration = Duration::from_secs(3);
const CLOSING_TIME: Duration = Duration::from_secs(2);
const TRANSIENT_RETRIES: u32 = 8;
const FIRST_PAUSE: Duration = Duration::from_millis(5);

/// `Ok(None)` sends a task to the slow lane.
type Outcome = Result<Option<Verdict>, Failure>;

pub(super) struct Pool {
    command: SandboxCommand,
    pub on_verdict: Box<dyn Fn(ScriptCheck, Verdict) + Send + Sync>,
    workers_per_lane: usize,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    cache: Cache,
    jobs: HashMap<Key, Job>,
    lanes: [LaneState; 2],
    closed: bool,
}

#[derive(Default)]
struct LaneState {
    /// A job is queued under each of its owners. Keys of jobs that have moved on are skipped.
    queue: FairQueue<Key>,
    workers: usize,
}

struct Job {
    task: Arc<Task>,
    /// One for each submission.
    owners: Vec<Str>,
    /// `None` while it runs.
    waits_in: Option<Lane>,
}

/// The part of a job that a worker holds.
struct Task {
    key: Key,
    check: ScriptCheck,
    abandoned: AtomicBool,
}

impl Pool {
    pub(super) fn new(
        command: SandboxCommand,
        on_verdict: Box<dyn Fn(ScriptCheck, Verdict) + Send + Sync>,
    ) -> Arc<Self> {
        let workers_per_lane = thread::available_parallelism().map_or(1, usize::from).clamp(2, 4);
        Arc::new(Self {
            command,
            on_verdict,
            workers_per_lane,
            state: Mutex::default(),
            changed: Condvar::new(),
        })
    }

    pub(super) fn submit(self: &Arc<Self>, owner: Str, check: ScriptCheck) {
        let key = Key::of(&check);
        let mut state = self.lock();
        if let Some(verdict) = state.cache.get(key) {
            drop(state);
            return (self.on_verdict)(check, verdict);
        }
        let job = state.jobs.entry(key).or_insert_with(|| Job {
            task: Arc::new(Task { key, check, abandoned: AtomicBool::new(false) }),
            owners: Vec::new(),
            waits_in: Some(Lane::Quick),
        });
        job.owners.push(owner.clone());
        if let Some(lane) = job.waits_in {
            self.enqueue(state, key, lane, &[owner]);
        }
    }

    pub(super) fn cancel(&self, check: &ScriptCheck) {
        let key = Key::of(check);
        let mut state = self.lock();
        if let Some(job) = state.jobs.remove(&key) {
            job.task.abandoned.store(true, Ordering::Relaxed);
        }
    }

    /// Abandons all work, and waits until the sandboxes are gone.
    pub(super) fn close(&self) {
        let mut state = self.lock();
        state.closed = true;
        for (_, job) in state.jobs.drain() {
            job.task.abandoned.store(true, Ordering::Relaxed);
        }
        self.changed.notify_all();
        // With a timeout, since the caller may be a worker, in `on_verdict`.
        let has_workers = |state: &mut State| state.lanes.iter().any(|lane| lane.workers > 0);
        drop(self.changed.wait_timeout_while(state, CLOSING_TIME, has_workers));
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn enqueue(self: &Arc<Self>, mut state: MutexGuard<'_, State>, key: Key, lane: Lane, owners: &[Str]) {
        let jobs = state.jobs.len();
        let crew = &mut state.lanes[lane as usize];
        for owner in owners {
            crew.queue.push(owner, key);
        }
        self.changed.notify_all();
        if crew.workers >= self.workers_per_lane.min(jobs) {
            return;
        }
        match self.hire(lane) {
            Ok(()) => crew.workers += 1,
            Err(cause) if crew.workers == 0 => {
                self.announce(state, key, &refusal(finding::sandbox_failed(cause)));
            }
            Err(_) => {}
        }
    }

    fn hire(self: &Arc<Self>, lane: Lane) -> io::Result<()> {
        let pool = Arc::clone(self);
        thread::Builder::new().name("lua-checks".into()).spawn(move || pool.work(lane)).map(drop)
    }

    fn work(self: &Arc<Self>, lane: Lane) {
        let mut child = None;
        while let Some(task) = self.next_task(lane, &mut child) {
            let outcome = self.recall_or_run(&task, lane, &mut child);
            self.settle(&task, outcome);
        }
    }

    /// Waits for a task. If none comes, ends the worker's sandbox and takes the worker off the books.
    fn next_task(&self, lane: Lane, child: &mut Option<Child>) -> Option<Arc<Task>> {
        let deadline = Instant::now() + IDLE_TIME;
        let mut state = self.lock();
        loop {
            if let Some(task) = state.claim(lane) {
                return Some(task);
            }
            let time_left = deadline.saturating_duration_since(Instant::now());
            if !state.closed && !time_left.is_zero() {
                state = self.changed.wait_timeout(state, time_left).unwrap_or_else(PoisonError::into_inner).0;
            } else if child.is_some() {
                drop(state);
                *child = None;
                state = self.lock();
            } else {
                state.lanes[lane as usize].workers -= 1;
                self.changed.notify_all();
                return None;
            }
        }
    }

    /// A verdict that rests on files is kept under their contents, where `submit` does not look.
    fn recall_or_run(&self, task: &Task, lane: Lane, child: &mut Option<Child>) -> Outcome {
        let grants = Grants::read(&task.check);
        let key = if Grants::matter_to(&task.check) { task.key.with(&grants) } else { task.key };
        if let Some(verdict) = self.lock().cache.get(key) {
            return Ok(Some(verdict));
        }
        let verdict = self.run(task, &grants, lane, child)?;
        Ok(verdict.inspect(|verdict| self.lock().cache.insert(key, verdict.clone())))
    }

    fn run(&self, task: &Task, grants: &Grants, lane: Lane, child: &mut Option<Child>) -> Outcome {
        let mut retries = 0;
        loop {
            match self.attempt(task, grants, lane, child) {
                Err(Failure::Silent) if lane == Lane::Quick => return Ok(None),
                Err(Failure::Abandoned) => return Err(Failure::Abandoned),
                Err(failure) if retries == 0 || (failure.is_transient() && retries < TRANSIENT_RETRIES) => {
                    tracing::debug!(%failure, "trying a Lua check again");
                    thread::sleep(FIRST_PAUSE * ((1 << retries) - 1));
                    retries += 1;
                }
                outcome => return outcome,
            }
        }
    }

    fn attempt(&self, task: &Task, grants: &Grants, lane: Lane, kept: &mut Option<Child>) -> Outcome {
        let mut child = kept.take().map_or_else(|| Child::start(&self.command), Ok)?;
        let job = protocol::Job::Check(task.check.clone());
        let reply = child.ask(Request { job, grants: grants.clone(), lane }, &task.abandoned)?;
        *kept = (!reply.is_last).then_some(child);
        match reply.answer {
            Some(Answer::Verdict(verdict)) => Ok(Some(verdict)),
            Some(Answer::Playback(_)) => Err(Failure::Mismatched),
            None => Ok(None),
        }
    }

    fn settle(self: &Arc<Self>, task: &Task, outcome: Outcome) {
        let mut state = self.lock();
        // A job under the same key would be a later one, submitted after this was cancelled.
        if task.abandoned.load(Ordering::Relaxed) {
            return;
        }
        match outcome {
            Ok(Some(verdict)) => self.announce(state, task.key, &verdict),
            Ok(None) => {
                let Some(job) = state.jobs.get_mut(&task.key) else { return };
                job.waits_in = Some(Lane::Slow);
                let owners = job.owners.clone();
                self.enqueue(state, task.key, Lane::Slow, &owners);
            }
            Err(failure) => {
                tracing::warn!(%failure, "a Lua script could not be checked");
                self.announce(state, task.key, &refusal(finding::sandbox_failed(failure)));
            }
        }
    }

    fn announce(&self, mut state: MutexGuard<'_, State>, key: Key, verdict: &Verdict) {
        let Some(job) = state.jobs.remove(&key) else { return };
        drop(state);
        for _ in &job.owners {
            (self.on_verdict)(job.task.check.clone(), verdict.clone());
        }
    }
}

impl State {
    fn claim(&mut self, lane: Lane) -> Option<Arc<Task>> {
        let crew = &mut self.lanes[lane as usize];
        loop {
            let key = crew.queue.pop()?;
            if let Some(job) = self.jobs.get_mut(&key).filter(|job| job.waits_in == Some(lane)) {
                job.waits_in = None;
                return Some(Arc::clone(&job.task));
            }
        }
    }
}

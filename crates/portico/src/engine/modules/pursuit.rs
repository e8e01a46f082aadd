//! Tries a download until it succeeds, within what its namespace may take from the others.

use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::time::Duration;

use portico_api::Str;
use portico_model::{Code, Download};
use tokio::runtime::Handle;
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio_util::task::AbortOnDropHandle;

use super::fetch::{Failure, fetch};
use super::{Outcome, Reach};

const AT_ONCE: usize = 6;
const AT_ONCE_PER_NAMESPACE: usize = 2;
/// Modules stay in memory for as long as a policy names them.
pub(super) const MIB_PER_NAMESPACE: usize = 128;
const SHORTEST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// After a failure that is likely to need an edit.
const LONGEST_IDLE_PAUSE: Duration = Duration::from_mins(5);

pub(super) struct Pursuer {
    runtime: Handle,
    common: Arc<Common>,
    shares: HashMap<Str, Weak<Share>>,
}

struct Common {
    reach: Reach,
    turns: Semaphore,
    tell: Box<dyn Fn(Download, Outcome) + Send + Sync>,
}

/// One namespace's.
struct Share {
    turns: Semaphore,
    bytes: Semaphore,
}

impl Pursuer {
    pub(super) fn new(reach: Reach, tell: impl Fn(Download, Outcome) + Send + Sync + 'static) -> Self {
        let common = Common { reach, turns: Semaphore::new(AT_ONCE), tell: Box::new(tell) };
        Self { runtime: Handle::current(), common: Arc::new(common), shares: HashMap::new() }
    }

    /// The module counts against its namespace until the handle is dropped.
    pub(super) fn start(&mut self, download: Download) -> AbortOnDropHandle<()> {
        let share = self.shares.get(&download.namespace).and_then(Weak::upgrade).unwrap_or_else(|| {
            let (turns, bytes) =
                (Semaphore::new(AT_ONCE_PER_NAMESPACE), Semaphore::new(MIB_PER_NAMESPACE << 20));
            let share = Arc::new(Share { turns, bytes });
            self.shares.retain(|_, share| share.strong_count() > 0);
            self.shares.insert(download.namespace.clone(), Arc::downgrade(&share));
            share
        });
        AbortOnDropHandle::new(self.runtime.spawn(pursue(download, self.common.clone(), share)))
    }
}

async fn pursue(download: Download, common: Arc<Common>, share: Arc<Share>) {
    let mut pause = SHORTEST_PAUSE;
    loop {
        match attempt(&download, &common, &share).await {
            Ok((code, _room)) => {
                (common.tell)(download, Ok(code));
                return std::future::pending().await;
            }
            Err(failure) => {
                pause = pause.min(if failure.may_pass() { LONGEST_PAUSE } else { LONGEST_IDLE_PAUSE });
                (common.tell)(download.clone(), Err(failure));
                tokio::time::sleep(pause).await;
                pause *= 2;
            }
        }
    }
}

async fn attempt<'s>(
    download: &Download,
    common: &Common,
    share: &'s Share,
) -> Result<(Code, SemaphorePermit<'s>), Failure> {
    let _turns = (share.turns.acquire().await, common.turns.acquire().await);
    let code = fetch(download, common.reach).await?;
    let room = u32::try_from(code.bytes.len()).ok().and_then(|size| share.bytes.try_acquire_many(size).ok());
    Ok((code, room.ok_or(Failure::NoRoom)?))
}

//! Finds out which of the servers that policies name by address or URL take no connections.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use portico_model::{Peer, Reach, Str};
use tokio::sync::Semaphore;
use tokio_util::task::AbortOnDropHandle;

use super::Handle;
use super::modules::connect;

const PAUSE_WHILE_UP: Duration = Duration::from_secs(15);
const PAUSE_WHILE_DOWN: Duration = Duration::from_secs(3);
/// Each lookup of a name takes a thread.
const AT_ONCE: usize = 8;
const TIME_LIMIT: Duration = Duration::from_secs(10);

type Server = (Peer, Reach);

pub(super) struct Lookout {
    runtime: tokio::runtime::Handle,
    engine: Handle,
    /// Servers that are down take turns among themselves, so that they delay no others.
    turns: Arc<[Semaphore; 2]>,
    tasks: HashMap<Server, AbortOnDropHandle<()>>,
}

impl Lookout {
    /// Needs a Tokio runtime.
    pub(super) fn new(engine: Handle) -> Self {
        let (runtime, turns) =
            (tokio::runtime::Handle::current(), Arc::new([AT_ONCE; 2].map(Semaphore::new)));
        Self { runtime, engine, turns, tasks: HashMap::new() }
    }

    pub(super) fn update(&mut self, wanted: Vec<Server>, dropped: &[Server]) {
        dropped.iter().for_each(|server| drop(self.tasks.remove(server)));
        for server in wanted {
            let task = self.runtime.spawn(watch(server.clone(), self.turns.clone(), self.engine.clone()));
            self.tasks.insert(server, AbortOnDropHandle::new(task));
        }
    }
}

async fn watch(server: Server, turns: Arc<[Semaphore; 2]>, engine: Handle) {
    let ((peer, reach), mut was_down) = (&server, false);
    loop {
        let turn = turns[usize::from(was_down)].acquire().await;
        let outage = match tokio::time::timeout(TIME_LIMIT, connect(&peer.host, peer.port, *reach)).await {
            Ok(connection) => connection.err().map(|failure| Str::from(failure.to_string())),
            Err(_) => Some(Str::new_static("no connection was made in time")),
        };
        drop(turn);
        if std::mem::replace(&mut was_down, outage.is_some()) != outage.is_some() {
            let server = server.clone();
            engine.edit(|compiler| compiler.set_outage(server, outage));
        }
        tokio::time::sleep(if was_down { PAUSE_WHILE_DOWN } else { PAUSE_WHILE_UP }).await;
    }
}

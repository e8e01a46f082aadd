//! A TCP balancer that behaves like a cloud's: it knows only the health port, and acts on it late.

use std::collections::{BTreeSet, VecDeque};
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::time::Duration;

use portico_testkit::Client;
use tokio::io::copy_bidirectional;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, timeout};

use super::{Gateway, HEALTH_PORT, pod_ip};

const CHECK_EVERY: Duration = Duration::from_millis(250);
const CHECK_TIMEOUT: Duration = Duration::from_secs(1);

/// In front of port 80 of a Gateway's pods. It never retries, and stops when dropped.
pub(crate) struct LaggingBalancer {
    address: SocketAddr,
    targets: watch::Receiver<BTreeSet<IpAddr>>,
    _tasks: JoinSet<()>,
}

impl LaggingBalancer {
    /// A pod gets connections from its first good check, until `lag` after its last.
    pub(crate) async fn start(gateway: &Gateway, lag: Duration) -> Self {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.unwrap();
        let address = listener.local_addr().unwrap();
        let (publish, mut targets) = watch::channel(BTreeSet::new());
        let mut tasks = JoinSet::new();
        tasks.spawn(check_health(gateway.clone(), lag, publish));
        tasks.spawn(forward(listener, targets.clone()));
        let healthy = timeout(portico_testkit::DEADLINE, targets.wait_for(|it| !it.is_empty())).await.is_ok();
        assert!(healthy, "no pod passes the health check");
        Self { address, targets, _tasks: tasks }
    }

    pub(crate) fn client(&self) -> Client {
        let address = self.address;
        Client::new(move |_| address)
    }

    pub(crate) fn targets(&self) -> BTreeSet<IpAddr> {
        self.targets.borrow().clone()
    }
}

async fn check_health(gateway: Gateway, lag: Duration, targets: watch::Sender<BTreeSet<IpAddr>>) {
    let mut passes = VecDeque::new();
    loop {
        for address in gateway.pods().await.unwrap().iter().filter_map(pod_ip) {
            let pod = Client::new(move |port| SocketAddr::new(address, port));
            let check = format!("http://pod:{HEALTH_PORT}/healthz => 200");
            if let Ok(Ok(())) = timeout(CHECK_TIMEOUT, pod.try_case(&check)).await {
                passes.push_back((Instant::now(), address));
            }
        }
        // Time runs from the newest pass, so that a stall of this process empties no pool.
        if let Some(&(newest, _)) = passes.back() {
            passes.retain(|(at, _)| newest - *at <= lag);
        }
        targets.send_replace(passes.iter().map(|(_, address)| *address).collect());
        sleep(CHECK_EVERY).await;
    }
}

async fn forward(listener: TcpListener, targets: watch::Receiver<BTreeSet<IpAddr>>) {
    for turn in 0.. {
        let (mut downstream, _) = listener.accept().await.unwrap();
        let pool = targets.borrow().clone();
        let Some(&target) = pool.iter().cycle().nth(turn % pool.len().max(1)) else { continue };
        tokio::spawn(async move {
            let mut upstream = TcpStream::connect((target, 80)).await?;
            upstream.set_nodelay(true)?;
            downstream.set_nodelay(true)?;
            copy_bidirectional(&mut downstream, &mut upstream).await
        });
    }
}

//! `portico run`, with a real Envoy behind it.

use std::fs::{self, File};
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use rustix::process::{Pid, Resource, Rlimit, Signal, getrlimit, kill_process, setrlimit};
use serde_json::Value;
use tempfile::TempDir;

use crate::{Client, DEADLINE, eventually};

/// Takes listeners past the ports that need privileges, and keeps them below those that the kernel hands out.
pub const PORT_OFFSET: u16 = 20_000;

/// Portico's admin server is reached as if it were a listener on this port.
const ADMIN: u16 = 1;

static ENVOY: LazyLock<PathBuf> = LazyLock::new(|| portico_launcher::locate(None).expect("an Envoy"));

/// A temporary folder of manifests.
pub struct Folder(TempDir);

impl Default for Folder {
    fn default() -> Self {
        Self(TempDir::with_prefix("portico-test-").expect("a temporary folder"))
    }
}

impl Folder {
    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// Saves as editors do, by renaming.
    pub fn write(&self, name: &str, text: &str) {
        let draft = self.path().join(".draft");
        fs::write(&draft, text)
            .and_then(|()| fs::rename(draft, self.path().join(name)))
            .expect("a saved file");
    }

    pub fn remove(&self, name: &str) {
        fs::remove_file(self.path().join(name)).expect("a file to remove");
    }
}

/// Ends when dropped, and shows its log if the test is failing.
///
/// Each has a loopback address to itself, so that any number can listen on the same ports. Linux has those
/// addresses from the start; on macOS they must be added to `lo0`.
pub struct Run {
    child: Child,
    log: tempfile::NamedTempFile,
    /// Keeps other runs, in any process, off the address.
    claim: TcpListener,
}

impl Run {
    /// Returns once `portico run` says that it is ready.
    pub async fn start(portico: &str, manifests: &Path, options: &[&str]) -> Self {
        Self::start_as(Command::new(portico), manifests, options).await
    }

    /// The same, for a command with an environment of its own.
    pub async fn start_as(mut portico: Command, manifests: &Path, options: &[&str]) -> Self {
        // The tests' own sockets, and Envoy's, can pass the usual soft limit of 1,024.
        let maximum = getrlimit(Resource::Nofile).maximum;
        setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum }).ok();

        let claim = (1..=254)
            .find_map(|host| TcpListener::bind((Ipv4Addr::new(127, 77, 0, host), PORT_OFFSET)).ok())
            .expect("a free loopback address in 127.77.0.0/24");
        let ip = claim.local_addr().expect("a bound socket has an address").ip();
        let log = tempfile::NamedTempFile::new().expect("a log file");
        let appender = || File::options().append(true).open(&log).expect("the log file");
        let child = portico
            .arg("run")
            .arg(manifests)
            .arg("--envoy")
            .arg(&*ENVOY)
            .args(["--listen", &ip.to_string(), "--port-offset", &PORT_OFFSET.to_string()])
            .args(["--admin", &format!("{ip}:{}", PORT_OFFSET + ADMIN), "--xds", &format!("{ip}:0")])
            .args(["--log-format", "json", "--log-level", "info"])
            .args(options)
            .stdin(Stdio::null())
            .stdout(appender())
            .stderr(appender())
            .spawn()
            .expect("portico starts");

        let mut run = Self { child, log, claim };
        let client = run.client();
        eventually(async || {
            assert_eq!(run.child.try_wait()?, None, "portico has ended");
            client.try_case(&format!("http://admin:{ADMIN}/readyz => 200")).await
        })
        .await;
        run
    }

    pub fn client(&self) -> Client {
        let ip = self.claim.local_addr().expect("a bound socket has an address").ip();
        Client::new(move |port| SocketAddr::new(ip, port + PORT_OFFSET))
    }

    pub fn admin_address(&self) -> SocketAddr {
        self.client().address(ADMIN)
    }

    /// The events so far. A diagnostic has `code`, `object`, `field`, `file` and `line` beside its `message`.
    pub fn log(&self) -> Vec<Value> {
        self.log_text().lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
    }

    fn log_text(&self) -> String {
        fs::read_to_string(&self.log).unwrap_or_default()
    }

    /// The diagnostics so far on an object, such as `HTTPRoute default/shop`.
    pub fn diagnostics(&self, object: &str) -> Vec<Value> {
        self.log().into_iter().filter(|event| event["object"] == object).collect()
    }

    /// Waits for the first.
    pub async fn diagnostic(&self, object: &str) -> Value {
        eventually(async || {
            self.diagnostics(object).into_iter().next().context(format!("nothing on {object}"))
        })
        .await
    }

    /// A page of the admin interface of the Envoy that started last.
    pub async fn envoy_page(&self, path: &str) -> String {
        let ask = async || {
            let address: SocketAddr = self.last_envoy()?["admin"].as_str().context("no address")?.parse()?;
            let reply = Client::new(move |_| address).send(&format!("http://envoy{path}")).await?;
            Ok(reply.body)
        };
        eventually(ask).await
    }

    /// One that is JSON.
    pub async fn ask_envoy(&self, path: &str) -> Value {
        eventually(async || Ok(serde_json::from_str(&self.envoy_page(path).await)?)).await
    }

    /// A counter or gauge of the Envoy that started last.
    pub async fn envoy_stat(&self, name: &str) -> u64 {
        let page = self.ask_envoy(&format!("/stats?format=json&filter=%5E{name}$")).await;
        page["stats"][0]["value"].as_u64().unwrap_or_else(|| panic!("Envoy has no `{name}`"))
    }

    /// Kills the Envoy that started last, and waits for another to start.
    pub async fn crash_envoy(&self) {
        let pid =
            || self.last_envoy()?["pid"].as_i64().and_then(|pid| Pid::from_raw(pid as i32)).context("no pid");
        let old = eventually(async || pid()).await;
        kill_process(old, Signal::KILL).expect("Envoy is running");
        eventually(async || {
            ensure!(pid()? != old, "Envoy was not started again");
            Ok(())
        })
        .await;
    }

    fn last_envoy(&self) -> Result<Value> {
        self.log()
            .into_iter()
            .rfind(|event| event["message"] == "Envoy started")
            .context("no Envoy has started")
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("---- the log of portico run ----\n{}", self.log_text());
        }
        // An orderly end waits for the Envoys, so that the address is free for the next run.
        if let Ok(None) = self.child.try_wait() {
            kill_process(Pid::from_child(&self.child), Signal::TERM).ok();
        }
        let deadline = Instant::now() + DEADLINE;
        while matches!(self.child.try_wait(), Ok(None)) && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(5));
        }
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}

//! A folder to run commands in, and a `portico run` to watch.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::{Duration, Instant};
use std::{fs, thread};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tempfile::TempDir;

const DEADLINE: Duration = Duration::from_secs(60);

pub(crate) static ENVOY: LazyLock<PathBuf> = LazyLock::new(|| portico_launcher::locate(None).unwrap());

pub(crate) struct Folder(TempDir);

impl Folder {
    /// With the manifests in `app.yaml`.
    pub(crate) fn new(manifests: &[&str]) -> Self {
        let folder = Self(TempDir::new().unwrap());
        folder.write("app.yaml", &manifests.concat());
        folder
    }

    pub(crate) fn path(&self) -> &Path {
        self.0.path()
    }

    pub(crate) fn write(&self, name: &str, text: &str) {
        fs::write(self.path().join(name), text).unwrap();
    }

    /// `arguments` are split at spaces.
    pub(crate) fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_portico"));
        command.args(arguments.split_whitespace()).current_dir(self.path());
        command.env_remove("PORTICO_LOG").env_remove("CLICOLOR_FORCE").env_remove("NO_COLOR");
        command
    }

    pub(crate) fn portico(&self, arguments: &str) -> Finished {
        finish(&mut self.command(arguments), "")
    }

    /// Serves the folder, and returns once it is ready.
    pub(crate) fn serve(&self, options: &str) -> Running {
        let running = Running::start(self.command(&format!("run . {options}")).arg("--envoy").arg(&*ENVOY));
        running.until_status(&running.admin("/readyz"), 200);
        running
    }
}

#[derive(Debug)]
pub(crate) struct Finished {
    pub(crate) code: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

pub(crate) fn finish(command: &mut Command, stdin: &str) -> Finished {
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(stdin.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    Finished {
        code: output.status.code().unwrap(),
        stdout: text(&output.stdout),
        stderr: text(&output.stderr),
    }
}

impl Finished {
    #[track_caller]
    pub(crate) fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub(crate) fn prints(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "no `{text}` in:\n{}", self.stdout);
        self
    }

    #[track_caller]
    pub(crate) fn complains(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "no `{text}` in:\n{}", self.stderr);
        self
    }

    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }
}

/// Runs a command line as a user would paste it.
pub(crate) fn shell(line: &str) -> Finished {
    finish(Command::new("sh").args(["-c", line]).env("no_proxy", "*"), "")
}

/// 0 if nothing answers.
pub(crate) fn status(url: &str) -> u16 {
    shell(&format!("curl -k -m 10 -o /dev/null -w '%{{http_code}}' {url}")).stdout.parse().unwrap()
}

pub(crate) fn get(url: &str) -> Finished {
    shell(&format!("curl -k -m 10 {url}"))
}

/// A port that stays busy while the listener lives.
pub(crate) fn busy_port() -> (TcpListener, u16) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    (listener, port)
}

pub(crate) fn free_port() -> u16 {
    busy_port().1
}

pub(crate) fn signal(pid: u32, signal: Signal) {
    kill_process(Pid::from_raw(pid.cast_signed()).unwrap(), signal).unwrap();
}

/// A process, with its standard output and error as one list of lines. Killed when dropped.
pub(crate) struct Running {
    child: Child,
    lines: Arc<Mutex<Vec<String>>>,
}

impl Running {
    pub(crate) fn start(command: &mut Command) -> Self {
        let (reader, writer) = std::io::pipe().unwrap();
        let child =
            command.stdin(Stdio::null()).stdout(writer.try_clone().unwrap()).stderr(writer).spawn().unwrap();
        let lines = Arc::<Mutex<Vec<_>>>::default();
        let sink = lines.clone();
        thread::spawn(move || {
            BufReader::new(reader)
                .lines()
                .map_while(Result::ok)
                .for_each(|line| sink.lock().unwrap().push(line));
        });
        Self { child, lines }
    }

    pub(crate) fn lines(&self) -> Vec<String> {
        self.lines.lock().unwrap().clone()
    }

    pub(crate) fn lines_with(&self, text: &str) -> Vec<String> {
        self.lines().into_iter().filter(|line| line.contains(text)).collect()
    }

    #[track_caller]
    pub(crate) fn until<T>(&self, what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
        let started = Instant::now();
        loop {
            if let Some(found) = attempt() {
                return found;
            }
            assert!(started.elapsed() < DEADLINE, "gave up waiting for {what}:\n{}", self.lines().join("\n"));
            thread::sleep(Duration::from_millis(25));
        }
    }

    #[track_caller]
    pub(crate) fn until_status(&self, url: &str, wanted: u16) {
        self.until(&format!("{wanted} from {url}"), || (status(url) == wanted).then_some(()));
    }

    /// Waits for the first line that holds `text`.
    #[track_caller]
    pub(crate) fn says(&self, text: &str) -> String {
        self.until(&format!("`{text}`"), || self.lines_with(text).into_iter().next())
    }

    /// Waits for `text`, and returns the word after it.
    #[track_caller]
    pub(crate) fn word_after(&self, text: &str) -> String {
        word_after(&self.says(text), text)
    }

    /// The latest curl line for a route.
    #[track_caller]
    pub(crate) fn curl_line(&self, route: &str) -> String {
        self.until(&format!("a curl line for {route}"), || {
            let lines = self.lines();
            let heading = lines.iter().rposition(|line| line.starts_with("# ") && line.contains(route))?;
            lines[heading..].iter().find(|line| line.contains("curl ")).cloned()
        })
    }

    pub(crate) fn admin(&self, path: &str) -> String {
        self.word_after("Admin on ") + path
    }

    /// On the first port of the Gateway `edge`.
    pub(crate) fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.word_after("Gateway default/edge listens on "))
    }

    /// Waits for the `nth` Envoy to have been started, counting from 0.
    pub(crate) fn envoy_pid(&self, nth: usize) -> u32 {
        let line = self.until("an Envoy", || self.lines_with("Envoy started").into_iter().nth(nth));
        word_after(&line, "pid=").parse().unwrap()
    }

    pub(crate) fn end_by(&mut self, how: Signal) -> ExitStatus {
        signal(self.child.id(), how);
        self.child.wait().unwrap()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

fn word_after(line: &str, text: &str) -> String {
    line.split_once(text).unwrap().1.split([' ', ',', '"']).next().unwrap().to_owned()
}

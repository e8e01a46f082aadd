//! Passes an Envoy's log on through `tracing`, under the target `envoy`.
//!
//! Only errors and what Lua scripts log keep their level. The rest is routine, or is said better by a
//! diagnostic, and moves down to `debug`.

use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::ChildStderr;
use tracing::Level;

/// The options that make Envoy write what [`Line::parse`] reads.
pub(crate) fn arguments() -> [&'static str; 5] {
    let level = if tracing::enabled!(target: "envoy", Level::TRACE) { "debug" } else { "info" };
    ["--log-level", level, "--log-format", "[%l][%n] %v", "--log-format-escaped"]
}

pub(crate) struct Log {
    pub(crate) gateway: String,
    pub(crate) pid: Option<u32>,
}

impl Log {
    /// Reads to the end. Returns the last line that may say why the process ended.
    pub(crate) async fn forward(self, stderr: ChildStderr) -> Option<String> {
        let mut lines = BufReader::new(stderr).split(b'\n');
        let mut complaint = None;
        while let Ok(Some(bytes)) = lines.next_segment().await {
            // Envoy escapes quotes along with line breaks, and only the latter could pass for another line.
            let text = String::from_utf8_lossy(&bytes).replace("\\'", "'").replace("\\\"", "\"");
            let line = Line::parse(&text);
            if matches!(line.level, "critical" | "") && !line.message.is_empty() {
                complaint = Some(line.message.to_owned());
            }
            self.emit(&line);
        }
        complaint
    }

    fn emit(&self, line: &Line<'_>) {
        let (gateway, Line { level, component, message }) = (&self.gateway, *line);
        if let ("admin", Some(admin)) = (component, message.strip_prefix("admin address: ")) {
            return tracing::info!(%gateway, pid = self.pid, %admin, "Envoy started");
        }
        match (level, component) {
            ("critical" | "error", _) => tracing::error!(target: "envoy", %gateway, component, "{message}"),
            ("warning", "lua") => tracing::warn!(target: "envoy", %gateway, component, "{message}"),
            ("info", "lua") if message.starts_with("script log") => {
                tracing::info!(target: "envoy", %gateway, component, "{message}")
            }
            ("debug", _) => tracing::trace!(target: "envoy", %gateway, component, "{message}"),
            _ => tracing::debug!(target: "envoy", %gateway, component, "{message}"),
        }
    }
}

#[derive(Clone, Copy)]
struct Line<'a> {
    /// Empty for text that went around the logger, such as a complaint about the command line.
    level: &'a str,
    component: &'a str,
    message: &'a str,
}

impl<'a> Line<'a> {
    fn parse(text: &'a str) -> Self {
        let logged = || {
            let (level, rest) = text.strip_prefix('[')?.split_once("][")?;
            let (component, message) = rest.split_once("] ")?;
            Some(Self { level, component, message })
        };
        logged().unwrap_or(Self { level: "", component: "", message: text.trim() })
    }
}

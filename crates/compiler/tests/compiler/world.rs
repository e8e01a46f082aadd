//! A compiler, and the model that its changes add up to.

use std::collections::BTreeMap;
use std::sync::Arc;

use portico_compiler::{Compiler, ProxyState, Settings, Source};
use portico_manifest::Manifests;
use portico_model::{Change, Code, Download, Finding, Host, Part, ProxyId, ScriptCheck, Verdict};

/// 2030-01-01.
const NOW: i64 = 1_893_456_000;

pub(crate) struct World {
    pub(crate) compiler: Compiler,
    pub(crate) proxies: BTreeMap<ProxyId, BTreeMap<String, Part>>,
    unchecked: Vec<ScriptCheck>,
    pub(crate) downloads: Vec<Download>,
}

impl World {
    pub(crate) fn files() -> Self {
        Self::new(Settings::files().source)
    }

    pub(crate) fn new(source: Source) -> Self {
        let mut compiler = Compiler::new(Settings { source, rate_limit_service: None, ..Settings::files() });
        compiler.set_time(NOW);
        crate::secrets::all().for_each(|secret| compiler.put(secret));
        Self { compiler, proxies: BTreeMap::new(), unchecked: Vec::new(), downloads: Vec::new() }
    }

    /// Gives the steps that ran.
    pub(crate) fn put(&mut self, yaml: &str) -> BTreeMap<&'static str, usize> {
        let manifests = Manifests::from_text("case.yaml", yaml);
        // Refused guards stay in the input, so that they can close their routes.
        let lost = manifests
            .problems()
            .find(|problem| !problem.diagnostic.object.as_ref().is_some_and(|id| id.kind.is_guard()));
        assert_eq!(lost.map(|problem| &problem.diagnostic), None);
        manifests.objects().for_each(|object| self.compiler.put(object.clone()));
        self.compile()
    }

    /// Stands in for the sandbox: it refuses the line that says `refuse`, and never answers for `slow`.
    pub(crate) fn check_scripts(&mut self) {
        let checks = std::mem::take(&mut self.unchecked);
        for check in checks.into_iter().filter(|check| !check.program.main.contains("slow")) {
            let lines = check.program.sources().flat_map(|(module, text)| {
                (1..)
                    .zip(text.lines())
                    .filter(|(_, text)| text.contains("refuse"))
                    .map(move |(line, _)| (module, line))
            });
            let errors = lines.map(|(module, line)| Finding {
                code: "lua-refused".into(),
                message: format!("refused under {:?}", check.rules.mode),
                help: String::new(),
                module: module.cloned(),
                line: Some(line),
                column: None,
            });
            let verdict = Verdict { errors: errors.collect(), warnings: Vec::new() };
            self.compiler.set_verdict(check, verdict);
        }
        self.compile();
    }

    /// Stands in for the network, where a URL that says `down` fails.
    pub(crate) fn download_modules(&mut self) {
        for download in std::mem::take(&mut self.downloads) {
            let outcome = if download.url.contains("down") {
                Err("no answer".into())
            } else {
                Ok(Code::assumed(&download))
            };
            self.compiler.set_download(download, outcome);
        }
        self.compile();
    }

    /// Proxies are ready as soon as they are asked for.
    pub(crate) fn compile(&mut self) -> BTreeMap<&'static str, usize> {
        let changes = self.compiler.compile();
        let has_started = !changes.infrastructure.is_empty();
        for (proxy, infrastructure) in changes.infrastructure {
            self.compiler.set_proxy_state(&proxy, infrastructure.map(|_| ProxyState::default()));
        }
        self.unchecked.extend(changes.checks_wanted.into_iter().map(|(_, check)| check));
        self.downloads.extend(changes.downloads_wanted);
        for (proxy, edits) in changes.proxies {
            let Some(edits) = edits else {
                self.proxies.remove(&proxy).unwrap();
                continue;
            };
            let parts = self.proxies.entry(proxy).or_default();
            for edit in edits {
                match edit {
                    Change::Put(part) => drop(parts.insert(identity(&part), part)),
                    Change::Remove(part) => assert_eq!(parts.remove(&identity(&part)), Some(part)),
                }
            }
        }
        if has_started {
            self.compile();
        }
        changes.steps_run
    }

    pub(crate) fn host(&self, hostname: &str) -> &Arc<Host> {
        let mut parts = self.proxies.values().flat_map(BTreeMap::values);
        parts
            .find_map(|part| {
                if let Part::Host(host) = part
                    && host.hostname.as_str() == hostname
                {
                    Some(host)
                } else {
                    None
                }
            })
            .unwrap()
    }
}

/// Sorts a port before its hosts, and both before the rest.
fn identity(part: &Part) -> String {
    match part {
        Part::Port(port) => format!("{:>9} ", port.id),
        Part::Host(host) => format!("{:>9} {}", host.port, host.hostname),
        Part::Certificate(certificate) => format!("certificate {}", certificate.name),
        Part::Trust(trust) => format!("trust {}", trust.name),
        Part::Cluster(cluster) => format!("cluster {}", cluster.name()),
        Part::Endpoints(cluster, _) => format!("endpoints {}", cluster.name()),
        Part::Need(need) => format!("need {need:?}"),
        Part::Patches(_) => "patches".to_owned(),
    }
}

//! `portico check` on many routes, each with a host and a Service of its own.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Result, ensure};
use wait4::Wait4;

use super::usage::median;

const RUNS: usize = 7;
const MAX_SECONDS: f64 = 2.0;
const MAX_MIB: f64 = 200.0;
const MAX_GROWTH: f64 = 12.0;

pub(super) const GATEWAY: &str = "\
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata:
  name: edge
spec:
  gatewayClassName: portico
  listeners:
  - name: http
    port: 80
    protocol: HTTP
";

/// The medians of the runs.
struct Cost {
    seconds: f64,
    peak_mib: f64,
}

pub(super) fn run(portico: &Path) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("routes.yaml");
    let measure = |name: &str, documents: String| -> Result<Cost> {
        fs::write(&file, format!("{GATEWAY}{documents}"))?;
        let cost = check(portico, &file)?;
        println!("| {name} | {:.0} ms | {:.0} MiB |", cost.seconds * 1000.0, cost.peak_mib);
        Ok(cost)
    };

    println!("| Input | Time | Peak memory |\n|---|---|---|");
    let small = measure("1,000 routes", routes(1_000))?;
    let large = measure("10,000 routes", routes(10_000))?;
    let unrelated = routes(10_000).replace("apiVersion: ", "apiVersion: unrelated.example/v1 # ");
    measure("Floor: the same text as unrelated kinds, only parsed", unrelated)?;

    let growth = (large.seconds / small.seconds, large.peak_mib / small.peak_mib);
    println!("\nTen times the routes: {:.1} times the time, {:.1} times the memory.", growth.0, growth.1);
    ensure!(large.seconds <= MAX_SECONDS, "10,000 routes take more than {MAX_SECONDS} s");
    ensure!(large.peak_mib <= MAX_MIB, "10,000 routes take more than {MAX_MIB} MiB");
    ensure!(growth.0.max(growth.1) <= MAX_GROWTH, "the cost grows more than {MAX_GROWTH} times");
    Ok(())
}

fn check(portico: &Path, file: &Path) -> Result<Cost> {
    let (mut seconds, mut peaks) = (Vec::new(), Vec::new());
    for _ in 0..RUNS {
        let started = Instant::now();
        let mut command = Command::new(portico);
        let usage =
            command.arg("check").arg(file).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?.wait4()?;
        ensure!(usage.status.success(), "`portico check` ended with {}", usage.status);
        seconds.push(started.elapsed().as_secs_f64());
        peaks.push(usage.rusage.maxrss as f64 / f64::from(1 << 20));
    }
    Ok(Cost { seconds: median(seconds), peak_mib: median(peaks) })
}

pub(super) fn routes(count: usize) -> String {
    (0..count).map(route).collect()
}

fn route(number: usize) -> String {
    format!(
        "---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: app-{number}
spec:
  parentRefs:
  - name: edge
  hostnames:
  - app-{number}.example.com
  rules:
  - matches:
    - path:
        type: PathPrefix
        value: /api
    backendRefs:
    - name: app-{number}
      port: 80
---
apiVersion: v1
kind: Service
metadata:
  name: app-{number}
spec:
  selector:
    app: app-{number}
  ports:
  - name: http
    port: 80
    targetPort: 8080
"
    )
}

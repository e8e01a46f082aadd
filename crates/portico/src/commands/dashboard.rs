//! `portico dashboard`.

use std::process::{Command, ExitCode, Stdio};

use anyhow::Context;
use clap::Args;
use portico_admin::ListProxiesRequest;
use tokio::net::TcpListener;

use crate::cli::LOOPBACK;
use crate::remote::{self, RemoteArgs};
use crate::server::stop_signal;
use crate::{host, output};

const OPENER: &str = if cfg!(target_os = "macos") { "open" } else { "xdg-open" };

#[derive(Args)]
pub(crate) struct DashboardArgs {
    /// The port on 127.0.0.1 [default: a free one]
    #[arg(long, default_value_t = 0, hide_default_value = true, value_name = "PORT")]
    port: u16,

    /// Only print the URL
    #[arg(long)]
    no_open: bool,

    #[command(flatten)]
    remote: RemoteArgs,
}

pub(crate) fn run(args: &DashboardArgs) -> anyhow::Result<ExitCode> {
    host::block_on(async {
        let (stop, mut admin) = (stop_signal()?, args.remote.connect().await?.admin);
        admin.list_proxies(ListProxiesRequest {}).await.map_err(remote::failure)?;
        let listener = TcpListener::bind((LOOPBACK, args.port))
            .await
            .with_context(|| format!("cannot listen on port {}", args.port))?;
        // Other users of this machine can reach the port, and must not get these rights.
        let key = format!("{:032x}", rand::random::<u128>());
        let url = format!("http://{}/#key={key}", listener.local_addr()?);
        output::print(|out| writeln!(out, "Dashboard on {url}"))?;
        if !args.no_open {
            // Without a desktop, the URL is there to copy.
            let opener = Command::new(OPENER)
                .arg(&url)
                .stdin(Stdio::null())
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn();
            opener.map(|mut child| std::thread::spawn(move || child.wait())).ok();
        }
        let routes = portico_dashboard::only_by_address(portico_dashboard::routes(admin, Some(key)));
        tokio::select! {
            ended = axum::serve(listener, routes) => ended?,
            () = stop => {}
        }
        Ok(ExitCode::SUCCESS)
    })
}

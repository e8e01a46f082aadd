//! `portico-echo NAME`: the test kit's backend, for the pods of the cluster tests in `tests/cluster`.

use std::net::Ipv4Addr;

use anyhow::{Context, Result};
use portico_testkit::Backend;
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};

const PORT: u16 = 8080;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let name = std::env::args().nth(1).context("usage: portico-echo NAME")?;
    let mut terminate = signal(SignalKind::terminate())?;
    let listener = TcpListener::bind((Ipv4Addr::UNSPECIFIED, PORT)).await?;
    Backend::serve(&name, listener, async move { _ = terminate.recv().await }).await;
    Ok(())
}

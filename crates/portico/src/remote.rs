//! Finds a running Portico: a `portico run` on this machine, or the controller of a cluster.

use std::error::Error;
use std::net::{SocketAddr, TcpStream};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, anyhow};
use clap::{Args, ValueHint};
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::{Client, Config};
use portico_admin::admin_client::AdminClient;
use portico_identity::{Connection, Installation};
use tonic::Status;
use tonic::transport::Endpoint;
use tower::ServiceExt;

use crate::cli::DEFAULT_ADMIN;
use crate::{host, output};

const HEADING: &str = "A running Portico";
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

pub(crate) type Admin = AdminClient<Connection>;

#[derive(Args)]
pub(crate) struct KubeArgs {
    /// The kubeconfig file [default: KUBECONFIG, or ~/.kube/config]
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    kubeconfig: Option<PathBuf>,

    /// The kubeconfig's context [default: its current one]
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
}

#[derive(Args)]
#[command(next_help_heading = HEADING)]
pub(crate) struct RemoteArgs {
    /// Ask the cluster, even while a `portico run` answers on this machine
    #[arg(long, conflicts_with = "admin")]
    pub(crate) cluster: bool,

    /// Ask the `portico run` with this admin address
    #[arg(long, value_name = "ADDR")]
    pub(crate) admin: Option<SocketAddr>,

    #[command(flatten)]
    kube: KubeArgs,

    /// The controller's Service
    #[arg(long, env = "PORTICO_SERVICE", default_value = "portico-system/portico", value_name = "NAMESPACE/NAME", value_parser = parse_service)]
    service: Installation,
}

pub(crate) struct Remote {
    pub(crate) admin: Admin,
    /// `None` for a `portico run`.
    pub(crate) cluster: Option<Client>,
}

fn parse_service(text: &str) -> Result<Installation, &'static str> {
    let is_name = |text: &str| {
        !text.is_empty()
            && text.bytes().all(|it| it.is_ascii_lowercase() || it.is_ascii_digit() || it == b'-')
    };
    let parts = text.split_once('/').filter(|(namespace, name)| is_name(namespace) && is_name(name));
    parts
        .map(|(namespace, name)| Installation { namespace: namespace.into(), name: name.into() })
        .ok_or("write it as in portico-system/portico")
}

impl KubeArgs {
    /// `context` takes the place of the option.
    pub(crate) async fn config(&self, context: Option<&str>) -> anyhow::Result<Config> {
        let context = context.map(str::to_owned).or(self.context.clone());
        let options = KubeConfigOptions { context, ..KubeConfigOptions::default() };
        let read = async {
            anyhow::Ok(match (&self.kubeconfig, &options.context) {
                (Some(path), _) => {
                    Config::from_custom_kubeconfig(Kubeconfig::read_from(path)?, &options).await?
                }
                (None, Some(_)) => Config::from_kubeconfig(&options).await?,
                (None, None) => Config::infer().await?,
            })
        };
        read.await.context("cannot find a cluster: give --kubeconfig, or set KUBECONFIG")
    }
}

impl RemoteArgs {
    /// With no option, a `portico run` on its usual address comes before the cluster.
    pub(crate) async fn connect(&self) -> anyhow::Result<Remote> {
        let is_open = !self.cluster
            && self.admin.is_none()
            && self.kube.kubeconfig.is_none()
            && self.kube.context.is_none()
            && !host::is_kubectl_plugin();
        if is_open && TcpStream::connect_timeout(&DEFAULT_ADMIN, CONNECT_TIMEOUT).is_ok() {
            output::eprint(|out| {
                writeln!(out, "note: asking the `portico run` on {DEFAULT_ADMIN}; --cluster asks the cluster")
            });
            return Ok(Remote { admin: local(DEFAULT_ADMIN)?, cluster: None });
        }
        let connected = self.connect_to(None).await;
        if is_open {
            connected
                .with_context(|| format!("no `portico run` answers on {DEFAULT_ADMIN}, and no cluster does"))
        } else {
            connected
        }
    }

    /// The cluster, or the `portico run` of `--admin`.
    pub(crate) async fn connect_to(&self, context: Option<&str>) -> anyhow::Result<Remote> {
        if let Some(address) = self.admin {
            return Ok(Remote { admin: local(address)?, cluster: None });
        }
        let config = self.kube.config(context).await?;
        let client = Client::try_from(config.clone())?;
        let connection = self
            .service
            .dial(client.clone(), &config)
            .await
            .context("cannot reach Portico; --service says where it is")?;
        Ok(Remote { admin: admin(connection), cluster: Some(client) })
    }
}

/// It connects at its first call.
pub(crate) fn local(address: SocketAddr) -> anyhow::Result<Admin> {
    let channel =
        Endpoint::from_shared(format!("http://{address}"))?.connect_timeout(CONNECT_TIMEOUT).connect_lazy();
    Ok(admin(Connection::new(channel.map_err(|error| Status::from_error(error.into())))))
}

fn admin(connection: Connection) -> Admin {
    AdminClient::new(connection).max_decoding_message_size(usize::MAX)
}

/// A call's failure in the server's words, or with the cause for which there are none.
pub(crate) fn failure(status: Status) -> anyhow::Error {
    match std::iter::successors(status.source(), |&error| error.source()).last() {
        Some(cause) => anyhow!("cannot reach Portico: {cause}; --admin or --service says where it is"),
        None => anyhow!("{}", output::printable(status.message())),
    }
}

//! `portico render`.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::net::SocketAddr;
use std::process::ExitCode;

use anyhow::{Context, ensure};
use clap::{Args, ValueEnum};
use itertools::Itertools;
use portico_admin::{RenderRequest, StatusRequest};
use portico_api::status::Status;
use portico_api::{Kind, Name, Str};
use portico_compiler::Compiler;
use portico_identity::FallbackCertificate;
use portico_manifest::Manifests;
use portico_model::{PortId, ProxyId};
use portico_pipeline::{Binder, Pipeline};
use portico_xds::ResourceType;
use serde::Serialize;
use serde_json::Value;

use super::offline;
use crate::cli::{DEFAULT_XDS, InputArgs, ProxyArgs};
use crate::coverage::Coverage;
use crate::host;
use crate::remote::{self, RemoteArgs};
use crate::{diagnostics, output};

#[derive(Args)]
#[command(mut_arg("paths", |paths| paths.required(false).required_unless_present("live")))]
pub(crate) struct RenderArgs {
    #[command(flatten)]
    input: InputArgs,
    /// What to print
    #[arg(long, value_enum, default_value_t, value_name = "WHAT")]
    to: Target,
    /// How to write it
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Print the xDS or bootstrap of this Gateway only, as NAME or NAMESPACE/NAME
    #[arg(long, value_name = "NAME")]
    gateway: Option<String>,
    /// Where a bootstrap looks for Portico
    #[arg(long, default_value_t = DEFAULT_XDS, value_name = "ADDR")]
    xds: SocketAddr,
    #[command(flatten)]
    proxy: ProxyArgs,

    /// Print the Envoy resources that a running Portico gives this Gateway's proxies, in place of reading paths
    #[arg(long, value_name = "GATEWAY", conflicts_with_all = ["paths", "to", "gateway"])]
    live: Option<String>,

    #[command(flatten)]
    remote: RemoteArgs,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Target {
    /// Each Gateway's Envoy resources, with private keys redacted
    #[default]
    Xds,
    /// The status that a cluster would show
    Status,
    /// Each Gateway's Envoy bootstrap
    Bootstrap,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Format {
    #[default]
    Yaml,
    Json,
}

pub(crate) fn run(args: &RenderArgs) -> anyhow::Result<ExitCode> {
    if let Some(gateway) = &args.live {
        let gateways = [host::block_on(live(&args.remote, gateway))?];
        args.print(&gateways, &BTreeMap::from([("gateways", &gateways)]))?;
        return Ok(ExitCode::SUCCESS);
    }
    let manifests = Manifests::read(&args.input.paths)?;
    let mut pipeline =
        Pipeline::new(args.input.choice.settings(FallbackCertificate::specimen()?), Box::new(args.proxy));
    let problems = offline::settle(&manifests, &mut pipeline)?;
    let coverage = Coverage::new(&manifests, &pipeline.compiler().passed_over());
    output::eprint(|out| {
        diagnostics::draw(out, &problems, output::wants_colour(&io::stderr()))?;
        coverage.passed_over().try_for_each(|sentence| writeln!(out, "{sentence}"))
    });

    match args.to {
        Target::Status => {
            let items = statuses(pipeline.compiler());
            args.print(&items, &List { api_version: "v1", kind: "List", items: &items })?;
        }
        Target::Xds => {
            let gateways = resources(&pipeline, args.proxies(&pipeline)?)?;
            args.print(&gateways, &BTreeMap::from([("gateways", &gateways)]))?;
        }
        Target::Bootstrap => {
            let proxies = args.proxies(&pipeline)?.into_iter();
            let bootstraps: Vec<_> = proxies.map(|proxy| args.proxy.bootstrap(proxy, args.xds)).collect();
            match bootstraps.as_slice() {
                [only] => args.print(&bootstraps, only)?,
                _ => args.print(&bootstraps, &bootstraps)?,
            }
        }
    }
    Ok(diagnostics::exit_code(&problems))
}

impl RenderArgs {
    /// YAML can hold many documents, where JSON needs one that holds them.
    fn print(&self, documents: &[impl Serialize], as_one: &impl Serialize) -> anyhow::Result<()> {
        output::print(|out| match self.format {
            Format::Yaml => output::yaml(out, documents),
            Format::Json => output::json(out, as_one),
        })
    }

    fn proxies(&self, pipeline: &Pipeline) -> anyhow::Result<BTreeSet<ProxyId>> {
        let gateways = pipeline.compiler().reports().map(|(id, _)| id).filter(|id| id.kind == Kind::Gateway);
        let mut proxies: BTreeSet<_> = gateways
            .map(|id| id.name.clone())
            .map(|Name { namespace, name }| ProxyId { namespace, name })
            .collect();
        // The Gateway that stands for an IngressClass has no report.
        proxies.extend(pipeline.resources().map(|(proxy, _)| proxy).dedup().cloned());
        if let Some(wanted) = &self.gateway {
            proxies.retain(|proxy| proxy.name == wanted || proxy.to_string() == *wanted);
            ensure!(!proxies.is_empty(), "the input has no Gateway {wanted} of Portico's");
        } else if proxies.is_empty() {
            output::eprint(|out| {
                writeln!(out, "Nothing to render: the input has no Ingress and no Gateway of Portico's.")
            });
        }
        Ok(proxies)
    }
}

/// Binds nothing, so the result does not depend on what this machine has free.
impl Binder for ProxyArgs {
    fn bind(&mut self, _: &ProxyId, port: PortId) -> SocketAddr {
        SocketAddr::new(self.listen, port.number.checked_add(self.port_offset).unwrap_or(port.number))
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct List<'a> {
    api_version: &'static str,
    kind: &'static str,
    items: &'a [ObjectStatus<'a>],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ObjectStatus<'a> {
    api_version: String,
    kind: Kind,
    metadata: Metadata<'a>,
    status: &'a Status,
}

#[derive(Serialize)]
struct Metadata<'a> {
    name: &'a Str,
    #[serde(skip_serializing_if = "str::is_empty")]
    namespace: &'a str,
}

fn statuses(compiler: &Compiler) -> Vec<ObjectStatus<'_>> {
    let with_status = compiler.reports().filter_map(|(id, report)| {
        Some(ObjectStatus {
            api_version: id.kind.api_version(),
            kind: id.kind,
            metadata: Metadata { name: &id.name.name, namespace: id.namespace() },
            status: report.status.as_ref()?,
        })
    });
    with_status.collect()
}

#[derive(Default, Serialize)]
struct GatewayResources {
    gateway: String,
    listeners: Vec<Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    scopes: Vec<Value>,
    extensions: Vec<Value>,
    routes: Vec<Value>,
    clusters: Vec<Value>,
    endpoints: Vec<Value>,
    secrets: Vec<Value>,
}

fn resources(pipeline: &Pipeline, proxies: BTreeSet<ProxyId>) -> anyhow::Result<Vec<GatewayResources>> {
    let empty = |proxy: ProxyId| {
        let resources = GatewayResources { gateway: proxy.to_string(), ..Default::default() };
        (proxy, resources)
    };
    let mut gateways: BTreeMap<_, _> = proxies.into_iter().map(empty).collect();
    for (proxy, resource) in pipeline.resources() {
        let Some(gateway) = gateways.get_mut(proxy) else { continue };
        gateway
            .list(resource.r#type)
            .push(portico_envoy::to_json(resource.r#type.type_url(), &resource.body.to_vec())?);
    }
    Ok(gateways.into_values().collect())
}

impl GatewayResources {
    fn list(&mut self, r#type: ResourceType) -> &mut Vec<Value> {
        match r#type {
            ResourceType::Listener => &mut self.listeners,
            ResourceType::Scope => &mut self.scopes,
            ResourceType::Extension => &mut self.extensions,
            ResourceType::Routes => &mut self.routes,
            ResourceType::Cluster => &mut self.clusters,
            ResourceType::Endpoints => &mut self.endpoints,
            ResourceType::Secret => &mut self.secrets,
        }
    }
}

async fn live(remote: &RemoteArgs, wanted: &str) -> anyhow::Result<GatewayResources> {
    let mut admin = remote.connect().await?.admin;
    let mut stream = admin
        .render(RenderRequest { gateway: wanted.to_owned() })
        .await
        .map_err(remote::failure)?
        .into_inner();
    let (mut resources, mut object) =
        (GatewayResources { gateway: wanted.to_owned(), ..Default::default() }, None);
    while let Some(resource) = stream.message().await.map_err(remote::failure)? {
        let r#type = ResourceType::ALL.into_iter().find(|it| it.type_url() == resource.type_url);
        resources
            .list(r#type.context("Portico sent a type that this release does not know")?)
            .push(serde_json::from_str(&resource.json)?);
        object = resource.gateway;
    }
    let Some(object) = object else { return Ok(resources) };
    resources.gateway = format!("{}/{}", object.namespace, object.name);
    let status = admin
        .get_status(StatusRequest { namespace: object.namespace.clone() })
        .await
        .map_err(remote::failure)?
        .into_inner();
    let own = status.gateways.iter().filter(|it| it.object.as_ref() == Some(&object) && !it.current);
    output::eprint(|out| {
        own.into_iter().try_for_each(|gateway| {
            match gateway.proxies.iter().filter(|it| !it.current).map(|it| &it.name).join(", ").as_str() {
                "" => writeln!(out, "note: no proxy is connected to hold this"),
                behind => writeln!(
                    out,
                    "note: these proxies do not hold all of this yet: {}",
                    output::printable(behind)
                ),
            }
        })
    });
    Ok(resources)
}

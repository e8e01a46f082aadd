//! A Wasm module as a filter in each of its routes, and as a cluster that loads it beforehand.
//!
//! The code is not in the config. Envoy fetches it from the xDS server, and caches it by its checksum. Routes that
//! miss that cache would each fetch it again, and hide a module that does not load. But routes are sent only when
//! clusters are warm, so a cluster that has the same filter and gets no traffic fills the cache first.
//!
//! Some messages are declared here, because those of `envoy-types` keep the capabilities in a `HashMap`.

mod capabilities;

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use envoy_types::pb::envoy::config::cluster::v3::Cluster;
use envoy_types::pb::envoy::config::core::v3::async_data_source::Specifier;
use envoy_types::pb::envoy::config::core::v3::http_uri::HttpUpstreamType;
use envoy_types::pb::envoy::config::core::v3::{
    AsyncDataSource, BackoffStrategy, HttpUri, RemoteDataSource, RetryPolicy, TypedExtensionConfig,
};
use envoy_types::pb::envoy::extensions::filters::http::upstream_codec::v3::UpstreamCodec;
use envoy_types::pb::envoy::extensions::filters::http::wasm::v3 as upstream;
use envoy_types::pb::envoy::extensions::filters::network::http_connection_manager::v3::{
    HttpFilter, http_filter,
};
use envoy_types::pb::envoy::extensions::upstreams::http::v3::HttpProtocolOptions;
use envoy_types::pb::envoy::extensions::upstreams::http::v3::http_protocol_options::explicit_http_config::ProtocolConfig;
use envoy_types::pb::envoy::extensions::upstreams::http::v3::http_protocol_options::{
    ExplicitHttpConfig, UpstreamProtocolOptions,
};
use envoy_types::pb::envoy::extensions::wasm::v3::{EnvironmentVariables, FailurePolicy, SanitizationConfig};
use envoy_types::pb::google::protobuf::{Any, StringValue};
use envoy_types::util::pack_any;
use portico_model::{Str, Wasm};
use prost::{Message, Name};

use crate::bootstrap::XDS_CLUSTER;
use crate::proto::{duration, uint32};

/// Where the xDS server has what is attached to its clusters.
const ATTACHMENTS: &str = "envoy.service.discovery.v3.AggregatedDiscoveryService/attachments";
const FETCH_TIMEOUT: Duration = Duration::from_secs(30);
const FETCH_RETRIES: u32 = 8;
const SHORTEST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

pub(crate) fn filter(wasm: &Wasm) -> TypedExtensionConfig {
    TypedExtensionConfig { name: wasm.origin.path(), typed_config: Some(settings(wasm)) }
}

/// Named by the module's id. The xDS server must have the code attached to it.
pub fn module_loader(wasm: &Wasm) -> Cluster {
    let http_filter = |name: &str, config| HttpFilter {
        name: name.into(),
        config_type: Some(http_filter::ConfigType::TypedConfig(config)),
        ..Default::default()
    };
    let protocol =
        ExplicitHttpConfig { protocol_config: Some(ProtocolConfig::HttpProtocolOptions(Default::default())) };
    let options = HttpProtocolOptions {
        upstream_protocol_options: Some(UpstreamProtocolOptions::ExplicitHttpConfig(protocol)),
        http_filters: vec![
            http_filter("envoy.filters.http.wasm", settings(wasm)),
            http_filter("envoy.filters.http.upstream_codec", pack_any(UpstreamCodec {})),
        ],
        ..Default::default()
    };
    Cluster {
        name: wasm.id().into(),
        typed_extension_protocol_options: HashMap::from([(
            HttpProtocolOptions::full_name(),
            pack_any(options),
        )]),
        ..Default::default()
    }
}

fn settings(wasm: &Wasm) -> Any {
    let id = wasm.id();
    let allowed = capabilities::allowed().map(|name| (name.into(), SanitizationConfig {}));
    let host_env_keys = wasm.env_vars.iter().map(Str::to_string).collect();
    let vm = VmConfig {
        code: Some(source(wasm, &id)),
        // Modules of one id share their memory and their shared data.
        vm_id: id.into(),
        runtime: "envoy.wasm.runtime.v8".into(),
        environment_variables: Some(EnvironmentVariables { host_env_keys, ..Default::default() }),
        capability_restriction_config: Some(Capabilities { allowed_capabilities: allowed.collect() }),
    };
    // Reloading also refuses requests, but one trap does not then close the route for good.
    let failure_policy = if wasm.fail_open { FailurePolicy::Unspecified } else { FailurePolicy::FailReload };
    let plugin = PluginConfig {
        name: wasm.name.as_ref().map_or_else(|| wasm.origin.path(), Str::to_string),
        root_id: wasm.root_id.to_string(),
        vm_config: Some(vm),
        configuration: wasm.config.as_ref().map(|json| pack_any(StringValue { value: json.to_string() })),
        fail_open: wasm.fail_open,
        failure_policy: failure_policy.into(),
    };
    Any { type_url: upstream::Wasm::type_url(), value: Filter { config: Some(plugin) }.encode_to_vec() }
}

fn source(wasm: &Wasm, id: &str) -> AsyncDataSource {
    let pauses =
        BackoffStrategy { base_interval: duration(SHORTEST_PAUSE), max_interval: duration(LONGEST_PAUSE) };
    let remote = RemoteDataSource {
        http_uri: Some(HttpUri {
            uri: format!("http://{XDS_CLUSTER}/{ATTACHMENTS}/{id}?{}", wasm.proxy),
            timeout: duration(FETCH_TIMEOUT),
            http_upstream_type: Some(HttpUpstreamType::Cluster(XDS_CLUSTER.into())),
        }),
        sha256: wasm.code.sha256.to_string(),
        retry_policy: Some(RetryPolicy {
            retry_back_off: Some(pauses),
            num_retries: uint32(FETCH_RETRIES),
            ..Default::default()
        }),
    };
    AsyncDataSource { specifier: Some(Specifier::Remote(remote)) }
}

#[derive(Message)]
struct Filter {
    #[prost(message, optional, tag = "1")]
    config: Option<PluginConfig>,
}

#[derive(Message)]
struct PluginConfig {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(string, tag = "2")]
    root_id: String,
    #[prost(message, optional, tag = "3")]
    vm_config: Option<VmConfig>,
    #[prost(message, optional, tag = "4")]
    configuration: Option<Any>,
    /// Deprecated, but under `FAIL_OPEN` the very request that traps is refused.
    #[prost(bool, tag = "5")]
    fail_open: bool,
    #[prost(int32, tag = "7")]
    failure_policy: i32,
}

#[derive(Message)]
struct VmConfig {
    #[prost(string, tag = "1")]
    vm_id: String,
    #[prost(string, tag = "2")]
    runtime: String,
    #[prost(message, optional, tag = "3")]
    code: Option<AsyncDataSource>,
    #[prost(message, optional, tag = "7")]
    environment_variables: Option<EnvironmentVariables>,
    #[prost(message, optional, tag = "8")]
    capability_restriction_config: Option<Capabilities>,
}

#[derive(Message)]
struct Capabilities {
    #[prost(btree_map = "string, message", tag = "1")]
    allowed_capabilities: BTreeMap<String, SanitizationConfig>,
}

//! What is fixed for the life of a controller.

use portico_compiler::IngressSettings;

#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// Unless an EnvoyProxy names another.
    pub envoy_image: String,
    pub pull_policy: Option<String>,
    /// Names of Secrets in each Gateway's namespace.
    pub pull_secrets: Vec<String>,
    /// What proxies dial, and the name that they expect in the certificate.
    pub xds_host: String,
    pub xds_port: u16,
    /// Empty for all.
    pub namespaces: Vec<String>,
    pub controller_name: String,
    /// `None` unless Ingresses are served.
    pub ingress: Option<IngressSettings>,
}

//! Portico's CustomResourceDefinitions, generated from the attributes on its types.
//!
//! Manifests in files are held to these same schemas. A validation rule's message reads
//! `what is wrong; what to do`, which becomes a diagnostic's message and help.

pub use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::CustomResourceExt;

use crate::envoy_proxy::EnvoyProxy;
use crate::policy::EnvoyExtensionPolicy;

pub fn all() -> Vec<CustomResourceDefinition> {
    vec![EnvoyExtensionPolicy::crd(), EnvoyProxy::crd()]
}

#[cfg(test)]
mod tests {
    use crate::Kind;

    #[test]
    fn each_definition_is_of_a_kind_that_portico_reads() {
        for crd in super::all() {
            let kind = Kind::find(&crd.spec.group, &crd.spec.names.kind).unwrap();
            assert_eq!(crd.spec.names.plural, kind.plural());
            assert_eq!(crd.spec.versions[0].name, kind.version());
        }
    }
}

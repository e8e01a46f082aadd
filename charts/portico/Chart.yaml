apiVersion: v2
name: portico
description: A Kubernetes Gateway API control plane for Envoy
type: application
version: 0.1.0
appVersion: 0.1.0
# ValidatingAdmissionPolicy, which comes with Gateway API's CRDs, is stable from here on.
kubeVersion: ">=1.30.0-0"
keywords: [gateway-api, envoy, ingress]

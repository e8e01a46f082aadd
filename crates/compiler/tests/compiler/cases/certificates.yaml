# in a cluster
# The Secrets are in secrets.rs. A listener that cannot be served keeps its hostname.
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: portico}
spec:
  controllerName: portico.dev/gateway-controller
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: portico
  listeners:
  - {name: several, port: 443, protocol: HTTPS, tls: {certificateRefs: [{name: good}, {name: granted, namespace: certs}, {name: absent}]}}
  - {name: expired, port: 443, protocol: HTTPS, hostname: old.example, tls: {certificateRefs: [{name: expired}]}}
  - {name: mismatched, port: 443, protocol: HTTPS, hostname: bad.example, tls: {certificateRefs: [{name: mismatched}]}}
  - {name: unusable, port: 444, protocol: HTTPS, tls: {certificateRefs: [{name: garbage}, {name: ed25519}, {name: good, kind: ConfigMap}]}}
  - {name: private, port: 445, protocol: HTTPS, tls: {certificateRefs: [{name: private, namespace: certs}]}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: ReferenceGrant
metadata: {name: edge, namespace: certs}
spec:
  from: [{group: gateway.networking.k8s.io, kind: Gateway, namespace: default}]
  to: [{group: "", kind: Secret, name: granted}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: all}
spec:
  parentRefs: [{name: edge}]

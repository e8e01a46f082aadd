# What an Ingress cannot take from the Gateway that it shares, or from its routes.
---
parameters: {gatewayRef: {namespace: default, name: edge}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: portico
  listeners:
  - {name: http, protocol: HTTP, port: 80}
  - {name: https, protocol: HTTPS, port: 443, tls: {certificateRefs: [{name: gateways}]}}
---
certificate: gateways
for: "*.test"
---
apiVersion: gateway.portico.dev/v1alpha1
kind: SecurityPolicy
metadata: {name: edge}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: Gateway, name: edge, sectionName: https}]
  authorization: {defaultAction: Deny}
---
ingress: passing
annotations: {ssl-passthrough: true}
#> https://passing.test/ => 403 | certificate gateways
---
apiVersion: gateway.portico.dev/v1alpha1
kind: BackendTrafficPolicy
metadata: {name: edge}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: Gateway, name: edge}]
  rateLimit: {local: {rules: [{limit: {requests: 1, unit: Day}}]}}
---
ingress: generous
annotations: {limit-rps: 1000}
#> http://generous.test/ => v1
#> http://generous.test/ => 503
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: shop}
spec:
  parentRefs: [{name: edge}]
  hostnames: [shop.test]
  rules: [{backendRefs: [{name: v1, port: 80}]}]
---
ingress: other/no-challenge
paths: ["ImplementationSpecific shop.test/.well-known/acme-challenge|/ v2"]
annotations: {use-regex: true}
#> http://shop.test/cart => v1

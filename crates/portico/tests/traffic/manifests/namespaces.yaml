# Who may attach to a listener, and who may refer across namespaces.
# The test adds Services `granted` and `private` in namespace `data`, and Secrets of the same names there.
---
apiVersion: v1
kind: Namespace
metadata: {name: blue, labels: {team: blue}}
---
apiVersion: v1
kind: Namespace
metadata: {name: red, labels: {team: red}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: portico
  listeners:
  - {name: same, protocol: HTTP, port: 80}
  - {name: all, protocol: HTTP, port: 81, allowedRoutes: {namespaces: {from: All}}}
  - name: selected
    protocol: HTTP
    port: 82
    allowedRoutes: {namespaces: {from: Selector, selector: {matchLabels: {team: blue}}}}
  - {name: grpc-only, protocol: HTTP, port: 83, allowedRoutes: {kinds: [{kind: GRPCRoute}]}}
  - {name: granted, protocol: HTTPS, port: 443, tls: {certificateRefs: [{namespace: data, name: granted}]}}
  - {name: private, protocol: HTTPS, port: 444, tls: {certificateRefs: [{namespace: data, name: private}]}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: own}
spec:
  parentRefs: [{name: edge}]
  hostnames: [own.test]
  rules:
  - backendRefs: [{name: v1, port: 80}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: GRPCRoute
metadata: {name: calls}
spec:
  parentRefs: [{name: edge}]
  hostnames: [calls.test]
  rules:
  - backendRefs: [{name: v2, port: 80}]
#> http://own.test/ => v1
#> http://own.test:81/ => v1
#> http://own.test:82/ => 404
#> http://own.test:83/ => 404
#> GRPC http://calls.test:83/a.B/C => v2
#> https://own.test/ => v1 | certificate granted
#> https://own.test:444/ => no reply
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {namespace: blue, name: guest}
spec:
  parentRefs: [{name: edge, namespace: default}]
  hostnames: [blue.test]
  rules:
  - backendRefs: [{namespace: data, name: granted, port: 80}]
  - matches: [{path: {value: /private}}]
    backendRefs: [{namespace: data, name: private, port: 80}]
#> http://blue.test/ => 404
#> http://blue.test:81/ => v3
#> http://blue.test:82/ => v3
#> http://blue.test:81/private => 500
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {namespace: red, name: guest}
spec:
  parentRefs: [{name: edge, namespace: default}]
  hostnames: [red.test]
  rules:
  - backendRefs: [{namespace: data, name: granted, port: 80}]
#> http://red.test:81/ => 500
#> http://red.test:82/ => 404
---
apiVersion: gateway.networking.k8s.io/v1
kind: ReferenceGrant
metadata: {namespace: data, name: services}
spec:
  from: [{group: gateway.networking.k8s.io, kind: HTTPRoute, namespace: blue}]
  to: [{group: "", kind: Service, name: granted}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: ReferenceGrant
metadata: {namespace: data, name: secrets}
spec:
  from: [{group: gateway.networking.k8s.io, kind: Gateway, namespace: default}]
  to: [{group: "", kind: Secret, name: granted}]

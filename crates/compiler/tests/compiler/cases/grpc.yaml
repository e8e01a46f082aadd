# The longest service first, then the longest method. Of two kinds that name one host, the older keeps it.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: portico
  listeners: [{name: http, port: 80, protocol: HTTP}]
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {ports: [{port: 80}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: GRPCRoute
metadata: {name: api}
spec:
  parentRefs: [{name: edge}]
  hostnames: [api.example]
  rules:
  - backendRefs: [{name: web, port: 80}]
  - matches:
    - method: {method: Get}
    - method: {service: shop.Cart}
    - method: {service: shop.Cart, method: Add}
    - method: {type: RegularExpression, service: ^a.*$}
    backendRefs: [{name: absent, port: 80}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: pages}
spec:
  parentRefs: [{name: edge}]
  rules:
  - {matches: [{path: {value: /}}], backendRefs: [{name: web, port: 80}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: rival}
spec:
  parentRefs: [{name: edge}]
  hostnames: ["*.example"]
  rules:
  - {matches: [{path: {value: /}}], backendRefs: [{name: web, port: 80}]}
---
# Its only rival has lost, so it stands.
apiVersion: gateway.networking.k8s.io/v1
kind: GRPCRoute
metadata: {name: third}
spec:
  parentRefs: [{name: edge}]
  hostnames: [third.example]

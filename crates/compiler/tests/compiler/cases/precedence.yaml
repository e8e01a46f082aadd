# Exact, regex, the longest prefix; then method, headers, query; then age, name and position.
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
kind: HTTPRoute
metadata: {name: b}
spec:
  parentRefs: [{name: edge}]
  rules:
  - matches:
    - path: {value: /}
    - path: {value: /a/}
    - path: {value: /a/long}
    - path: {type: RegularExpression, value: /a.*}
    - path: {type: Exact, value: /a}
    - {path: {value: /a}, queryParams: [{name: q, value: "1"}]}
    - {path: {value: /a}, headers: [{name: One, value: "1"}, {name: one, value: ignored}]}
    - {path: {value: /a}, headers: [{name: one, value: "1"}, {name: Host, type: RegularExpression, value: a.*}]}
    - {path: {value: /a}, method: POST}
    backendRefs: [{name: web, port: 80}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: a}
spec:
  parentRefs: [{name: edge}]
  rules:
  - {matches: [{path: {value: /}}], backendRefs: [{name: web, port: 80}]}
  - {matches: [{path: {value: /}}], backendRefs: [{name: web, port: 80}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: z-oldest, creationTimestamp: "2020-01-01T00:00:00Z"}
spec:
  parentRefs: [{name: edge}]
  rules:
  - {matches: [{path: {value: /}}], backendRefs: [{name: web, port: 80}]}

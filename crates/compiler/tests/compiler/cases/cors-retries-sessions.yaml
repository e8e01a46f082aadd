# Defaults, both shapes of `sessionPersistence`, and what cannot be honoured.
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: portico
  listeners: [{name: http, protocol: HTTP, port: 80}]
---
apiVersion: v1
kind: Service
metadata: {name: v1}
spec: {ports: [{port: 80}]}
---
apiVersion: v1
kind: Service
metadata: {name: v2}
spec: {ports: [{port: 80}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: web}
spec:
  parentRefs: [{name: edge}]
  hostnames: [web.test]
  rules:
  - matches: [{path: {value: /cors}}]
    filters: [{type: CORS, cors: {allowOrigins: ["https://*.a.example", "http://*:81"], allowMethods: [PUT], allowHeaders: ["*"]}}]
    backendRefs: [{name: v1, port: 80}]
  - matches: [{path: {value: /port}}]
    filters: [{type: CORS, cors: {allowOrigins: ["https://a.example:99999"]}}]
    backendRefs: [{name: v1, port: 80}]
  - matches: [{path: {value: /retry}}]
    retry: {backoff: 0s}
    backendRefs: [{name: v1, port: 80}]
  - matches: [{path: {value: /old}}]
    sessionPersistence: {sessionName: old, absoluteTimeout: 1500ms}
    backendRefs: [{name: v1, port: 80}]
  - matches: [{path: {value: /new}}]
    sessionPersistence: {cookie: {name: new, path: /new}}
    backendRefs: [{name: v1, port: 80}]
  - matches: [{path: {value: /name}}]
    sessionPersistence: {sessionName: "a;b"}
    backendRefs: [{name: v1, port: 80}]
  - matches: [{path: {value: /header}}]
    sessionPersistence: {type: Header, header: {name: X-Session}, absoluteTimeout: 1h}
    backendRefs: [{name: v1, port: 80}, {name: v2, port: 80}]

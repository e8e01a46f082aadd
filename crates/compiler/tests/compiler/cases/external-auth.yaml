# A rule that wants ExternalAuth is served with it, or not at all.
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
metadata: {name: auth}
spec:
  parentRefs: [{name: edge}]
  hostnames: [auth.test]
  rules:
  - backendRefs: [{name: v1, port: 80}]
  - matches: [{path: {value: /http}}]
    filters: [{type: ExternalAuth, externalAuth: {protocol: HTTP, backendRef: {name: v2, port: 80}, http: {}}}]
    backendRefs: [{name: v1, port: 80}]
  - matches: [{path: {value: /grpc}}]
    filters: [{type: ExternalAuth, externalAuth: {protocol: GRPC, backendRef: {name: v2, port: 80}, grpc: {}}}]
    backendRefs: [{name: v1, port: 80}]
  - matches: [{path: {value: /missing}}]
    filters: [{type: ExternalAuth, externalAuth: {protocol: HTTP, backendRef: {name: missing, port: 80}, http: {}}}]
    backendRefs: [{name: v1, port: 80}]
  - matches: [{path: {value: /ungranted}}]
    filters: [{type: ExternalAuth, externalAuth: {protocol: HTTP, backendRef: {name: v2, namespace: other, port: 80}, http: {}}}]
    backendRefs: [{name: v1, port: 80}]
  - matches: [{path: {value: /header}}]
    filters: [{type: ExternalAuth, externalAuth: {protocol: HTTP, backendRef: {name: v2, port: 80}, http: {allowedHeaders: ["a b"]}}}]
    backendRefs: [{name: v1, port: 80}]
  - matches: [{path: {value: /backend}}]
    backendRefs:
    - {name: v1, port: 80, filters: [{type: ExternalAuth, externalAuth: {protocol: HTTP, backendRef: {name: v2, port: 80}, http: {}}}]}
  - matches: [{path: {type: RegularExpression, value: "/broken/("}}]
    filters: [{type: ExternalAuth, externalAuth: {protocol: HTTP, backendRef: {name: v2, port: 80}, http: {}}}]
    backendRefs: [{name: v1, port: 80}]

# Filters and timeouts that work.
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
metadata: {name: shop}
spec:
  parentRefs: [{name: edge}]
  rules:
  - matches: [{path: {value: /old/}}]
    filters:
    - {type: URLRewrite, urlRewrite: {hostname: inner.example, path: {type: ReplacePrefixMatch, replacePrefixMatch: ""}}}
    - {type: RequestHeaderModifier, requestHeaderModifier: {set: [{name: A, value: 100%}, {name: a, value: ignored}], remove: [B]}}
    - {type: ResponseHeaderModifier, responseHeaderModifier: {add: [{name: c, value: d}]}}
    - {type: RequestMirror, requestMirror: {backendRef: {name: web, port: 80}, fraction: {numerator: 1, denominator: 3}}}
    - {type: RequestMirror, requestMirror: {backendRef: {name: absent, port: 80}}}
    timeouts: {request: 0s, backendRequest: 1m30s}
    backendRefs:
    - {name: web, port: 80, filters: [{type: RequestHeaderModifier, requestHeaderModifier: {add: [{name: e, value: f}]}}]}
  - filters: [{type: RequestRedirect, requestRedirect: {scheme: https, statusCode: 308}}]

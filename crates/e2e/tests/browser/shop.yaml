apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {namespace: infra, name: edge}
spec:
  gatewayClassName: portico
  listeners:
  - {name: http, protocol: HTTP, port: 80, allowedRoutes: {namespaces: {from: All}}}
  - {name: internal, protocol: HTTP, port: 8080, hostname: '*.internal.example', allowedRoutes: {namespaces: {from: All}}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {namespace: shop, name: storefront}
spec:
  parentRefs: [{namespace: infra, name: edge}]
  hostnames: [shop.example]
  rules:
  - backendRefs: [{name: web, port: 80, weight: 9}, {name: web-canary, port: 80, weight: 1}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {namespace: shop, name: api}
spec:
  parentRefs: [{namespace: infra, name: edge}]
  hostnames: [shop.example]
  rules:
  - matches: [{path: {value: /api}}]
    filters:
    - {type: URLRewrite, urlRewrite: {path: {type: ReplacePrefixMatch, replacePrefixMatch: /v2}}}
    backendRefs: [{name: api, port: 80}]
  - matches: [{path: {value: /api}, headers: [{name: x-beta, value: 'yes'}]}]
    backendRefs: [{name: api, port: 80}]
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {namespace: shop, name: tenants}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: api}]
  lua:
  - inline: |
      function envoy_on_request(handle)
        local tenant = handle:headers():get("x-tenant")
        if not tenant then handle:respond({[":status"] = "403"}, "unknown tenant") end
        handle:headers():add("x-account", "account of " .. tenant)
      end
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {namespace: shop, name: checkout}
spec:
  parentRefs: [{namespace: infra, name: edge}]
  hostnames: [shop.example]
  rules:
  - matches: [{path: {value: /checkout}}]
    backendRefs: [{namespace: payments, name: gateway, port: 80}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: GRPCRoute
metadata: {namespace: warehouse, name: stock}
spec:
  parentRefs: [{namespace: infra, name: edge, sectionName: internal}]
  hostnames: [stock.internal.example]
  rules:
  - backendRefs: [{name: stock, port: 9000}]

# HTTPRouteFilters, and backends outside the cluster while those are off.
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: portico
  listeners: [{name: http, protocol: HTTP, port: 80}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: shop}
spec:
  parentRefs: [{name: edge}]
  hostnames: [shop.test]
  rules:
  - matches: [{path: {value: /service}}]
    filters: [{type: ExtensionRef, extensionRef: {group: gateway.portico.dev, kind: HTTPRouteFilter, name: swap}}]
    backendRefs: [{name: v1, port: 80}]
  - matches: [{path: {value: /robots.txt}}]
    filters: [{type: ExtensionRef, extensionRef: {group: gateway.portico.dev, kind: HTTPRouteFilter, name: robots}}]
  - matches: [{path: {value: /lost}}]
    filters: [{type: ExtensionRef, extensionRef: {group: gateway.portico.dev, kind: HTTPRouteFilter, name: no-such}}]
    backendRefs: [{name: v1, port: 80}]
  - matches: [{path: {value: /outside}}]
    backendRefs: [{group: gateway.portico.dev, kind: Backend, name: outside}]
---
apiVersion: gateway.portico.dev/v1alpha1
kind: HTTPRouteFilter
metadata: {name: swap}
spec:
  urlRewrite:
    path: {type: ReplaceRegexMatch, replaceRegexMatch: {pattern: "^/service/([^/]+)(/.*)$", substitution: '\2/instance/\1'}}
    hostname: {type: Header, header: x-host}
---
apiVersion: gateway.portico.dev/v1alpha1
kind: HTTPRouteFilter
metadata: {name: robots}
spec:
  directResponse: {body: {inline: "Disallow: /"}, header: {set: [{name: x-kind, value: robots}]}}
---
apiVersion: gateway.portico.dev/v1alpha1
kind: Backend
metadata: {name: outside}
spec:
  endpoints: [{ip: {address: 127.0.0.1, port: ${v2}}}]

#> http://shop.test/service/a/v1?q=1 | x-host: inner.test => v1 | sees path /v1/instance/a?q=1 | sees host inner.test
#> http://shop.test/robots.txt => 200 | says Disallow: / | content-type: text/plain | x-kind: robots
#> http://shop.test/lost => 500
#> http://shop.test/outside => 500

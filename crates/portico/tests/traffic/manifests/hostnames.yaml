# Which listener and which routes a Host leads to.
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: portico
  listeners:
  - {name: open, protocol: HTTP, port: 80}
  - {name: exact, protocol: HTTP, port: 81, hostname: shop.example.com}
  - {name: wild, protocol: HTTP, port: 81, hostname: "*.example.com"}
  - {name: rest, protocol: HTTP, port: 81}
  - {name: narrow, protocol: HTTP, port: 82, hostname: "*.example.com"}
  - {name: single, protocol: HTTP, port: 83, hostname: one.example.com}

# A request falls through from its exact host to wildcards, the narrowest first, and then to hostless routes.
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: exact}
spec:
  parentRefs: [{name: edge, sectionName: open}]
  hostnames: [a.deep.fall.test]
  rules: [{matches: [{path: {value: /exact}}], backendRefs: [{name: v1, port: 80}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: deep}
spec:
  parentRefs: [{name: edge, sectionName: open}]
  hostnames: ["*.deep.fall.test"]
  rules: [{matches: [{path: {value: /wild/deep}}], backendRefs: [{name: v1, port: 80}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: wildcard}
spec:
  parentRefs: [{name: edge, sectionName: open}]
  hostnames: ["*.fall.test"]
  rules: [{matches: [{path: {value: /wild}}, {path: {value: /exact/longer}}], backendRefs: [{name: v2, port: 80}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: hostless}
spec:
  parentRefs: [{name: edge, port: 80}]
  rules: [{matches: [{path: {value: /any}}, {path: {value: /wild/longer}}], backendRefs: [{name: v3, port: 80}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: total}
spec:
  parentRefs: [{name: edge, sectionName: open}]
  hostnames: [total.fall.test]
  rules: [{backendRefs: [{name: v1, port: 80}]}]
#> http://a.deep.fall.test/exact => v1
#> http://a.deep.fall.test/exact/longer => v1
#> http://a.deep.fall.test/wild/deep => v1
#> http://a.deep.fall.test/wild => v2
#> http://a.deep.fall.test/wild/longer => v2
#> http://a.deep.fall.test/any => v3
#> http://a.deep.fall.test/none => 404
#> http://b.deep.fall.test/exact => 404
#> http://b.deep.fall.test/wild/deep => v1
#> http://b.fall.test/wild/deep => v2
#> http://many.labels.fall.test/wild => v2
#> http://fall.test/wild => 404
#> http://xfall.test/wild => 404
#> http://fall.test/wild/longer => v3
#> http://total.fall.test/any => v1
#> http://A.Deep.Fall.TEST/exact => v1

# Listeners are isolated: a host belongs to the most specific, and meets no route of another.
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: on-exact}
spec:
  parentRefs: [{name: edge, sectionName: exact}]
  rules: [{matches: [{path: {value: /exact}}], backendRefs: [{name: v1, port: 80}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: on-wild}
spec:
  parentRefs: [{name: edge, sectionName: wild}]
  hostnames: ["*.example.com", shop.example.com]
  rules: [{matches: [{path: {value: /wild}}], backendRefs: [{name: v2, port: 80}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: on-rest}
spec:
  parentRefs: [{name: edge, sectionName: rest}]
  rules: [{matches: [{path: {value: /rest}}], backendRefs: [{name: v3, port: 80}]}]
#> http://shop.example.com:81/exact => v1
#> http://shop.example.com:81/wild => 404
#> http://shop.example.com:81/rest => 404
#> http://blog.example.com:81/wild => v2
#> http://blog.example.com:81/exact => 404
#> http://blog.example.com:81/rest => 404
#> http://example.com:81/rest => v3
#> http://example.com:81/any => 404

# A route gets the intersection of its hostnames and the listener's.
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: narrower}
spec:
  parentRefs: [{name: edge, sectionName: narrow}, {name: edge, sectionName: single}]
  hostnames: [a.example.com, "*.b.example.com", example.com, a.other.test]
  rules: [{matches: [{path: {value: /narrower}}], backendRefs: [{name: v1, port: 80}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: wider}
spec:
  parentRefs: [{name: edge, sectionName: narrow}, {name: edge, sectionName: single}]
  hostnames: ["*.com"]
  rules: [{matches: [{path: {value: /wider}}], backendRefs: [{name: v2, port: 80}]}]
#> http://a.example.com:82/narrower => v1
#> http://x.b.example.com:82/narrower => v1
#> http://c.example.com:82/narrower => 404
#> http://example.com:82/narrower => 404
#> http://a.other.test:82/narrower => 404
#> http://a.example.com:82/wider => v2
#> http://other.com:82/wider => 404
#> http://one.example.com:83/wider => v2
#> http://two.example.com:83/wider => 404
#> http://one.example.com:83/narrower => 404
#> http://a.example.com:83/narrower => 404

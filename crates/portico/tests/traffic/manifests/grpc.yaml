# GRPCRoute. Code 12 is UNIMPLEMENTED, and 14 is UNAVAILABLE.
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: portico
  listeners:
  - {name: http, protocol: HTTP, port: 80}
  - {name: https, protocol: HTTPS, port: 443, tls: {certificateRefs: [{name: grpc}]}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: GRPCRoute
metadata: {name: matches}
spec:
  parentRefs: [{name: edge}]
  hostnames: [grpc.test]
  rules:
  - matches: [{method: {method: Ping}}]
    backendRefs: [{name: v3, port: 80}]
  - matches: [{method: {service: shop.Orders}}]
    backendRefs: [{name: v1, port: 80}]
  - matches: [{method: {service: shop.Orders, method: Search}}]
    backendRefs: [{name: v2, port: 80}]
  - matches: [{method: {service: shop.Orders, method: Search}, headers: [{name: x-env, value: beta}]}]
    backendRefs: [{name: v3, port: 80}]
  - matches: [{method: {type: RegularExpression, service: 'stock\.v[0-9]+\.Items', method: "Get.*"}}]
    backendRefs: [{name: v2, port: 80}]
  - matches: [{headers: [{type: RegularExpression, name: x-debug, value: "on|yes"}]}]
    backendRefs: [{name: v1, port: 80}]
#> GRPC http://grpc.test/shop.Orders/Place | body hello => v1 | sees body hello | grpc-status: 0
#> GRPC https://grpc.test/shop.Orders/Place => v1
#> GRPC http://grpc.test/shop.Orders/Search => v2
#> GRPC http://grpc.test/shop.Orders/Search | x-env: beta => v3
#> GRPC http://grpc.test/shop.Orders/SearchAll => v1
#> GRPC http://grpc.test/shop.Orders/Ping => v1
#> GRPC http://grpc.test/any.Thing/Ping => v3
#> GRPC http://grpc.test/shop.OrdersV2/Place => grpc-12
#> GRPC http://grpc.test/stock.v2.Items/GetAll => v2
#> GRPC http://grpc.test/stock.v2.Items/PutAll => grpc-12
#> GRPC http://grpc.test/any.Thing/Else | x-debug: yes => v1
#> GRPC http://other.test/shop.Orders/Place => grpc-12
#> GRPC http://grpc.test/shop.Orders/Place | x-want-grpc-status: 5 => grpc-5 from v1
#> http://grpc.test/any.Thing/Ping => 404
---
apiVersion: gateway.networking.k8s.io/v1
kind: GRPCRoute
metadata: {name: backends}
spec:
  parentRefs: [{name: edge}]
  hostnames: [backends.test]
  rules:
  - matches: [{method: {service: a.Filtered}}]
    filters:
    - {type: RequestHeaderModifier, requestHeaderModifier: {set: [{name: x-in, value: a}], remove: [x-gone]}}
    - {type: ResponseHeaderModifier, responseHeaderModifier: {add: [{name: x-out, value: b}]}}
    backendRefs: [{name: v1, port: 80}]
  - {matches: [{method: {service: a.Invalid}}], backendRefs: [{name: missing, port: 80}]}
  - matches: [{method: {service: a.Split}}]
    backendRefs: [{name: v1, port: 80, weight: 3}, {name: v2, port: 81}]
  - matches: [{method: {service: a.PartInvalid}}, {method: {method: PartInvalid}}]
    backendRefs: [{name: v1, port: 80, weight: 3}, {name: missing, port: 80}]
  - {name: guarded, matches: [{method: {service: a.Guarded}}], backendRefs: [{name: v2, port: 80}]}
#> GRPC http://backends.test/a.Filtered/Call | x-gone: 1 => v1 | sees x-in: a | sees no x-gone | x-out: b
#> GRPC http://backends.test/a.Invalid/Call => grpc-14
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: guard}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: GRPCRoute, name: backends, sectionName: guarded}]
  lua:
  - inline: |
      function envoy_on_request(handle)
        if handle:headers():get("x-key") ~= "open" then handle:respond({ [":status"] = "403" }, "no") end
      end
#> GRPC http://backends.test/a.Guarded/Call | x-key: open => v2
#> GRPC http://backends.test/a.Guarded/Call => grpc-7

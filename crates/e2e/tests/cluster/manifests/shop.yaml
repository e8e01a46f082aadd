# What most tests share. Lines that start with `#` and `>` are requests, and what must come of them.
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: portico
  listeners:
  - {name: http, protocol: HTTP, port: 80}
  - {name: https, protocol: HTTPS, port: 443, hostname: shop.test, tls: {certificateRefs: [{name: shop}]}}
  - {name: renewing, protocol: HTTPS, port: 443, hostname: renewing.test, tls: {certificateRefs: [{name: renewing}]}}
---
#> http://shop.test/cart => v1 | sees path /cart
#> https://shop.test/ => v1 | certificate shop | sees x-forwarded-proto: https
#> https://shop.test/ | h2 => v1
#> http://unknown.test/ => 404
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: shop}
spec:
  parentRefs: [{name: edge}]
  hostnames: [shop.test, renewing.test]
  rules:
  - backendRefs: [{name: v1, port: 80}]
  - name: admin
    matches: [{path: {value: /admin}}]
    backendRefs: [{name: v1, port: 80}]
---
#> GRPC http://orders.test/shop.Orders/Place | body socks => v1 | sees body socks
apiVersion: gateway.networking.k8s.io/v1
kind: GRPCRoute
metadata: {name: orders}
spec:
  parentRefs: [{name: edge, sectionName: http}]
  hostnames: [orders.test]
  rules:
  - matches: [{method: {service: shop.Orders}}]
    backendRefs: [{name: v1, port: 80}]
---
#> https://shop.test/admin => 403 | says staff only
#> https://shop.test/admin | x-role: staff => v1
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: staff-only}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: shop, sectionName: admin}]
  lua:
  - type: Inline
    inline: |
      function envoy_on_request(handle)
        if handle:headers():get("x-role") ~= "staff" then
          handle:respond({ [":status"] = "403" }, "staff only")
        end
      end

# A class that shares a Gateway with HTTPRoutes.
---
parameters: {gatewayRef: {namespace: default, name: edge}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: portico
  listeners:
  - {name: http, protocol: HTTP, port: 80}
  - {name: https, protocol: HTTPS, port: 443, tls: {certificateRefs: [{name: gateways}]}}
  - {name: exact, protocol: HTTPS, port: 443, hostname: exact.test, tls: {certificateRefs: [{name: listeners}]}}
  - {name: apart, protocol: HTTP, port: 81}
---
apiVersion: gateway.portico.dev/v1alpha1
kind: SecurityPolicy
metadata: {name: edge}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: Gateway, name: edge}]
  authorization:
    defaultAction: Allow
    rules: [{action: Deny, principal: {clientCIDRs: [127.0.0.9/32]}}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: moved}
spec:
  parentRefs: [{name: edge}]
  hostnames: [shop.test, secure.test, routed.test]
  rules: [{matches: [{path: {value: /moved}}], backendRefs: [{name: v2, port: 80}]}]
---
certificate: gateways
for: "*.test"
---
certificate: listeners
for: exact.test
---
certificate: ingresses
for: "*.test"
---
ingress: shop
paths: [shop.test/ v1, shop.test/moved v1, Exact shop.test/moved/longer v1]
annotations: {upstream-vhost: inner.test}
#> http://shop.test/ => v1 | sees host inner.test
# The headers about the client are the listener's, so routes get them too.
#> http://shop.test/moved => v2 | sees host shop.test | sees has x-real-ip
#> http://shop.test/moved/longer => v2
#> https://shop.test/ => v1 | certificate gateways
#> http://shop.test:81/ => 404
#> http://shop.test:81/moved => v2
#> http://routed.test/moved => v2
#> http://routed.test/ => 404
#> http://shop.test/ | from 127.0.0.9 => 403
---
ingress: secure
paths: [secure.test/ v1, exact.test/ v3]
tls: ingresses
annotations: {allowlist-source-range: 127.0.0.0/24}
#> https://secure.test/ => v1 | certificate ingresses
#> https://secure.test/moved => v2 | certificate ingresses
#> https://exact.test/ => v3 | certificate listeners
#> http://secure.test/a => 308 | location: https://secure.test/a
# The Gateway's guard and the Ingress's add up, and the Ingress's is not the route's.
#> https://secure.test/ | from 127.0.0.9 => 403
#> https://secure.test/moved | from 127.0.0.9 => 403
#> https://secure.test/ | from 127.0.1.1 => 403
#> https://secure.test/moved | from 127.0.1.1 => v2
---
# No annotation lifts the Gateway's guard.
ingress: lenient
annotations: {satisfy: any, allowlist-source-range: 127.0.0.9, auth-url: "http://v2.default.svc/check"}
#> http://lenient.test/ => v1
#> http://lenient.test/ | from 127.0.0.9 => 403

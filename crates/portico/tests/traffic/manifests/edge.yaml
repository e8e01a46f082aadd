# What a client gets with nothing configured.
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
metadata: {name: edge}
spec:
  parentRefs: [{name: edge}]
  hostnames: [edge.test]
  rules:
  - {backendRefs: [{name: v1, port: 80}]}
  - {matches: [{path: {value: /inner}}], backendRefs: [{name: v2, port: 80}]}
  - {matches: [{path: {value: /h2c}}], backendRefs: [{name: v3, port: 81}]}

# Dot segments are resolved before matching.
#> http://edge.test/a/../inner/./x => v2 | sees path /inner/x
#> http://edge.test/inner/../x => v1 | sees path /x
#> http://edge.test/a/%2e%2E/inner => v2 | sees path /inner
#> http://edge.test/../../inner | h2 => v2 | sees path /inner
#> http://edge.test//inner///x => v2 | sees path /inner/x
#> http://edge.test/x?next=/a/../b//c => v1 | sees path /x?next=/a/../b//c

# A port in Host is ignored, and passed on.
#> http://edge.test/ | host: edge.test:1234 => v1 | sees host edge.test:1234
#> http://edge.test/ | h2 | host: edge.test:1234 => v1 | sees host edge.test:1234
#> http://edge.test/ | host: edge.test.:1234 => v1
#> http://edge.test/ | host: edge.test.. => 400

# An escaped slash is no slash, and arrives intact.
#> http://edge.test/projects/a%2Fb%2fc => v1 | sees path /projects/a%2Fb%2fc
#> http://edge.test/inner%2Fx => v1 | sees path /inner%2Fx

# Clients cannot set Envoy's own headers, nor speak for their address or scheme.
#> http://edge.test/ | x-envoy-internal: true | x-envoy-original-path: /x => v1 | sees no x-envoy-internal | sees no x-envoy-original-path
#> http://edge.test/ | x-envoy-upstream-rq-timeout-ms: 1 | x-want-delay: 100 => v1
#> http://edge.test/retried | x-envoy-retry-on: 5xx | x-want-status: 500 => 500 from v1
#> http://edge.test/ | x-envoy-external-address: 192.0.2.1 => v1 | sees x-envoy-external-address: 127.0.0.1
#> http://edge.test/ | x-forwarded-for: 192.0.2.1 => v1 | sees x-envoy-external-address: 127.0.0.1
#> http://edge.test/ | x-forwarded-proto: https => v1 | sees x-forwarded-proto: http
#> http://edge.test/ => v1 | no x-envoy-upstream-service-time | no server

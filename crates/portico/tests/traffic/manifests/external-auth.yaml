# `v2` is the HTTP server that is asked, and answers as the `x-want-` headers tell it.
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
metadata: {name: auth}
spec:
  parentRefs: [{name: edge}]
  hostnames: [auth.test]
  rules:
  - backendRefs: [{name: v3, port: 80}]
  - matches: [{path: {value: /http}}]
    filters:
    - type: ExternalAuth
      externalAuth:
        protocol: HTTP
        backendRef: {name: v2, port: 80}
        http:
          path: /check/
          allowedHeaders: [X-Want-Status, X-Want-Header, X-Stamp]
          allowedResponseHeaders: [X-User]
    backendRefs: [{name: v1, port: 80}]
#> http://auth.test/http | x-user: own | x-want-header: x-user=ann,x-other=1 => v1 | sees x-user: ann | sees no x-other
#> http://auth.test/http?q | x-want-status: 401 | authorization: a | x-private: b => 401 from v2 | sees path /check/http?q | sees authorization: a | sees no x-private
#> http://auth.test/http | x-want-status: 202 => 202 from v2
#> http://auth.test/http | x-want-status: 500 => 503
# The Gateway's script has run by then.
#> http://auth.test/http | x-want-status: 403 => 403 from v2 | sees x-stamp: gateway
#> http://auth.test/http%2Fx => 400
#> http://auth.test/open/..%2Fhttp => 400
#> http://auth.test/open => v3
  - matches: [{path: {value: /all}}]
    filters: [{type: ExternalAuth, externalAuth: {protocol: HTTP, backendRef: {name: v2, port: 80}, http: {allowedHeaders: [X-Want-Header]}}}]
    backendRefs: [{name: v1, port: 80}]
#> POST http://auth.test/all | content-type: a/b | x-want-header: x-user=ann,content-type=c/d,host=new.test | body whole => v1 | sees x-user: ann | sees body whole | sees content-type: a/b | sees host auth.test
  - matches: [{path: {value: /all}, headers: [{name: x-user, value: ann}]}]
    backendRefs: [{name: v3, port: 80}]
  - matches: [{path: {value: /body}}]
    filters: [{type: ExternalAuth, externalAuth: {protocol: HTTP, backendRef: {name: v2, port: 80}, http: {allowedHeaders: [X-Want-Status]}, forwardBody: {maxSize: 5}}}]
    backendRefs: [{name: v1, port: 80}]
#> POST http://auth.test/body | x-want-status: 403 | body short => 403 from v2 | sees body short
#> POST http://auth.test/body | body short => v1 | sees body short
#> POST http://auth.test/body | body too long => 413
  - matches: [{path: {value: /grpc}}]
    filters: [{type: ExternalAuth, externalAuth: {protocol: GRPC, backendRef: {name: judge, port: 80}, grpc: {}}}]
    backendRefs: [{name: v1, port: 80}]
#> http://auth.test/grpc | authorization: ann => v1 | sees x-user: ann | sees path /grpc
#> http://auth.test/grpc => 403
  - matches: [{path: {value: /hidden}}]
    filters: [{type: ExternalAuth, externalAuth: {protocol: GRPC, backendRef: {name: judge, port: 80}, grpc: {allowedHeaders: [X-Other]}}}]
    backendRefs: [{name: v1, port: 80}]
#> http://auth.test/hidden | authorization: ann => 403
  - matches: [{path: {value: /down}}]
    filters: [{type: ExternalAuth, externalAuth: {protocol: HTTP, backendRef: {name: empty, port: 80}, http: {}}}]
    backendRefs: [{name: v1, port: 80}]
#> http://auth.test/down => 503
  - matches: [{path: {value: /missing}}]
    filters: [{type: ExternalAuth, externalAuth: {protocol: HTTP, backendRef: {name: missing, port: 80}, http: {}}}]
    backendRefs: [{name: v1, port: 80}]
#> http://auth.test/missing => 500
#> http://auth.test/missing%2Fx => 400
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: stamp}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: Gateway, name: edge}]
  lua:
  - inline: function envoy_on_request(handle) handle:headers():add("x-stamp", "gateway") end
---
apiVersion: v1
kind: Service
metadata: {name: empty}
spec: {ports: [{port: 80}]}
---
apiVersion: v1
kind: Service
metadata: {name: judge}
spec: {ports: [{port: 80}]}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: judge, labels: {kubernetes.io/service-name: judge}}
addressType: IPv4
endpoints: [{addresses: [127.0.0.1]}]
ports: [{port: ${judge}}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: judged}
spec:
  parentRefs: [{name: edge}]
  hostnames: [judged.test]
  rules: [{backendRefs: [{name: v1, port: 80}]}]
---
apiVersion: gateway.portico.dev/v1alpha1
kind: SecurityPolicy
metadata: {name: judged}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: judged}]
  extAuth: {grpc: {backendRefs: [{name: judge, port: 80}]}}

#> http://judged.test/judged | authorization: ann => v1 | sees x-user: ann
#> http://judged.test/judged => 403

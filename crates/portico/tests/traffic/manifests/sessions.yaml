# Sessions, on a Service whose endpoints are `v1` and `v2`.
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: portico
  listeners:
  - {name: http, protocol: HTTP, port: 80}
  - {name: https, protocol: HTTPS, port: 443, tls: {certificateRefs: [{name: session}]}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: session}
spec:
  parentRefs: [{name: edge}]
  hostnames: [session.test]
  rules:
  - matches: [{path: {value: /cookie}}]
    sessionPersistence: {}
    backendRefs: [{name: pair, port: 80}]
  - matches: [{path: {value: /permanent}}]
    sessionPersistence: {sessionName: old, absoluteTimeout: 1h, cookieConfig: {lifetimeType: Permanent}}
    backendRefs: [{name: pair, port: 80}]
  - matches: [{path: {value: /weighted}}]
    sessionPersistence: {cookie: {name: new, path: /weighted}}
    backendRefs: [{name: pair, port: 80, weight: 2}, {name: v3, port: 80}]
  - matches: [{path: {value: /header}}]
    sessionPersistence: {type: Header, header: {name: X-Session}}
    backendRefs: [{name: pair, port: 80}]
---
apiVersion: v1
kind: Service
metadata: {name: pair}
spec: {ports: [{port: 80}]}
#> http://session.test/cookie => v1 or v2 | has set-cookie
#> http://session.test/weighted | cookie: new=nonsense; new-backend=gone => v1 or v2 or v3 | has set-cookie
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: pair-v1, labels: {kubernetes.io/service-name: pair}}
addressType: IPv4
endpoints: [{addresses: [127.0.0.1]}]
ports: [{port: ${v1}}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: pair-v2, labels: {kubernetes.io/service-name: pair}}
addressType: IPv4
endpoints: [{addresses: [127.0.0.1]}]
ports: [{port: ${v2}}]

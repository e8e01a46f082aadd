# Where a rule's requests go. `${v1}` is a backend's port, and `${closed}` one that refuses connections.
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
metadata: {name: weights}
spec:
  parentRefs: [{name: edge}]
  hostnames: [weights.test]
  rules:
  - matches: [{path: {value: /split}}]
    backendRefs:
    - {name: v1, port: 80, weight: 3}
    - {name: v2, port: 80}
    - {name: v3, port: 80, weight: 0}
  - matches: [{path: {value: /part-invalid}}]
    backendRefs: [{name: v1, port: 80, weight: 3}, {name: missing, port: 80}]
  - matches: [{path: {value: /part-empty}}]
    backendRefs: [{name: v1, port: 80, weight: 3}, {name: empty, port: 80}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: failures}
spec:
  parentRefs: [{name: edge}]
  hostnames: [failures.test]
  rules:
  - {matches: [{path: {value: /no-service}}], backendRefs: [{name: missing, port: 80}]}
  - {matches: [{path: {value: /no-port}}], backendRefs: [{name: v1, port: 99}]}
  - {matches: [{path: {value: /no-kind}}], backendRefs: [{group: example.com, kind: Bucket, name: v1}]}
  - {matches: [{path: {value: /no-backends}}]}
  - {matches: [{path: {value: /no-weight}}], backendRefs: [{name: v1, port: 80, weight: 0}]}
  - {matches: [{path: {value: /no-endpoints}}], backendRefs: [{name: empty, port: 80}]}
  - {matches: [{path: {value: /not-ready}}], backendRefs: [{name: unready, port: 80}]}
  - {matches: [{path: {value: /flaky}}], backendRefs: [{name: flaky, port: 80}]}
  - {backendRefs: [{name: v1, port: 80}]}
#> http://failures.test/no-service => 500
#> http://failures.test/no-port => 500
#> http://failures.test/no-kind => 500
#> http://failures.test/no-backends => 500
#> http://failures.test/no-weight => 500
#> http://failures.test/no-endpoints => 503
#> http://failures.test/not-ready => 503
#> http://failures.test/sent | x-want-status: 503 => 503 from v1
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: mirrors}
spec:
  parentRefs: [{name: edge}]
  hostnames: [mirrors.test]
  rules:
  - matches: [{path: {value: /all}}]
    filters:
    - {type: RequestMirror, requestMirror: {backendRef: {name: v2, port: 80}}}
    - {type: RequestMirror, requestMirror: {backendRef: {name: v3, port: 80}}}
    backendRefs: [{name: v1, port: 80}]
  - matches: [{path: {value: /some}}]
    filters:
    - {type: RequestMirror, requestMirror: {backendRef: {name: v2, port: 80}, percent: 25}}
    - type: RequestMirror
      requestMirror: {backendRef: {name: v3, port: 80}, fraction: {numerator: 3, denominator: 4}}
    backendRefs: [{name: v1, port: 80}]
  - matches: [{path: {value: /broken}}]
    filters:
    - {type: RequestMirror, requestMirror: {backendRef: {name: missing, port: 80}}}
    - {type: RequestMirror, requestMirror: {backendRef: {name: empty, port: 80}}}
    backendRefs: [{name: v1, port: 80}]
#> POST http://mirrors.test/all | body hello => v1
#> http://mirrors.test/broken => v1
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: timeouts}
spec:
  parentRefs: [{name: edge}]
  hostnames: [timeouts.test]
  rules:
  - {matches: [{path: {value: /request}}], timeouts: {request: 200ms}, backendRefs: [{name: v1, port: 80}]}
  - {matches: [{path: {value: /backend}}], timeouts: {request: 1h, backendRequest: 200ms}, backendRefs: [{name: v1, port: 80}]}
  - {matches: [{path: {value: /generous}}], timeouts: {request: 1m}, backendRefs: [{name: v1, port: 80}]}
  - {matches: [{path: {value: /none}}], timeouts: {request: 0s}, backendRefs: [{name: v1, port: 80}]}
#> http://timeouts.test/request | x-want-delay: 30000 => 504
#> http://timeouts.test/backend | x-want-delay: 30000 => 504
#> http://timeouts.test/backend | x-want-body-delay: 30000 => no reply
#> http://timeouts.test/generous | x-want-delay: 300 => v1
#> http://timeouts.test/none | x-want-delay: 300 => v1
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: protocols}
spec:
  parentRefs: [{name: edge}]
  hostnames: [protocols.test]
  rules:
  - {matches: [{path: {value: /h2c}}], backendRefs: [{name: v2, port: 81}]}
  - {matches: [{path: {value: /ws}}], backendRefs: [{name: v3, port: 82}]}
  - {backendRefs: [{name: v1, port: 80}]}
#> http://protocols.test/ | h2 => v1 | sees protocol HTTP/1.1
#> http://protocols.test/h2c => v2 | sees protocol HTTP/2.0
#> POST http://protocols.test/h2c | h2 | body hello => v2 | sees protocol HTTP/2.0 | sees body hello
#> GRPC http://protocols.test/h2c/Method => v2
#> http://protocols.test/ws => v3 | sees protocol HTTP/1.1
---
apiVersion: v1
kind: List
items:
- {apiVersion: v1, kind: Service, metadata: {name: empty}, spec: {ports: [{port: 80}]}}
- {apiVersion: v1, kind: Service, metadata: {name: unready}, spec: {ports: [{port: 80}]}}
- {apiVersion: v1, kind: Service, metadata: {name: flaky}, spec: {ports: [{port: 80}]}}
- apiVersion: discovery.k8s.io/v1
  kind: EndpointSlice
  metadata: {name: unready, labels: {kubernetes.io/service-name: unready}}
  addressType: IPv4
  endpoints: [{addresses: [127.0.0.1], conditions: {ready: false}}]
  ports:
  - port: ${v1}
- apiVersion: discovery.k8s.io/v1
  kind: EndpointSlice
  metadata: {name: flaky-live, labels: {kubernetes.io/service-name: flaky}}
  addressType: IPv4
  endpoints: [{addresses: [127.0.0.1]}]
  ports:
  - port: ${v2}
- apiVersion: discovery.k8s.io/v1
  kind: EndpointSlice
  metadata: {name: flaky-dead, labels: {kubernetes.io/service-name: flaky}}
  addressType: IPv4
  endpoints: [{addresses: [127.0.0.1]}]
  ports:
  - port: ${closed}

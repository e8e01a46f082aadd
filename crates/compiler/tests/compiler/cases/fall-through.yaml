# A host goes on to wider hostnames, without the rules that it could never reach.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: portico
  listeners: [{name: http, port: 80, protocol: HTTP}]
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {ports: [{port: 80}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: exact}
spec:
  parentRefs: [{name: edge}]
  hostnames: [shop.example.com]
  rules:
  - {matches: [{path: {value: /cart}}], backendRefs: [{name: web, port: 80}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: total}
spec:
  parentRefs: [{name: edge}]
  hostnames: [blog.example.com]
  rules:
  - {matches: [{path: {value: /}}], backendRefs: [{name: web, port: 80}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: wild}
spec:
  parentRefs: [{name: edge}]
  hostnames: ["*.example.com"]
  rules:
  - {matches: [{path: {value: /cart/items}}], backendRefs: [{name: web, port: 80}]}
  - {matches: [{path: {value: /static}}], backendRefs: [{name: web, port: 80}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: hostless}
spec:
  parentRefs: [{name: edge}]
  rules:
  - {matches: [{path: {value: /static/old}}], backendRefs: [{name: web, port: 80}]}
  - {matches: [{path: {value: /health}}], backendRefs: [{name: web, port: 80}]}

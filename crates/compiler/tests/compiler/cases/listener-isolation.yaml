# A hostname belongs to its most specific listener, and the route's own hostname decides precedence.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: portico
  listeners:
  - {name: any, port: 80, protocol: HTTP}
  - {name: wild, port: 80, protocol: HTTP, hostname: "*.example.com"}
  - {name: exact, port: 80, protocol: HTTP, hostname: shop.example.com}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {ports: [{port: 80}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: intruder}
spec:
  parentRefs: [{name: edge, sectionName: any}]
  hostnames: [shop.example.com, blog.example.com, other.test]
  rules:
  - {matches: [{path: {value: /intruder}}], backendRefs: [{name: web, port: 80}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: named}
spec:
  parentRefs: [{name: edge, sectionName: exact}]
  hostnames: [shop.example.com]
  rules:
  - {matches: [{path: {value: /a}}], backendRefs: [{name: web, port: 80}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: everywhere}
spec:
  parentRefs: [{name: edge}]
  rules:
  - {matches: [{path: {value: /a/longer}}], backendRefs: [{name: web, port: 80}]}

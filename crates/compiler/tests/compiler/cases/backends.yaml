# in a cluster
# An invalid backend keeps its share. Stopping pods serve only where no pod is ready.
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: portico}
spec:
  controllerName: portico.dev/gateway-controller
---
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
spec: {ports: [{name: http, port: 80}, {name: h2, port: 81, appProtocol: kubernetes.io/h2c}, {name: tls, port: 82, appProtocol: kubernetes.io/wss}]}
---
apiVersion: v1
kind: Service
metadata: {name: stopping}
spec: {ports: [{port: 80}]}
---
apiVersion: v1
kind: Service
metadata: {name: private, namespace: other}
spec: {ports: [{port: 80}]}
---
apiVersion: v1
kind: Service
metadata: {name: alias}
spec: {type: ExternalName, externalName: example.com, ports: [{port: 80}]}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: web, labels: {kubernetes.io/service-name: web}}
addressType: IPv4
ports: [{name: h2, port: 3001}, {name: http, port: 3000}]
endpoints:
- addresses: [192.0.2.2]
- {addresses: [192.0.2.1], conditions: {ready: true}}
- {addresses: [192.0.2.3], conditions: {ready: false, serving: true, terminating: true}}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: stopping, labels: {kubernetes.io/service-name: stopping}}
addressType: IPv6
ports: [{port: 3000}]
endpoints:
- {addresses: ["2001:db8::1"], conditions: {ready: false, serving: true, terminating: true}}
- {addresses: ["2001:db8::2"], conditions: {ready: false}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: shop}
spec:
  parentRefs: [{name: edge}]
  rules:
  - backendRefs: [{name: web, port: 80, weight: 9}, {name: web, port: 81}, {name: absent, port: 80}, {name: stopping, port: 80}]
  - backendRefs: [{name: web, port: 80, weight: 0}]
  - backendRefs: [{name: web, port: 3000}, {name: web, port: 82}, {name: alias, port: 80}]
  - backendRefs: [{name: private, namespace: other, port: 80}, {group: example.com, kind: Bucket, name: web}]

# The Gateway's listeners come first, then the older set's. Guards of the Gateway hold for its sets.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: portico
  allowedListeners: {namespaces: {from: Same}}
  listeners: [{name: http, port: 80, protocol: HTTP, hostname: own.example}]
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {ports: [{port: 80}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: ListenerSet
metadata: {name: a}
spec:
  parentRef: {name: edge, namespace: default}
  listeners:
  - {name: http, port: 80, protocol: HTTP, hostname: a.example}
  - {name: taken, port: 80, protocol: HTTP, hostname: own.example}
  - {name: raw, port: 80, protocol: TCP}
---
apiVersion: gateway.networking.k8s.io/v1
kind: ListenerSet
metadata: {name: b}
spec:
  parentRef: {name: edge, namespace: default}
  listeners:
  - {name: late, port: 80, protocol: HTTP, hostname: a.example}
  - {name: raw, port: 80, protocol: TCP}
---
apiVersion: gateway.networking.k8s.io/v1
kind: ListenerSet
metadata: {name: stranger, namespace: other}
spec:
  parentRef: {name: edge, namespace: default}
  listeners:
  - {name: http, port: 81, protocol: HTTP}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: of-a}
spec:
  parentRefs: [{kind: ListenerSet, name: a}]
  rules:
  - {matches: [{path: {value: /}}], backendRefs: [{name: web, port: 80}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: of-b}
spec:
  parentRefs: [{kind: ListenerSet, name: b}]
  rules:
  - {matches: [{path: {value: /b}}], backendRefs: [{name: web, port: 80}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: of-gateway}
spec:
  parentRefs: [{name: edge}]
  rules:
  - {matches: [{path: {value: /}}], backendRefs: [{name: web, port: 80}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: of-stranger, namespace: other}
spec:
  parentRefs: [{kind: ListenerSet, name: stranger}]
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: gateway}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: Gateway, name: edge}]
  lua: [{type: Inline, inline: gateway}]
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: set}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: ListenerSet, name: a}]
  lua: [{type: Inline, inline: set}]

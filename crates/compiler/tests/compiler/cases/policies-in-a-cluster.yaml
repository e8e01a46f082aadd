# in a cluster
# What a guard's status says when its server, or one of Portico's services, cannot be had.
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: portico}
spec: {controllerName: portico.dev/gateway-controller}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: portico
  listeners: [{name: http, protocol: HTTP, port: 80}, {name: other, protocol: HTTP, port: 80, hostname: other.test}]
---
apiVersion: v1
kind: Service
metadata: {name: v1}
spec: {ports: [{port: 80}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: asks}
spec:
  parentRefs: [{name: edge}]
  hostnames: [asks.test]
  rules: [{backendRefs: [{name: v1, port: 80}]}]
---
apiVersion: gateway.portico.dev/v1alpha1
kind: SecurityPolicy
metadata: {name: asks}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: asks}]
  extAuth: {http: {backendRefs: [{name: v1, port: 80}]}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: local-keys}
spec:
  parentRefs: [{name: edge}]
  hostnames: [local-keys.test]
  rules: [{backendRefs: [{name: v1, port: 80}]}]
---
apiVersion: gateway.portico.dev/v1alpha1
kind: SecurityPolicy
metadata: {name: local-keys}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: local-keys}]
  jwt: {providers: [{name: a, remoteJWKS: {uri: "http://localhost:9901/keys"}}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: foreign-secret}
spec:
  parentRefs: [{name: edge}]
  hostnames: [foreign-secret.test]
  rules: [{backendRefs: [{name: v1, port: 80}]}]
---
apiVersion: gateway.portico.dev/v1alpha1
kind: SecurityPolicy
metadata: {name: foreign-secret}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: foreign-secret}]
  basicAuth: {users: {namespace: other, name: users}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: limited}
spec:
  parentRefs: [{name: edge}]
  hostnames: [limited.test]
  rules: [{backendRefs: [{name: v1, port: 80}]}]
---
apiVersion: gateway.portico.dev/v1alpha1
kind: BackendTrafficPolicy
metadata: {name: limited}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: limited}]
  rateLimit: {global: {failClosed: true, rules: [{limit: {requests: 1, unit: Hour}}]}}
---
apiVersion: gateway.portico.dev/v1alpha1
kind: ClientTrafficPolicy
metadata: {name: second}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: Gateway, name: edge, sectionName: other}]
  proxyProtocol: {}

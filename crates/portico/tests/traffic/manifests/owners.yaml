# Hostnames that belong to namespaces. The test adds the Service `v2` to `rival`.
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: portico
  infrastructure: {parametersRef: {group: gateway.portico.dev, kind: EnvoyProxy, name: settings}}
  listeners: [{name: http, protocol: HTTP, port: 80, allowedRoutes: {namespaces: {from: All}}}]
  allowedListeners: {namespaces: {from: All}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: ListenerSet
metadata: {namespace: rival, name: around-the-bank}
spec:
  parentRef: {namespace: default, name: edge}
  listeners: [{name: wide, protocol: HTTP, port: 80, hostname: "*.test"}]
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyProxy
metadata: {name: settings}
spec:
  hostnameOwners: [{hostnames: [bank.test, "*.bank.test"], namespaces: [default]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: bank}
spec:
  parentRefs: [{name: edge}]
  hostnames: [bank.test]
  rules: [{matches: [{path: {value: /pay}}], backendRefs: [{name: v1, port: 80}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: shared}
spec:
  parentRefs: [{name: edge}]
  hostnames: [shared.test]
  rules: [{backendRefs: [{name: v1, port: 80}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {namespace: rival, name: thief}
spec:
  parentRefs: [{namespace: default, name: edge}]
  hostnames: [bank.test]
  rules: [{matches: [{path: {value: /pay/now}}], backendRefs: [{name: v2, port: 80}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {namespace: rival, name: wide}
spec:
  parentRefs: [{namespace: default, name: edge}]
  hostnames: ["*.test"]
  rules: [{backendRefs: [{name: v2, port: 80}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {namespace: rival, name: longer}
spec:
  parentRefs: [{namespace: default, name: edge}]
  hostnames: [shared.test]
  rules: [{matches: [{path: {value: /admin}}], backendRefs: [{name: v2, port: 80}]}]

#> http://bank.test/pay/now => v1
#> http://bank.test/other => 404
#> http://www.bank.test/ => 404
#> http://other.test/ => v2
#> http://shared.test/admin => v2

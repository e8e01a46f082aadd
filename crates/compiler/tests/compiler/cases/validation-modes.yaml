# in a cluster
# One policy is judged under each Gateway's mode. Broken parameters mean Strict.
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: syntax}
spec:
  controllerName: portico.dev/gateway-controller
  parametersRef: {group: gateway.portico.dev, kind: EnvoyProxy, namespace: default, name: syntax}
---
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: disabled}
spec:
  controllerName: portico.dev/gateway-controller
  parametersRef: {group: gateway.portico.dev, kind: EnvoyProxy, namespace: default, name: disabled}
---
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: broken}
spec:
  controllerName: portico.dev/gateway-controller
  parametersRef: {group: gateway.portico.dev, kind: EnvoyProxy, namespace: default, name: absent}
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyProxy
metadata: {name: syntax}
spec: {lua: {validationType: InsecureSyntax}}
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyProxy
metadata: {name: disabled}
spec: {luaValidation: Disabled}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: syntax}
spec:
  gatewayClassName: syntax
  listeners: [{name: http, port: 80, protocol: HTTP}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: disabled}
spec:
  gatewayClassName: disabled
  listeners: [{name: http, port: 80, protocol: HTTP}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: broken}
spec:
  gatewayClassName: broken
  listeners: [{name: http, port: 80, protocol: HTTP}]
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {ports: [{port: 80}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: shop}
spec:
  parentRefs: [{name: syntax}, {name: disabled}, {name: broken}]
  rules:
  - {matches: [{path: {value: /}}], backendRefs: [{name: web, port: 80}]}
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: guard}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: shop}]
  lua: [{type: Inline, inline: refuse}]

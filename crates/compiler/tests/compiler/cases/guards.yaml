# Guards add up from the Gateway inwards, unless one is overridable. On one target the oldest holds.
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
metadata: {name: shop}
spec:
  parentRefs: [{name: edge}]
  rules:
  - {name: admin, matches: [{path: {value: /admin}}], backendRefs: [{name: web, port: 80}]}
  - {matches: [{path: {type: RegularExpression, value: "/[^/]+"}}], backendRefs: [{name: web, port: 80}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: blog, labels: {tier: web}}
spec:
  parentRefs: [{name: edge}]
  hostnames: [blog.example]
  rules:
  - {matches: [{path: {value: /}}], backendRefs: [{name: web, port: 80}]}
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
metadata: {name: listener}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: Gateway, name: edge, sectionName: http}]
  overridable: true
  lua: [{type: Inline, inline: listener}]
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: rule}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: shop, sectionName: admin}]
  lua:
  - {type: Inline, inline: first, filterContext: {b: 1, a: 2}}
  - {type: ValueRef, valueRef: {group: "", kind: ConfigMap, name: scripts}}
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: rule-too}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: shop, sectionName: admin}]
  lua: [{type: Inline, inline: late}]
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: selector}
spec:
  targetSelectors: [{kind: HTTPRoute, matchLabels: {tier: web}}]
  lua: [{type: Inline, inline: selected}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: scripts}
data: {lua: second, notes: unrelated}

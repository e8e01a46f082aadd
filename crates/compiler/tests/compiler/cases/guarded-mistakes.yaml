# A mistake near a guard closes what the guard may have been for, and no narrower host's paths.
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
metadata: {name: renamed}
spec:
  parentRefs: [{name: edge}]
  hostnames: [renamed.example]
  rules:
  - {matches: [{path: {value: /admin}}], backendRefs: [{name: web, port: 80}]}
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: typo}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: renamed, sectionName: admin}]
  lua: [{type: Inline, inline: lost}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: regex}
spec:
  parentRefs: [{name: edge}]
  hostnames: [regex.example]
  rules:
  - {name: admin, matches: [{path: {type: RegularExpression, value: "/admin(?!x).*"}}], backendRefs: [{name: web, port: 80}]}
  - backendRefs: [{name: web, port: 80}]
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: regex}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: regex, sectionName: admin}]
  lua: [{type: Inline, inline: guard}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: exact}
spec:
  parentRefs: [{name: edge}]
  hostnames: [a.shop.test]
  rules: [{matches: [{path: {type: RegularExpression, value: /img/.*}}, {path: {value: /api}}], backendRefs: [{name: web, port: 80}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: wild}
spec:
  parentRefs: [{name: edge}]
  hostnames: ["*.shop.test"]
  rules:
  - {matches: [{path: {value: /%61pi}}], backendRefs: [{name: web, port: 80}]}
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: wild}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: wild}]
  lua: [{type: Inline, inline: guard}]

# A guard that is refused, unchecked, incomplete or beyond Portico closes its own routes only.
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
metadata: {name: fine}
spec:
  parentRefs: [{name: edge}]
  hostnames: [fine.example]
  rules:
  - {matches: [{path: {value: /}}], backendRefs: [{name: web, port: 80}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: refused}
spec:
  parentRefs: [{name: edge}]
  hostnames: [refused.example]
  rules:
  - {matches: [{path: {value: /}}], backendRefs: [{name: web, port: 80}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: slow}
spec:
  parentRefs: [{name: edge}]
  hostnames: [slow.example]
  rules:
  - {matches: [{path: {value: /}}], backendRefs: [{name: web, port: 80}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: textless}
spec:
  parentRefs: [{name: edge}]
  hostnames: [textless.example]
  rules:
  - {matches: [{path: {value: /}}], backendRefs: [{name: web, port: 80}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: wasm}
spec:
  parentRefs: [{name: edge}]
  hostnames: [wasm.example]
  rules:
  - {matches: [{path: {value: /}}], backendRefs: [{name: web, port: 80}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: jwt}
spec:
  parentRefs: [{name: edge}]
  hostnames: [jwt.example]
  rules:
  - {matches: [{path: {value: /}}], backendRefs: [{name: web, port: 80}]}
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: refused}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: refused}]
  lua: [{type: Inline, inline: "fine\nrefuse"}]
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: slow}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: slow}]
  lua: [{type: Inline, inline: slow}]
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: textless}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: textless}]
  lua: [{type: ValueRef, valueRef: {group: "", kind: ConfigMap, name: absent}}]
---
apiVersion: gateway.envoyproxy.io/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: wasm}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: wasm}]
  wasm: [{name: guard, code: {type: Image, image: {url: registry.example/guard}}}]
---
apiVersion: gateway.envoyproxy.io/v1alpha1
kind: SecurityPolicy
metadata: {name: jwt}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: jwt}]
  csrf: {}

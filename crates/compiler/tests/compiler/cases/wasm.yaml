# in a cluster
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: portico}
spec: {parametersRef: {group: gateway.portico.dev, kind: EnvoyProxy, namespace: default, name: edge}, controllerName: portico.dev/gateway-controller}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec: {gatewayClassName: portico, listeners: [{name: http, protocol: HTTP, port: 80, allowedRoutes: {namespaces: {from: All}}}]}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {ports: [{port: 80}]}
---
apiVersion: v1
kind: Service
metadata: {name: web, namespace: other}
spec: {ports: [{port: 80}]}
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyProxy
metadata: {name: edge}
spec:
  lua: {strictValidation: {allowedEnvVars: [REGION]}}
  wasm: {allowedNamespaces: {from: Same}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: stranger, namespace: other}
spec:
  parentRefs: [{name: edge, namespace: default}]
  rules: [{matches: [{path: {type: Exact, value: /stranger}}], backendRefs: [{name: web, port: 80}]}]
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: stranger, namespace: other}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: stranger}]
  wasm:
  - {code: {type: HTTP, http: {url: "https://a.example/m", sha256: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa}}, failOpen: true}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: shop}
spec:
  parentRefs: [{name: edge}]
  rules:
  - {name: sound, matches: [{path: {type: Exact, value: /sound}}], backendRefs: [{name: web, port: 80}]}
  - {name: down, matches: [{path: {type: Exact, value: /down}}], backendRefs: [{name: web, port: 80}]}
  - {name: open, matches: [{path: {type: Exact, value: /open}}], backendRefs: [{name: web, port: 80}]}
  - {name: faulty, matches: [{path: {type: Exact, value: /faulty}}], backendRefs: [{name: web, port: 80}]}
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: sound}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: shop, sectionName: sound}]
  extProc: [{backendRefs: [{name: web, port: 80}], processingMode: {request: {}}}]
  lua: [{inline: first}]
  wasm:
  - {code: {type: HTTP, http: {url: "https://a.example/m", sha256: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa}}, config: {b: 1, a: [x]}, env: {hostKeys: [REGION]}}
  - {code: {type: HTTP, http: {url: "https://a.example/m", sha256: bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb}}}
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: down}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: shop, sectionName: down}]
  wasm:
  - {code: {type: HTTP, http: {url: "https://down.example/m", sha256: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa}}}
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: open}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: shop, sectionName: open}]
  wasm:
  - {code: {type: HTTP, http: {url: "https://down.example/m", sha256: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa}}, failOpen: true}
  - {code: {type: HTTP, http: {url: "https://a.example/m", sha256: bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb}}}
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: faulty}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: shop, sectionName: faulty}]
  wasm:
  - {code: {type: Image}}
  - {code: {type: HTTP}}
  - {code: {type: HTTP, http: {url: "file:///m", sha256: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa}}}
  - {code: {type: HTTP, http: {url: "https://ann:pw@a.example/m", sha256: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa}}}
  - {code: {type: HTTP, http: {url: "https://a.example/m", sha256: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa}}, env: {hostKeys: [REGION, HOME]}}
  - {code: {type: HTTP, http: {url: "https://a.example/m", sha256: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa, tls: {caCertificateRef: {name: gone}}}}}

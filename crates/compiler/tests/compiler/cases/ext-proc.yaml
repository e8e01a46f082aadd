# in a cluster
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: portico}
spec: {controllerName: portico.dev/gateway-controller}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec: {gatewayClassName: portico, listeners: [{name: http, protocol: HTTP, port: 80}]}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {ports: [{port: 80}]}
---
apiVersion: v1
kind: Service
metadata: {name: secure}
spec: {ports: [{port: 80}]}
---
apiVersion: v1
kind: Service
metadata: {name: granted, namespace: other}
spec: {ports: [{port: 80}]}
---
apiVersion: v1
kind: Service
metadata: {name: private, namespace: other}
spec: {ports: [{port: 80}]}
---
apiVersion: gateway.networking.k8s.io/v1beta1
kind: ReferenceGrant
metadata: {name: processors, namespace: other}
spec:
  from: [{group: gateway.portico.dev, kind: EnvoyExtensionPolicy, namespace: default}]
  to: [{group: "", kind: Service, name: granted}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: secure}
spec:
  targetRefs: [{group: "", kind: Service, name: secure}]
  validation: {hostname: secure.example, wellKnownCACertificates: System}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: shop}
spec:
  parentRefs: [{name: edge}]
  rules:
  - {name: sound, matches: [{path: {type: Exact, value: /sound}}], backendRefs: [{name: web, port: 80}]}
  - {name: open, matches: [{path: {type: Exact, value: /open}}], backendRefs: [{name: web, port: 80}]}
  - {name: faulty, matches: [{path: {type: Exact, value: /faulty}}], backendRefs: [{name: web, port: 80}]}
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: sound}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: shop, sectionName: sound}]
  extProc:
  - {backendRefs: [{name: granted, namespace: other, port: 80}], processingMode: {request: {}}}
  - {backendRefs: [{name: secure, port: 80}], processingMode: {request: {}}}
  - {backendRefs: [{name: web, port: 80}]}
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: open}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: shop, sectionName: open}]
  extProc:
  - {backendRefs: [{name: gone, port: 80}], processingMode: {request: {}}, failOpen: true}
  - {backendRefs: [{name: web, port: 80}], processingMode: {request: {}}}
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: faulty}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: shop, sectionName: faulty}]
  extProc:
  - {backendRefs: [{name: private, namespace: other, port: 80}], processingMode: {request: {}}}
  - {backendRefs: [{name: web, port: 80}, {name: secure, port: 80}], processingMode: {request: {}}}
  - {backendRefs: [{name: web, port: 80}], messageTimeout: 0s}
  - {backendRefs: [{name: web, port: 80}], messageTimeout: 61m}
  - {backendRefs: [{name: web, port: 80}], metadata: {writableNamespaces: [shop, envoy.lb]}}
  - {backendRefs: [{name: web, port: 80}], metadata: {writableNamespaces: [portico.cors]}}
  - {backendRefs: [{name: web, port: 80}], processingMode: {request: {attributes: [request.path, request.]}}}
  - {backendRefs: [{name: web, port: 80}], processingMode: {response: {attributes: [request.in]}}}
  - {backendRefs: [{name: web, port: 80}], processingMode: {request: {attributes: [source.1st]}}}
  - {backendRefs: [{name: web, port: 80}], shadowMode: true, processingMode: {request: {body: Buffered}}}
  - {backendRefs: [{name: web, port: 80}], failOpen: true, processingMode: {response: {body: FullDuplexStreamed}}}

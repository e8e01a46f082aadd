# in a cluster
# Which policy holds for a port, and what an invalid one does.
---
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
  listeners: [{name: http, protocol: HTTP, port: 80}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: mutual}
spec:
  gatewayClassName: portico
  listeners: [{name: http, protocol: HTTP, port: 80}]
  tls: {backend: {clientCertificateRef: {name: good}}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: unproven}
spec:
  gatewayClassName: portico
  listeners: [{name: http, protocol: HTTP, port: 80}]
  tls: {backend: {clientCertificateRef: {name: garbage}}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: shared}
spec:
  parentRefs: [{name: edge}, {name: mutual}, {name: unproven}]
  rules:
  - matches: [{path: {value: /shared}}]
    backendRefs: [{name: api, port: 443}, {name: plain, port: 80}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: faults}
spec:
  parentRefs: [{name: edge}]
  hostnames: [faults.example]
  rules:
  - matches: [{path: {value: /port}}]
    backendRefs: [{name: api, port: 8443}]
  - matches: [{path: {value: /partly}}]
    backendRefs: [{name: partly, port: 443}]
  - matches: [{path: {value: /broken}}]
    backendRefs: [{name: broken, port: 443}]
  - matches: [{path: {value: /share}}]
    backendRefs: [{name: broken, port: 443}, {name: plain, port: 80}]
  - matches: [{path: {value: /mirror}}]
    filters: [{type: RequestMirror, requestMirror: {backendRef: {name: broken, port: 443}}}]
    backendRefs: [{name: plain, port: 80}]
  - matches: [{path: {value: /system}}]
    backendRefs: [{name: public, port: 443}]
  - matches: [{path: {value: /no-policy}}]
    backendRefs: [{name: plain, port: 443}]
  - matches: [{path: {value: /auth-api}}]
    filters: [{type: ExternalAuth, externalAuth: {protocol: HTTP, http: {}, backendRef: {name: api, port: 443}}}]
    backendRefs: [{name: plain, port: 80}]
  - matches: [{path: {value: /auth-broken}}]
    filters: [{type: ExternalAuth, externalAuth: {protocol: HTTP, http: {}, backendRef: {name: broken, port: 443}}}]
    backendRefs: [{name: plain, port: 80}]
---
apiVersion: v1
kind: Service
metadata: {name: api}
spec:
  ports: [{name: https, port: 443, appProtocol: https}, {name: admin, port: 8443}]
---
apiVersion: v1
kind: Service
metadata: {name: plain}
spec:
  ports: [{name: http, port: 80}, {name: https, port: 443, appProtocol: https}]
---
apiVersion: v1
kind: Service
metadata: {name: partly}
spec:
  ports: [{name: https, port: 443}]
---
apiVersion: v1
kind: Service
metadata: {name: broken}
spec:
  ports: [{name: https, port: 443}]
---
apiVersion: v1
kind: Service
metadata: {name: public}
spec:
  ports: [{name: https, port: 443}]
---
apiVersion: v1
kind: Service
metadata: {name: idle}
spec:
  ports: [{name: https, port: 443}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: older, creationTimestamp: "2020-01-01T00:00:00Z"}
spec:
  targetRefs: [{group: "", kind: Service, name: api}]
  validation:
    hostname: older.internal
    caCertificateRefs: [{group: "", kind: Secret, name: good}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: newer, creationTimestamp: "2021-01-01T00:00:00Z"}
spec:
  targetRefs: [{group: "", kind: Service, name: api}]
  validation:
    hostname: newer.internal
    caCertificateRefs: [{group: "", kind: Secret, name: good}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: port, creationTimestamp: "2022-01-01T00:00:00Z"}
spec:
  targetRefs: [{group: "", kind: Service, name: api, sectionName: admin}]
  validation:
    hostname: port.internal
    caCertificateRefs: [{group: "", kind: Secret, name: good}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: misspelt}
spec:
  targetRefs: [{group: "", kind: Service, name: api, sectionName: amdin}]
  validation:
    hostname: misspelt.internal
    caCertificateRefs: [{group: "", kind: Secret, name: good}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: partly}
spec:
  targetRefs: [{group: "", kind: Service, name: partly}]
  validation:
    hostname: partly.internal
    caCertificateRefs: [{group: "", kind: ConfigMap, name: absent}, {group: "", kind: Secret, name: good}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: broken}
spec:
  targetRefs: [{group: "", kind: Service, name: broken}]
  validation:
    hostname: broken.internal
    caCertificateRefs: [{group: "", kind: Pod, name: ca}, {group: "", kind: Secret, name: garbage}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: system}
spec:
  targetRefs: [{group: "", kind: Service, name: public}]
  validation:
    hostname: system.internal
    wellKnownCACertificates: System
  options: {example.com/ciphers: strong}
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: unused}
spec:
  targetRefs: [{group: "", kind: Service, name: idle}]
  validation:
    hostname: unused.internal
    caCertificateRefs: [{group: "", kind: Secret, name: good}]

# TLS goes by the narrowest hostname, then by age; TCP and UDP by age. UDP has ports of its own.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: portico
  listeners:
  - {name: through, port: 443, protocol: TLS, hostname: "*.db.example", tls: {mode: Passthrough}}
  - {name: ended, port: 443, protocol: TLS, hostname: mq.example, tls: {mode: Terminate, certificateRefs: [{name: good}]}}
  - {name: https, port: 443, protocol: HTTPS, hostname: web.example, tls: {certificateRefs: [{name: good}]}}
  - {name: tcp, port: 53, protocol: TCP}
  - {name: udp, port: 53, protocol: UDP}
---
apiVersion: v1
kind: Service
metadata: {name: dns}
spec: {ports: [{name: tcp, port: 53}, {name: udp, port: 53, protocol: UDP}]}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {ports: [{port: 80}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: TLSRoute
metadata: {name: any}
spec:
  parentRefs: [{name: edge}]
  hostnames: ["*.example"]
  rules: [{backendRefs: [{name: web, port: 80}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: TLSRoute
metadata: {name: main}
spec:
  parentRefs: [{name: edge}]
  hostnames: [main.db.example]
  rules: [{backendRefs: [{name: absent, port: 80}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: TCPRoute
metadata: {name: a}
spec:
  parentRefs: [{name: edge}]
  rules: [{backendRefs: [{name: dns, port: 53, weight: 3}, {name: absent, port: 53}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: TCPRoute
metadata: {name: b}
spec:
  parentRefs: [{name: edge}]
  rules: [{backendRefs: [{name: web, port: 80}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: UDPRoute
metadata: {name: dns}
spec:
  parentRefs: [{name: edge}]
  rules: [{backendRefs: [{name: dns, port: 53}, {name: web, port: 80}]}]
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: http-only}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: Gateway, name: edge, sectionName: tcp}]
  lua: [{type: Inline, inline: guard}]

apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: portico
  listeners:
  - {name: https, protocol: HTTPS, port: 443, tls: {certificateRefs: [{name: edge}]}}
  - {name: pass, protocol: TLS, port: 443, hostname: "*.pass.test", tls: {mode: Passthrough}}
  - {name: end, protocol: TLS, port: 443, hostname: "*.end.test", tls: {mode: Terminate, certificateRefs: [{name: edge}]}}
  - {name: pass-alone, protocol: TLS, port: 8443, tls: {mode: Passthrough}}
  - {name: tcp, protocol: TCP, port: 53}
  - {name: udp, protocol: UDP, port: 53}
  - {name: partial-tcp, protocol: TCP, port: 54}
  - {name: partial-udp, protocol: UDP, port: 54}
  - {name: unrouted-tcp, protocol: TCP, port: 55}
  - {name: unrouted-udp, protocol: UDP, port: 55}
  - {name: edited-tcp, protocol: TCP, port: 56}
  - {name: edited-udp, protocol: UDP, port: 56}
---
#> https://web.test/ => web | certificate edge
#> https://web.test/ | host: a.pass.test => 421
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: web}
spec:
  parentRefs: [{name: edge, sectionName: https}]
  rules: [{backendRefs: [{name: web, port: 1}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: TLSRoute
metadata: {name: exact}
spec:
  parentRefs: [{name: edge, sectionName: pass}, {name: edge, sectionName: pass-alone}]
  hostnames: ["a.pass.test"]
  rules: [{backendRefs: [{name: exact, port: 1}]}]
---
apiVersion: gateway.networking.k8s.io/v1alpha2
kind: TLSRoute
metadata: {name: wild}
spec:
  parentRefs: [{name: edge, sectionName: pass}]
  hostnames: ["*.wild.pass.test"]
  rules: [{backendRefs: [{name: wild, port: 1}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: TLSRoute
metadata: {name: invalid}
spec:
  parentRefs: [{name: edge, sectionName: pass}]
  hostnames: ["invalid.pass.test"]
  rules: [{backendRefs: [{kind: Odd, name: odd, port: 1}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: TLSRoute
metadata: {name: ended}
spec:
  parentRefs: [{name: edge, sectionName: end}]
  hostnames: ["a.end.test"]
  rules: [{backendRefs: [{name: ended, port: 1}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: TCPRoute
metadata: {name: split}
spec:
  parentRefs: [{name: edge, sectionName: tcp}]
  rules: [{backendRefs: [{name: tcp-a, port: 1, weight: 2}, {name: tcp-b, port: 1, weight: 1}, {name: never, port: 1, weight: 0}, {name: tcp-a, port: 1, weight: 1}]}]
---
apiVersion: gateway.networking.k8s.io/v1alpha2
kind: TCPRoute
metadata: {name: partial}
spec:
  parentRefs: [{name: edge, sectionName: partial-tcp}]
  rules: [{backendRefs: [{name: tcp-a, port: 1, weight: 3}, {kind: Odd, name: odd, port: 1}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: UDPRoute
metadata: {name: split}
spec:
  parentRefs: [{name: edge, sectionName: udp}]
  rules: [{backendRefs: [{name: udp-a, port: 1, weight: 2}, {name: udp-b, port: 1, weight: 1}, {name: never, port: 1, weight: 0}, {name: udp-a, port: 1, weight: 1}]}]
---
apiVersion: gateway.networking.k8s.io/v1alpha2
kind: UDPRoute
metadata: {name: partial}
spec:
  parentRefs: [{name: edge, sectionName: partial-udp}]
  rules: [{backendRefs: [{name: udp-a, port: 1, weight: 3}, {kind: Odd, name: odd, port: 1}]}]

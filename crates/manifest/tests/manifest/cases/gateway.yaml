apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: a}
spec:
  controllerName: portico #~ invalid-value: a domain and a path
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: a}
spec: #~ missing-field: `gatewayClassName`
  addresses:
  - value: example.com #~ invalid-value: not an IP address
  listeners:
  - {name: a, port: 0, protocol: HTTP} #~ invalid-value: from 1 to 65535
  - {name: b, port: 80, protocol: HTTP, hostname: "*"} #~ invalid-value: not a hostname
  - {name: c, port: 80, protocol: HTTP, tls: {mode: Passthrough}} #~ invalid-value: takes no `tls`
  - {name: d, port: 80, protocol: HTTPS, tls: {mode: Passthrough}} #~ invalid-value: must terminate
  - {name: e, port: 80, protocol: HTTPS, tls: {}} #~ invalid-value: no certificate
  - {name: f, port: 80, protocol: TLS} #~ invalid-value: needs `tls`
  - {name: g, port: 80, protocol: TCP, hostname: a.example} #~ invalid-value: sees no hostname
  - {name: h, port: 80, protocol: HTTP, allowedRoutes: {namespaces: {from: all}}} #~ invalid-value: `All`?
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: b}
spec:
  gatewayClassName: portico
  listeners:
  - {name: a, port: 80, protocol: HTTP}
  - {name: b, port: 80, protocol: HTTP, hostname: a.example}
  - {name: c, port: 80, protocol: HTTP} #~ invalid-value: the same `port`, `protocol`, `hostname`
---
apiVersion: gateway.networking.k8s.io/v1beta1
kind: ReferenceGrant
metadata: {name: a}
spec:
  from: [] #~ invalid-value: the list is empty
  to: [{kind: Service}] #~ missing-field: `group`

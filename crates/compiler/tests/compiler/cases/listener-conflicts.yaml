# No listener wins a conflict, and the others are served.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: portico
  listeners:
  - {name: plain, port: 443, protocol: HTTP}
  - {name: secure, port: 443, protocol: HTTPS, tls: {certificateRefs: [{name: good}]}}
  - {name: custom, port: 80, protocol: example.com/custom}
  - {name: fine, port: 80, protocol: HTTP}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: useless}
spec:
  gatewayClassName: portico
  listeners: [{name: custom, port: 80, protocol: example.com/custom}]

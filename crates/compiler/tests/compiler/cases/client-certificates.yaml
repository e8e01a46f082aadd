# in a cluster
# A port's validation replaces the default. Without an authority, HTTPS stays closed.
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: portico}
spec:
  controllerName: portico.dev/gateway-controller
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: portico
  tls:
    backend: {clientCertificateRef: {name: mismatched}}
    frontend:
      default: {validation: {caCertificateRefs: [{group: "", kind: Secret, name: good}]}}
      perPort:
      - port: 444
        tls: {validation: {mode: AllowInsecureFallback, caCertificateRefs: [{group: "", kind: Secret, name: good}]}}
      - {port: 445, tls: {}}
      - port: 446
        tls: {validation: {caCertificateRefs: [{group: "", kind: Secret, name: garbage}, {group: "", kind: Service, name: ca}]}}
  listeners:
  - {name: strict, port: 443, protocol: HTTPS, tls: {certificateRefs: [{name: good}]}}
  - {name: lenient, port: 444, protocol: HTTPS, tls: {certificateRefs: [{name: good}]}}
  - {name: open, port: 445, protocol: HTTPS, tls: {certificateRefs: [{name: good}]}}
  - {name: closed, port: 446, protocol: HTTPS, tls: {certificateRefs: [{name: good}]}}
  - {name: http, port: 80, protocol: HTTP}

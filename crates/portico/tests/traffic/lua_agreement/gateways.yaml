---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: strict}
spec:
  gatewayClassName: portico
  tls:
    frontend:
      default:
        validation: {mode: AllowInsecureFallback, caCertificateRefs: [{group: '', kind: ConfigMap, name: clients}]}
  listeners:
  - {name: http, protocol: HTTP, port: 80}
  - {name: https, protocol: HTTPS, port: 443, tls: {certificateRefs: [{name: server}]}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: lax}
spec:
  gatewayClassName: portico
  infrastructure: {parametersRef: {group: gateway.portico.dev, kind: EnvoyProxy, name: lax}}
  tls:
    frontend:
      default:
        validation: {mode: AllowInsecureFallback, caCertificateRefs: [{group: '', kind: ConfigMap, name: clients}]}
  listeners:
  - {name: http, protocol: HTTP, port: 81}
  - {name: https, protocol: HTTPS, port: 444, tls: {certificateRefs: [{name: server}]}}
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyProxy
metadata: {name: lax}
spec: {lua: {validationType: Disabled}}

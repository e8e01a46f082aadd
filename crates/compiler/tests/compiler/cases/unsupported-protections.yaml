# What would keep clients out, and Portico cannot do, is refused rather than passed over.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: named}
spec:
  gatewayClassName: portico
  addresses: [{type: NamedAddress, value: pool}]
  listeners: [{name: http, port: 80, protocol: HTTP}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: private}
spec:
  gatewayClassName: portico
  addresses: [{routability: Cluster}]
  listeners: [{name: http, port: 80, protocol: HTTP}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: filtered}
spec:
  gatewayClassName: portico
  listeners:
  - name: http
    port: 80
    protocol: HTTP
    filters: {requests: [{type: ExtensionRef, extensionRef: {group: example.com, kind: Login, name: sso}}]}

apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: a}
spec:
  rules:
  - {retry: {attempts: 0}, sessionPersistence: {cookie: {name: id, path: /a}}}
  - sessionPersistence: {type: Header, header: {name: id}}
  - sessionPersistence: {header: {name: id}} #~ invalid-value: `type: Header`
  - sessionPersistence: {cookie: {lifetimeType: Permanent}} #~ invalid-value: `absoluteTimeout`
  - sessionPersistence: {sessionName: id, cookie: {}} #~ invalid-value: v1.6
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: a}
spec:
  gatewayClassName: a
  addresses: [{routability: Cluster}]
  listeners:
  - {name: a, port: 80, protocol: HTTP, filters: {requests: []}}
  - {name: b, port: 81, protocol: TCP, filters: {}} #~ invalid-value: takes no `filters`

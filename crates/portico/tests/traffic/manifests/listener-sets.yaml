apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: portico
  allowedListeners: {namespaces: {from: Same}}
  listeners: [{name: web, protocol: HTTP, port: 80}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: ListenerSet
metadata: {name: team}
spec:
  parentRef: {name: edge}
  listeners:
  # A set's listener may have the name of one of the Gateway's.
  - {name: web, protocol: HTTP, port: 80, hostname: team.test}
  - {name: secure, protocol: HTTPS, port: 443, hostname: team.test, tls: {certificateRefs: [{name: team}]}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: platform}
spec:
  parentRefs: [{name: edge}]
  #> http://other.test/ => v1 | sees no x-stamp
  rules: [{backendRefs: [{name: v1, port: 80}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: team}
spec:
  parentRefs: [{kind: ListenerSet, name: team}]
  #> http://team.test/ => v2 | sees x-stamp: team
  #> https://team.test/ => v2 | sees x-stamp: team | certificate team
  rules: [{backendRefs: [{name: v2, port: 80}]}]
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: team}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: ListenerSet, name: team}]
  lua:
  - inline: function envoy_on_request(handle) handle:headers():add("x-stamp", "team") end

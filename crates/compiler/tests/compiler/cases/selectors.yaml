apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: portico
  listeners: [{name: http, port: 80, protocol: HTTP}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: cart, labels: {tier: web, team: pay}}
spec: {parentRefs: [{name: edge}], hostnames: [cart.example]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: news, labels: {tier: web}}
spec: {parentRefs: [{name: edge}], hostnames: [news.example]}
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: older, creationTimestamp: "2026-01-01T00:00:00Z"}
spec:
  targetSelectors: [{kind: HTTPRoute, matchLabels: {team: pay}}]
  lua: [{type: Inline, inline: older}]
---
# It yields on `cart` alone, and its first selector finds nothing.
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: newer, creationTimestamp: "2026-01-02T00:00:00Z"}
spec:
  targetSelectors: [{kind: GRPCRoute, matchLabels: {tier: web}}, {kind: HTTPRoute, matchLabels: {tier: web}}]
  lua: [{type: Inline, inline: newer}]

# The same scripts under three Gateways: Strict on port 80, InsecureSyntax on 81 and Disabled on 82.
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: strict}
spec:
  gatewayClassName: portico
  listeners: [{name: http, protocol: HTTP, port: 80}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: syntax}
spec:
  gatewayClassName: portico
  infrastructure: {parametersRef: {group: gateway.portico.dev, kind: EnvoyProxy, name: syntax}}
  listeners: [{name: http, protocol: HTTP, port: 81}]
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyProxy
metadata: {name: syntax}
spec:
  lua: {validationType: InsecureSyntax}

# This one has its mode from its class, under the field's older name.
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: disabled}
spec:
  gatewayClassName: unchecked
  listeners: [{name: http, protocol: HTTP, port: 82}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: unchecked}
spec:
  controllerName: portico.dev/gateway-controller
  parametersRef: {group: gateway.portico.dev, kind: EnvoyProxy, namespace: default, name: disabled}
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyProxy
metadata: {name: disabled}
spec:
  luaValidation: Disabled
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: modes}
spec:
  parentRefs: [{name: strict}, {name: syntax}, {name: disabled}]
  rules:
  - {name: getfenv, matches: [{path: {value: /getfenv}}], backendRefs: [{name: v1, port: 80}]}
  - {name: syntax, matches: [{path: {value: /syntax}}], backendRefs: [{name: v1, port: 80}]}
  - backendRefs: [{name: v2, port: 80}]
#> http://a.test/ => v2
#> http://a.test:81/ => v2
#> http://a.test:82/ => v2
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: getfenv}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: modes, sectionName: getfenv}]
  lua:
  - inline: function envoy_on_request(handle) handle:headers():add("x-ran", type(getfenv(1))) end
#> http://a.test/getfenv => 500
#> http://a.test:81/getfenv => v1 | sees x-ran: table
#> http://a.test:82/getfenv => v1 | sees x-ran: table

# Under Disabled, it is Envoy that finds this out.
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: syntax}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: modes, sectionName: syntax}]
  lua: [{inline: function envoy_on_request(}]
#> http://a.test/syntax => 500
#> http://a.test:81/syntax => 500
#> http://a.test:82/syntax => 500

# Preflights, and the grants on other responses.
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: portico
  listeners: [{name: http, protocol: HTTP, port: 80}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: cors}
spec:
  parentRefs: [{name: edge}]
  hostnames: [cors.test]
  rules:
  - matches: [{path: {value: /listed}}]
    filters:
    - &listed
      type: CORS
      cors:
        allowOrigins: ["https://a.example", "https://*.b.example:443", "http://c.example:8080"]
        allowMethods: [GET, PUT]
        allowHeaders: [X-One, X-Two]
        exposeHeaders: [X-Three]
        allowCredentials: true
        maxAge: 60
    - {type: RequestHeaderModifier, requestHeaderModifier: {remove: [Origin]}}
    backendRefs: [{name: v1, port: 80}]
#> OPTIONS http://cors.test/listed | origin: https://a.example | access-control-request-method: PUT => 204 | access-control-allow-origin: https://a.example | access-control-allow-credentials: true | vary: Origin
#> OPTIONS http://cors.test/listed | origin: https://a.example | access-control-request-method: PUT => 204 | access-control-allow-methods: GET, PUT | access-control-allow-headers: x-one, x-two | access-control-max-age: 60
#> OPTIONS http://cors.test/listed | origin: https://other.example | access-control-request-method: PUT => 204 | no access-control-allow-origin | no access-control-allow-methods
#> OPTIONS http://cors.test/listed | origin: https://a.example => v1
#> http://cors.test/listed | origin: https://a.example => v1 | sees no origin | access-control-allow-origin: https://a.example | access-control-expose-headers: x-three | no access-control-max-age
#> http://cors.test/listed | origin: https://x.y.b.example => v1 | access-control-allow-origin: https://x.y.b.example
#> http://cors.test/listed | origin: http://c.example:8080 => v1 | access-control-allow-origin: http://c.example:8080
#> http://cors.test/listed | origin: http://c.example => v1 | no access-control-allow-origin
#> http://cors.test/listed | origin: https://b.example => v1 | no access-control-allow-origin
#> http://cors.test/listed | origin: https://a.example.other.example => v1 | no access-control-allow-origin
#> http://cors.test/listed | origin: https://aXexample | x-want-header: access-control-allow-origin=* => v1 | no access-control-allow-origin
#> http://cors.test/listed | x-want-header: vary=Accept => v1 | no access-control-allow-origin | vary: Accept,Origin
  - matches: [{path: {value: /any}}]
    filters:
    - {type: CORS, cors: {allowOrigins: ["*"], allowMethods: ["*"], allowHeaders: ["*"], exposeHeaders: ["*"], allowCredentials: true}}
    backendRefs: [{name: v1, port: 80}]
#> OPTIONS http://cors.test/any | origin: http://z.example:1 | access-control-request-method: PUT | access-control-request-headers: x-a, x-b => 204 | access-control-allow-origin: http://z.example:1 | access-control-allow-methods: PUT | access-control-allow-headers: x-a, x-b
#> OPTIONS http://cors.test/any | origin: http://z.example | access-control-request-method: PUT => 204 | no access-control-allow-headers | no access-control-expose-headers | access-control-max-age: 5
  - matches: [{path: {value: /anonymous}}]
    filters: [{type: CORS, cors: {allowOrigins: ["*"], exposeHeaders: ["*"]}}]
    backendRefs: [{name: v1, port: 80}, {name: v2, port: 80}]
#> http://cors.test/anonymous | origin: http://z.example | x-want-header: access-control-allow-credentials=true => v1 or v2 | access-control-expose-headers: * | no access-control-allow-credentials
  - matches: [{path: {value: /moved}}]
    filters: [*listed, {type: RequestRedirect, requestRedirect: {hostname: new.test}}]
#> http://cors.test/moved | origin: https://a.example => 302 | access-control-allow-origin: https://a.example
  # A preflight passes no guard. All else does, and a page may read the refusal.
  - name: guarded
    matches: [{path: {value: /guarded}}]
    filters: [*listed]
    backendRefs: [{name: v1, port: 80}]
#> OPTIONS http://cors.test/guarded | origin: https://a.example | access-control-request-method: PUT => 204 | access-control-allow-origin: https://a.example
#> OPTIONS http://cors.test/guarded | origin: https://a.example => 401
#> http://cors.test/guarded | origin: https://a.example | access-control-request-method: PUT => 401 | access-control-allow-origin: https://a.example
#> http://cors.test/guarded | origin: https://other.example => 401 | no access-control-allow-origin
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: refuse}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: cors, sectionName: guarded}]
  lua:
  - inline: function envoy_on_request(handle) handle:respond({[":status"] = "401"}, "") end

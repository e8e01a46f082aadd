# API keys and passwords.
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
metadata: {name: keys}
spec:
  parentRefs: [{name: edge}]
  hostnames: [keys.test]
  rules: [{backendRefs: [{name: v1, port: 80}]}]
---
apiVersion: gateway.portico.dev/v1alpha1
kind: SecurityPolicy
metadata: {name: keys}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: keys}]
  apiKeyAuth:
    credentialRefs: [{name: keys}]
    extractFrom: [{headers: [x-key], params: [key], cookies: [key]}]
    forwardClientIDHeader: x-client
    sanitize: true
  cors: {allowOrigins: ["https://*.shop.test"], allowMethods: [PUT], allowHeaders: [x-key]}
---
apiVersion: v1
kind: Secret
metadata: {name: keys}
stringData: {ann: "key-of-ann\n", bob: key-of-bob}

#> http://keys.test/ => 401
#> http://keys.test/ | x-key: guess | x-client: ann => 401
#> http://keys.test/ | x-key: key-of-ann | x-client: root => v1 | sees x-client: ann | sees no x-key
#> http://keys.test/?key=key-of-bob => v1 | sees x-client: bob
#> http://keys.test/ | cookie: key=key-of-bob => v1

# A preflight needs no key, and a browser may read a refusal.
#> OPTIONS http://keys.test/ | origin: https://a.shop.test | access-control-request-method: PUT => 200 or 204 | access-control-allow-origin: https://a.shop.test
#> PUT http://keys.test/ | origin: https://a.shop.test => 401 | access-control-allow-origin: https://a.shop.test
#> PUT http://keys.test/ | origin: https://other.test | x-key: key-of-ann => v1 | no access-control-allow-origin
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: sha}
spec:
  parentRefs: [{name: edge}]
  hostnames: [sha.test]
  rules: [{backendRefs: [{name: v1, port: 80}]}]
---
apiVersion: gateway.portico.dev/v1alpha1
kind: SecurityPolicy
metadata: {name: sha}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: sha}]
  basicAuth: {users: {name: sha}, forwardUsernameHeader: x-user}
---
apiVersion: v1
kind: Secret
metadata: {name: sha}
stringData: {.htpasswd: "# As Windows saves it.\r\nann:{SHA}w3QkzGJswDXW5OKZHAJw0FELjfM=\r\n"}

# The passwords are `wonder`.
#> http://sha.test/ => 401 | has www-authenticate
#> http://sha.test/ | authorization: Basic YW5uOndyb25n => 401
#> http://sha.test/ | authorization: Basic YW5uOndvbmRlcg== | x-user: root => v1 | sees x-user: ann
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: slow}
spec:
  parentRefs: [{name: edge}]
  hostnames: [slow.test]
  rules: [{backendRefs: [{name: v1, port: 80}]}]
---
apiVersion: gateway.portico.dev/v1alpha1
kind: SecurityPolicy
metadata: {name: slow}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: slow}]
  basicAuth: {users: {name: slow}, forwardUsernameHeader: x-user}
---
apiVersion: v1
kind: Secret
metadata: {name: slow}
stringData:
  .htpasswd: |
    ann:$2y$04$abcdefghijklmnopqrstuuetGRvO6QNMBbbIoo5tpQkbPXg26U9Qu
    bob:$apr1$s4lt.y/Z$qxDQZYy0WbybPOpldDLBY.
    cat:{SHA}w3QkzGJswDXW5OKZHAJw0FELjfM=

#> http://slow.test/ => 401 | has www-authenticate
#> http://slow.test/ | authorization: Basic YW5uOndvbmRlcg== | x-user: root => v1 | sees x-user: ann
#> http://slow.test/ | authorization: Basic Ym9iOndvbmRlcg== => v1 | sees x-user: bob
#> http://slow.test/ | authorization: Basic Y2F0OndvbmRlcg== => v1 | sees x-user: cat
#> http://slow.test/ | authorization: Basic YW5uOndyb25n => 401
#> http://slow.test/ | authorization: Basic ZXZlOndvbmRlcg== => 401
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: lost}
spec:
  parentRefs: [{name: edge}]
  hostnames: [lost.test]
  rules: [{backendRefs: [{name: v1, port: 80}]}]
---
apiVersion: gateway.portico.dev/v1alpha1
kind: SecurityPolicy
metadata: {name: lost}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: lost}]
  apiKeyAuth: {credentialRefs: [{name: no-such}], extractFrom: [{headers: [x-key]}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: plain}
spec:
  parentRefs: [{name: edge}]
  hostnames: [plain.test]
  rules: [{backendRefs: [{name: v1, port: 80}]}]
---
apiVersion: gateway.portico.dev/v1alpha1
kind: SecurityPolicy
metadata: {name: plain}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: plain}]
  basicAuth: {users: {name: plain}}
---
apiVersion: v1
kind: Secret
metadata: {name: plain}
stringData: {.htpasswd: "ann:not-a-hash"}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: open}
spec:
  parentRefs: [{name: edge}]
  hostnames: [open.test]
  rules: [{backendRefs: [{name: v1, port: 80}]}]

# A guard that cannot be built closes its own routes.
#> http://lost.test/ => 500
#> http://plain.test/ | authorization: Basic YW5uOm5vdC1hLWhhc2g= => 500
#> http://open.test/ => v1

# The fields that routes need to do what an Ingress did: a call to one URL, a realm, a burst, and nginx's headers.
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: portico
  listeners: [{name: http, protocol: HTTP, port: 80}]
---
apiVersion: gateway.portico.dev/v1alpha1
kind: ClientTrafficPolicy
metadata: {name: edge}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: Gateway, name: edge}]
  ingressNginx: {}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: site}
spec:
  parentRefs: [{name: edge}]
  hostnames: [site.test]
  rules:
  - {name: open, backendRefs: [{name: v1, port: 80}]}
  - {name: asked, matches: [{path: {value: /asked}}], backendRefs: [{name: v1, port: 80}]}
  - {name: broken, matches: [{path: {value: /broken}}], backendRefs: [{name: v1, port: 80}]}
  - {name: staff, matches: [{path: {value: /staff}}], backendRefs: [{name: v1, port: 80}]}
  - {name: limited, matches: [{path: {value: /limited}}], backendRefs: [{name: v1, port: 80}]}

#> http://site.test/ | x-forwarded-for: 192.0.2.1 => v1 | sees x-forwarded-for: 127.0.0.1 | sees x-real-ip: 127.0.0.1 | sees x-original-forwarded-for: 192.0.2.1
#> http://site.test/ | x-want-header: server=app => v1 | no server
---
apiVersion: gateway.portico.dev/v1alpha1
kind: SecurityPolicy
metadata: {name: asked}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: site, sectionName: asked}]
  forwardAuth:
    url: http://$host/check
    backendRefs: [{name: v2, port: 80}]
    headers: {x-want-status: $arg_verdict, x-want-header: x-user=$cookie_user}
    headersToBackend: [x-user, x-team]
    signInURL: https://login.test/start

#> http://site.test/asked | cookie: user=ann | x-user: root | x-team: admins => v1 | sees x-user: ann | sees no x-team
#> http://site.test/asked?verdict=401 => 302 | location: https://login.test/start?rd=http://site.test%2Fasked%3Fverdict%3D401
#> http://site.test/asked?verdict=403 => 403
#> http://site.test/asked?verdict=302 => 500
---
apiVersion: gateway.portico.dev/v1alpha1
kind: SecurityPolicy
metadata: {name: broken}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: site, sectionName: broken}]
  forwardAuth: {url: http://$host/check}

#> http://site.test/broken => 500
---
apiVersion: gateway.portico.dev/v1alpha1
kind: SecurityPolicy
metadata: {name: staff}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: site, sectionName: staff}]
  basicAuth: {users: {name: staff}, realm: Staff only, sanitize: true}
---
apiVersion: v1
kind: Secret
metadata: {name: staff}
stringData: {auth: "ann:{SHA}5en6G6MezRroT3XKqkdPOmY/BfQ="}

#> http://site.test/staff => 401 | www-authenticate: Basic realm="Staff only"
#> http://site.test/staff | authorization: Basic YW5uOnNlY3JldA== => v1 | sees no authorization
---
apiVersion: gateway.portico.dev/v1alpha1
kind: BackendTrafficPolicy
metadata: {name: limited}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: site, sectionName: limited}]
  rateLimit: {local: {rules: [{limit: {requests: 1, unit: Day}, burst: 3}]}}

#> http://site.test/limited => v1
#> http://site.test/limited => v1
#> http://site.test/limited => v1
#> http://site.test/limited => 429

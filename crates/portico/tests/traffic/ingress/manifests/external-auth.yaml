# `v2` is the server that is asked, and answers as the `x-want-` headers tell it.
---
ingress: asking
annotations: {auth-url: "http://v2.default.svc.cluster.local/check?realm=a", auth-response-headers: "X-User, X-Groups"}
#> POST http://asking.test/a?x=1 | from 127.0.0.9 | cookie: s=1 | x-request-id: mine | x-original-url: forged | body whole => v1 | sees body whole | sees path /a?x=1
#> http://asking.test/ | x-want-of: v2 | x-want-status: 202 => v1
#> http://asking.test/refused | x-want-status: 401 | x-want-header: www-authenticate=Bearer => 401 | www-authenticate: Bearer
#> http://asking.test/refused | x-want-status: 403 => 403
#> http://asking.test/refused | x-want-status: 302 | x-want-header: location=/login => 500 | no location
#> http://asking.test/refused | x-want-status: 404 => 500
#> http://asking.test/refused | x-want-status: 503 => 500
#> http://asking.test/ | x-user: own | x-groups: own | x-want-of: v2 | x-want-header: x-user=ann,x-other=1 => v1 | sees x-user: ann | sees no x-groups | sees no x-other
#> http://asking.test/ | x-want-of: v2 | x-want-header: set-cookie=s=2 => v1 | set-cookie: s=2
---
ingress: by-address
annotations: {auth-url: "http://127.0.0.1:${v2}/by-address"}
#> http://by-address.test/ => v1
#> http://by-address.test/refused | x-want-status: 401 => 401
---
ingress: down
annotations: {auth-url: "http://127.0.0.1:${closed}/check"}
#> http://down.test/refused => 500
---
ingress: no-service
annotations: {auth-url: "http://missing.default.svc/check"}
#> http://no-service.test/refused => 503
---
ingress: tailored
annotations:
  auth-url: http://v2.default.svc/tailored$request_uri
  auth-method: POST
  auth-request-redirect: /after
  auth-proxy-set-headers: default/extra
#> http://tailored.test/a?x=1 => v1 | sees no x-tenant | sees method GET
---
apiVersion: v1
kind: ConfigMap
metadata: {name: extra}
data: {X-Tenant: acme}

# The auth server's cookie goes with the backend's failures only on request.
---
ingress: always
annotations: {auth-url: "http://v2.default.svc/always", auth-always-set-cookie: true}
#> http://always.test/refused | x-want-status: 401 | x-want-header: set-cookie=s=2 => 401 | set-cookie: s=2
#> http://asking.test/refused | x-want-status: 401 | x-want-header: set-cookie=s=2 => 401 | no set-cookie
---
ingress: signin
annotations: {auth-url: "http://v2.default.svc/signin", auth-signin: "https://login.test/start"}
#> http://signin.test/refused?x=1&y=%20 | x-want-status: 401 => 302 | location: https://login.test/start?rd=http://signin.test%2Frefused%3Fx%3D1%26y%3D%2520
#> https://signin.test/refused | x-want-status: 401 => 302 | location: https://login.test/start?rd=https://signin.test%2Frefused
#> http://signin.test/refused | x-want-status: 403 => 403
---
ingress: parameter
annotations: {auth-url: "http://v2.default.svc/signin", auth-signin: "https://login.test/start?app=a", auth-signin-redirect-param: next}
#> http://parameter.test/refused | x-want-status: 401 => 302 | location: https://login.test/start?app=a&next=http://parameter.test%2Frefused

# As oauth2-proxy is set up: the host's own `/oauth2` is asked.
---
ingress: own-host
annotations: {auth-url: "https://$host/oauth2/auth", auth-signin: "https://$host/oauth2/start?rd=$escaped_request_uri"}
---
ingress: oauth2
paths: [own-host.test/oauth2 v2]
#> http://own-host.test/a => v1
#> http://own-host.test/refused | x-want-status: 401 => 302 | location: https://own-host.test/oauth2/start?rd=%2Frefused
---
ingress: pooled
annotations: {auth-url: "http://v3.default.svc/pooled", auth-keepalive: 10, auth-keepalive-requests: 3, auth-keepalive-timeout: 1}
---
ingress: unpooled
annotations: {auth-url: "http://v3.default.svc/unpooled", auth-keepalive: 0}

# Keys that guard every Ingress. `v2` is the server that is asked.
---
settings:
  whitelist-source-range: 127.0.0.0/24
  denylist-source-range: 127.0.0.9
  block-cidrs: 127.0.0.8
  block-user-agents: "~*badbot,Exact/1.0"
  global-auth-url: http://v2.default.svc/global
  global-auth-method: POST
  global-auth-signin: https://login.test/start
  global-auth-signin-redirect-param: next
  global-auth-response-headers: X-User
  no-auth-locations: /public
  allow-cross-namespace-resources: true
  strict-validate-path-type: false
---
ingress: usual
paths: [usual.test/ v1, usual.test/public v3]
#> http://usual.test/ | x-want-of: v2 | x-want-header: x-user=ann => v1 | sees x-user: ann
#> http://usual.test/a | x-want-status: 401 => 302 | location: https://login.test/start?next=http://usual.test%2Fa
#> http://usual.test/public | x-want-of: v2 | x-want-status: 401 => v3
#> http://usual.test/ | from 127.0.1.1 => 403
#> http://usual.test/ | from 127.0.0.9 => 403
#> http://usual.test/ | from 127.0.0.8 => 403
#> http://usual.test/ | user-agent: a BadBot/2 => 403
#> http://usual.test/ | user-agent: Exact/1.0 => 403
#> http://usual.test/ | user-agent: Exact/1.01 => v1
---
ingress: exempt
annotations: {enable-global-auth: false}
#> http://exempt.test/ | x-want-of: v2 | x-want-status: 401 => v1
---
ingress: own
annotations: {allowlist-source-range: 127.0.1.0/24, auth-url: "http://v3.default.svc/own"}
#> http://own.test/ | from 127.0.1.1 | x-want-of: v2 | x-want-status: 401 => v1
#> http://own.test/ | from 127.0.1.1 | x-want-of: v3 | x-want-status: 403 => 403
#> http://own.test/ => 403
---
apiVersion: v1
kind: Secret
metadata: {namespace: other, name: users}
stringData: {auth: "ann:{SHA}w3QkzGJswDXW5OKZHAJw0FELjfM="}
---
ingress: borrowed
annotations: {auth-type: basic, auth-secret: other/users}
#> http://borrowed.test/ => 401
#> http://borrowed.test/ | authorization: Basic YW5uOndvbmRlcg== => v1

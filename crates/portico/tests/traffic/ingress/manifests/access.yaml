# Passwords and address lists. Every password is `wonder`.
---
apiVersion: v1
kind: Secret
metadata: {name: file}
stringData:
  auth: |
    ann:$2y$04$abcdefghijklmnopqrstuuetGRvO6QNMBbbIoo5tpQkbPXg26U9Qu
    bob:$apr1$s4lt.y/Z$qxDQZYy0WbybPOpldDLBY.
    cat:{SHA}w3QkzGJswDXW5OKZHAJw0FELjfM=
---
apiVersion: v1
kind: Secret
metadata: {name: map}
stringData: {cat: "{SHA}w3QkzGJswDXW5OKZHAJw0FELjfM="}
---
ingress: file
annotations: {auth-type: basic, auth-secret: file, auth-realm: Staff only - 100%}
#> http://file.test/ => 401 | www-authenticate: Basic realm="Staff only - 100%"
#> http://file.test/ | authorization: Basic YW5uOndyb25n => 401
#> http://file.test/ | authorization: Basic YW5uOndvbmRlcg== => v1 | sees no authorization
#> http://file.test/ | authorization: Basic Ym9iOndvbmRlcg== => v1
#> http://file.test/ | authorization: Basic Y2F0OndvbmRlcg== => v1
#> http://file.test/.well-known/acme-challenge/token => 401
---
ingress: map
annotations: {auth-type: basic, auth-secret: map, auth-secret-type: auth-map, auth-realm: Cats}
#> http://map.test/ | authorization: Basic Y2F0OndvbmRlcg== => v1 | sees no authorization
#> http://map.test/ | authorization: Basic YW5uOndvbmRlcg== => 401 | www-authenticate: Basic realm="Cats"
---
ingress: lists
annotations: {allowlist-source-range: "127.0.1.0/24, 127.0.2.1,2001:db8::/32", denylist-source-range: 127.0.1.9}
#> http://lists.test/ | from 127.0.1.1 => v1
#> http://lists.test/ | from 127.0.2.1 => v1
#> http://lists.test/ | from 127.0.1.9 => 403
#> http://lists.test/ | from 127.0.2.2 => 403
#> http://lists.test/ | x-forwarded-for: 127.0.1.1 | x-real-ip: 127.0.1.1 => 403
---
ingress: old-name
paths: [old-name.test/app v1]
annotations: {whitelist-source-range: 127.0.1.0/24}
#> http://old-name.test/app | from 127.0.1.1 => v1
#> http://old-name.test/app => 403
# The host's implicit `/` has the list too.
#> http://old-name.test/other => 403
#> http://old-name.test/other | from 127.0.1.1 => 404
---
ingress: all
annotations: {allowlist-source-range: 127.0.1.0/24, auth-type: basic, auth-secret: file}
#> http://all.test/ => 403
#> http://all.test/ | authorization: Basic Y2F0OndvbmRlcg== => 403
#> http://all.test/ | from 127.0.1.1 => 401
#> http://all.test/ | from 127.0.1.1 | authorization: Basic Y2F0OndvbmRlcg== => v1
---
ingress: any
annotations: {allowlist-source-range: 127.0.1.0/24, auth-type: basic, auth-secret: file, satisfy: any}
#> http://any.test/ => 401
#> http://any.test/ | x-forwarded-for: 127.0.1.1 | x-real-ip: 127.0.1.1 => 401
#> http://any.test/ | authorization: Basic Y2F0OndvbmRlcg== => v1
#> http://any.test/ | from 127.0.1.1 => v1
---
ingress: any-server
annotations: {allowlist-source-range: 127.0.1.0/24, auth-url: "http://v2.default.svc/check", auth-response-headers: X-User, satisfy: any}
#> http://any-server.test/ => v1
#> http://any-server.test/ | x-want-of: v2 | x-want-status: 401 => 401
#> http://any-server.test/ | from 127.0.1.1 | x-user: own | x-want-of: v2 | x-want-status: 401 => v1 | sees no x-user
---
ingress: any-alone
annotations: {allowlist-source-range: 127.0.1.0/24, satisfy: any}
#> http://any-alone.test/ => 403

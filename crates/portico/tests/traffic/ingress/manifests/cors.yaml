# CORS as nginx does it: the headers go on every answer, and every OPTIONS is a preflight.
---
ingress: open
annotations: {enable-cors: true}
#> OPTIONS http://open.test/ => 204 | access-control-allow-origin: * | access-control-allow-credentials: true | access-control-max-age: 1728000
#> http://open.test/ => v1 | access-control-allow-origin: * | access-control-allow-methods: GET, PUT, POST, DELETE, PATCH, OPTIONS | no access-control-expose-headers
#> http://open.test/ => v1 | access-control-allow-headers: DNT,Keep-Alive,User-Agent,X-Requested-With,If-Modified-Since,Cache-Control,Content-Type,Range,Authorization
#> http://open.test/ | origin: https://a.test | x-want-header: access-control-allow-origin=own => v1 | access-control-allow-origin: *
---
ingress: listed
annotations:
  enable-cors: true
  cors-allow-origin: https://app.test, https://*.shop.test:8443
  cors-allow-methods: GET, PUT
  cors-allow-headers: X-Key
  cors-expose-headers: X-Total, X-Page
  cors-allow-credentials: false
  cors-max-age: 60
#> OPTIONS http://listed.test/ | origin: https://app.test => 204 | access-control-allow-origin: https://app.test | access-control-allow-methods: GET, PUT | access-control-allow-headers: X-Key | access-control-max-age: 60 | no access-control-allow-credentials
#> http://listed.test/ | origin: https://a.shop.test:8443 => v1 | access-control-allow-origin: https://a.shop.test:8443 | access-control-expose-headers: X-Total, X-Page
#> http://listed.test/ | origin: https://APP.test => v1 | access-control-allow-origin: https://APP.test
#> OPTIONS http://listed.test/ | origin: https://other.test => v1 | no access-control-allow-origin
#> http://listed.test/ => v1 | no access-control-allow-origin | no access-control-allow-methods
#> http://listed.test/ | origin: https://a.b.shop.test:8443 => v1 | no access-control-allow-origin
#> http://listed.test/ | origin: https://app.test.other.test => v1 | no access-control-allow-origin
#> http://listed.test/ | origin: https://appxtest => v1 | no access-control-allow-origin
# nginx's pattern has no anchor at its start.
#> http://listed.test/ | origin: xhttps://app.test => v1 | no access-control-allow-origin
---
ingress: guarded
annotations: {enable-cors: true, cors-allow-origin: "https://app.test", auth-url: "http://v2.default.svc/check"}
#> OPTIONS http://guarded.test/ | origin: https://app.test | x-want-status: 401 => 204
#> OPTIONS http://guarded.test/ | origin: https://other.test | x-want-status: 401 => 401
#> http://guarded.test/ | origin: https://app.test | x-want-status: 401 => 401 | access-control-allow-origin: https://app.test
---
ingress: unused
annotations: {cors-allow-origin: "https://app.test"}
#> OPTIONS http://unused.test/ | origin: https://app.test => v1 | no access-control-allow-origin

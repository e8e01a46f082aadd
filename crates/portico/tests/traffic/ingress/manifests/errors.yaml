# Error pages and default backends. `v3` is the class's default backend.
---
parameters:
  defaultBackend: {namespace: default, name: v3}
  defaultCertificate: {namespace: default, name: fallback}
---
certificate: fallback
for: "*.test"
---
settings: {custom-http-errors: "418,502"}
---
service: empty
---
service: dead
endpoints: [closed]
---
ingress: global
paths: [global.test/app v1, global.test/dead dead, global.test/empty empty]
#> http://unknown.test/a => v3 | sees path /a
#> https://global.test/other => v3 | certificate fallback
#> https://global.test/app | no sni => v1 | certificate fallback
#> http://global.test/app | x-want-of: v1 | x-want-status: 418 => v3 | sees x-code: 418
#> http://global.test/app | x-want-of: v1 | x-want-status: 404 => 404 from v1
#> http://global.test/dead => v3 | sees x-code: 502
#> http://global.test/empty => 503
---
# An Ingress's list replaces the global one.
ingress: pages
paths: [pages.test/ v1, pages.test/guarded v1]
annotations: {custom-http-errors: "403,404", default-backend: v2, denylist-source-range: 127.0.0.9}
#> http://pages.test/a => v1
#> http://pages.test/a | x-want-of: v1 | x-want-status: 418 => 418 from v1
#> DELETE http://pages.test/a?x=1 | x-want-of: v1 | x-want-status: 404 => v2 | sees method DELETE | sees path /?x=1 | sees host pages.test | sees x-original-uri: /a?x=1
#> http://pages.test/a | accept: text/html | x-request-id: mine | x-want-of: v1 | x-want-status: 404 => v2 | sees x-code: 404 | sees x-format: text/html | sees x-request-id: mine
#> http://pages.test/a | x-want-of: v1 | x-want-status: 404 => v2 | sees x-namespace: default | sees x-ingress-name: pages | sees x-service-name: v1 | sees x-service-port: 80
#> http://pages.test/a | x-want-status: 404 => 404 from v2
#> http://pages.test/a | from 127.0.0.9 => v2 | sees x-code: 403
---
ingress: own-errors
paths: [own-errors.test/ v1, own-errors.test/empty empty]
annotations: {custom-http-errors: 503, disable-proxy-intercept-errors: true}
#> http://own-errors.test/ | x-want-of: v1 | x-want-status: 503 => 503 from v1
#> http://own-errors.test/empty => v3 | sees x-code: 503
---
ingress: stand-in
paths: [stand-in.test/ v1, stand-in.test/empty empty]
annotations: {default-backend: v2}
#> http://stand-in.test/ => v1 | sees no x-code
#> http://stand-in.test/empty/a => v2 | sees path /empty/a | sees x-code: 503 | sees x-service-name: empty
---
ingress: resource
paths: []
spec:
  rules:
  - host: resource.test
    http: {paths: [{path: /files, pathType: Prefix, backend: {resource: {apiGroup: example.com, kind: Bucket, name: files}}}]}
#> http://resource.test/files => v3

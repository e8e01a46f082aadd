# Keys that give every Ingress a default, which an annotation of the same name overrides.
---
settings:
  proxy-body-size: 1k
  proxy-buffer-size: 128k
  large-client-header-buffers: 4 80k
  force-ssl-redirect: true
  http-redirect-code: 301
  no-tls-redirect-locations: /plain,/also-plain
  hsts-max-age: 600
  hsts-include-subdomains: false
  hsts-preload: true
  enable-underscores-in-headers: true
  add-headers: ingress-nginx/responses
  proxy-set-headers: ingress-nginx/requests
  hide-headers: X-Powered-By,X-Internal
  use-gzip: true
  gzip-level: 9
  gzip-min-length: 2000
  gzip-types: text/csv
  enable-brotli: true
  brotli-level: 5
  proxy-next-upstream: error http_503
  proxy-next-upstream-tries: 2
  retry-non-idempotent: true
  limit-req-status-code: 429
  load-balance: ewma
---
apiVersion: v1
kind: ConfigMap
metadata: {namespace: ingress-nginx, name: responses}
data: {X-Served-By: edge 100%}
---
apiVersion: v1
kind: ConfigMap
metadata: {namespace: ingress-nginx, name: requests}
data: {X-Came-From: $remote_addr}
---
service: trio
endpoints: [v1, v2, v3]
---
service: pair
endpoints: [v1, v2]
---
ingress: usual
paths: [usual.test/ v1, usual.test/plain v2, usual.test/retried trio, usual.test/pair pair]
#> http://usual.test/a => 301 | location: https://usual.test/a
#> http://usual.test/plain => v2
#> POST https://usual.test/ | bytes 1025 => 413
#> https://usual.test/ => v1 | strict-transport-security: max-age=600; preload
#> https://usual.test/ | x_under: 1 => v1 | sees x_under: 1
#> https://usual.test/ | padding 70000 => v1
#> https://usual.test/ | x-want-padding: 90000 => v1
#> https://usual.test/ | from 127.0.0.9 => v1 | x-served-by: edge 100% | sees x-came-from: 127.0.0.9
#> https://usual.test/ | x-want-header: x-powered-by=php,x-internal=1 => v1 | no x-powered-by | no x-internal
#> https://usual.test/ | accept-encoding: gzip | x-want-header: content-type=text/csv | padding 2000 => 200 | content-encoding: gzip
#> https://usual.test/ | accept-encoding: gzip | x-want-header: content-type=text/html | padding 2000 => 200 | content-encoding: gzip
#> https://usual.test/ | accept-encoding: gzip | x-want-header: content-type=text/css | padding 2000 => v1
#> https://usual.test/ | accept-encoding: gzip | x-want-header: content-type=text/csv => v1
#> https://usual.test/ | accept-encoding: br | x-want-header: content-type=text/css | padding 2000 => 200 | content-encoding: br
#> POST https://usual.test/retried | x-want-status: 503 => 503 from v1 or 503 from v2 or 503 from v3
---
ingress: own
annotations: {proxy-body-size: 2k, force-ssl-redirect: false, limit-rpm: 1, limit-burst-multiplier: 1}
#> POST http://own.test/ | bytes 1025 => v1
#> http://own.test/ => v1
#> http://own.test/ => 429

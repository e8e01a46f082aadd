# The size of bodies, and the rate of requests.
---
ingress: usual
#> POST http://usual.test/ | bytes 1048576 => v1
#> POST http://usual.test/ | bytes 1048577 => 413
#> POST http://usual.test/ | h2 | bytes 1048577 => 413
#> POST http://usual.test/ | transfer-encoding: chunked | body hello => v1 | sees content-length: 5 | sees no transfer-encoding
---
ingress: small
annotations: {proxy-body-size: 1k}
#> POST http://small.test/ | bytes 1024 => v1
#> POST http://small.test/ | bytes 1025 => 413
#> POST http://small.test/ | transfer-encoding: chunked | bytes 1025 => 413
---
ingress: unlimited
annotations: {proxy-body-size: 0}
#> POST http://unlimited.test/ | bytes 1100000 => v1
---
# With a limit over 8 MiB, bodies are streamed.
ingress: large
annotations: {proxy-body-size: 100m}
#> POST http://large.test/ | transfer-encoding: chunked | bytes 1100000 => v1 | sees transfer-encoding: chunked
---
ingress: streamed
annotations: {proxy-request-buffering: "off", proxy-body-size: 1k}
#> POST http://streamed.test/ | transfer-encoding: chunked | body hello => v1 | sees transfer-encoding: chunked
#> POST http://streamed.test/ | transfer-encoding: chunked | bytes 1025 => 413
#> POST http://streamed.test/ | bytes 1025 => 413
---
# A bucket for each client and Ingress, which holds one more than the burst.
ingress: minute
paths: [minute.test/a v1, minute.test/b v2]
annotations: {limit-rpm: 1, limit-burst-multiplier: 2, limit-allowlist: 127.0.1.0/24}
#> http://minute.test/a => v1
#> http://minute.test/b => v2
#> http://minute.test/a => v1
#> http://minute.test/b => 503
# HTTPS has buckets of its own, which in nginx it has not.
#> https://minute.test/a => v1
#> http://minute.test/a | x-forwarded-for: 192.0.2.1 => 503
#> http://minute.test/a | from 127.0.0.2 => v1
---
ingress: beside-minute
paths: [minute.test/c v3]
annotations: {limit-rpm: 1, limit-burst-multiplier: 2, limit-whitelist: 127.0.2.1}
#> http://minute.test/c => v3
---
ingress: second
annotations: {limit-rps: 2}

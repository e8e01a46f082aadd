# Timeouts and retries. `closed` refuses connections, and `silent` takes them and says nothing.
---
service: pair
endpoints: [v1, v2]
---
service: trio
endpoints: [v1, v2, v3]
---
service: flaky
endpoints: [closed, v1]
---
service: dead
endpoints: [closed]
---
service: silent
endpoints: [silent]
---
ingress: usual
paths: [usual.test/ trio, usual.test/flaky flaky, usual.test/dead dead]
#> http://usual.test/dead => 502
#> http://usual.test/answered | x-want-status: 503 => 503 from v1 or 503 from v2 or 503 from v3
---
ingress: never
paths: [never.test/ flaky]
annotations: {proxy-next-upstream: "off"}
---
ingress: statuses
paths: [statuses.test/ trio]
annotations: {proxy-next-upstream: error http_503}
#> http://statuses.test/thrice | x-want-status: 503 => 503 from v1 or 503 from v2 or 503 from v3
#> POST http://statuses.test/posted | x-want-status: 503 => 503 from v1 or 503 from v2 or 503 from v3
---
ingress: twice
paths: [twice.test/ trio]
annotations: {proxy-next-upstream: http_503 non_idempotent, proxy-next-upstream-tries: 2}
#> POST http://twice.test/twice | x-want-status: 503 => 503 from v1 or 503 from v2 or 503 from v3
---
ingress: read
paths: [read.test/ pair]
annotations: {proxy-read-timeout: 1, proxy-next-upstream-tries: 2}
---
ingress: connect
paths: [connect.test/ silent]
annotations: {proxy-connect-timeout: 1, proxy-next-upstream: "off", backend-protocol: HTTPS}
---
ingress: send
paths: [send.test/ silent]
annotations: {proxy-read-timeout: 1, proxy-send-timeout: 1, proxy-next-upstream: "off", proxy-body-size: 0}
---
# Both share one timer, and the longer counts.
ingress: slow-sender
annotations: {proxy-read-timeout: 1, proxy-send-timeout: 30}

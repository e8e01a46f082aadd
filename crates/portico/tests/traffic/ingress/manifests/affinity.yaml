# Cookie affinity. It belongs to a Service, so each Ingress has one of its own.
---
service: usual
endpoints: [v1, v2]
---
service: dressed
endpoints: [v1, v2]
---
service: expiring
endpoints: [v1, v2]
---
service: persistent
endpoints: [v1, v2]
---
service: moving
endpoints: [v1, v2]
---
ingress: usual
paths: [usual.test/app usual]
annotations: {affinity: cookie}
#> http://usual.test/app => v1 or v2 | set-cookie has INGRESSCOOKIE= | set-cookie has ; Path=/app | set-cookie has ; HttpOnly | set-cookie lacks Secure | set-cookie lacks Max-Age
#> https://usual.test/app => v1 or v2 | set-cookie has ; Secure
#> http://usual.test/app | x-want-header: set-cookie=own=1 => v1 or v2 | set-cookie has own=1 | set-cookie has INGRESSCOOKIE=
# One that ingress-nginx set.
#> http://usual.test/app | cookie: INGRESSCOOKIE=1700000000.1.2.3|0123456789abcdef => v1 or v2
---
ingress: dressed
paths: [dressed.test/app dressed]
annotations:
  affinity: cookie
  session-cookie-name: route
  session-cookie-path: /
  session-cookie-domain: dressed.test
  session-cookie-samesite: Strict
  session-cookie-secure: true
  session-cookie-max-age: 600
#> http://dressed.test/app => v1 or v2 | set-cookie has route= | set-cookie has ; Path=/; | set-cookie has ; Domain=dressed.test
#> http://dressed.test/app => v1 or v2 | set-cookie has ; SameSite=Strict | set-cookie has ; Secure | set-cookie has ; Max-Age=600
---
ingress: expiring
paths: [expiring.test/ expiring]
annotations: {affinity: cookie, session-cookie-expires: 300}
#> http://expiring.test/ => v1 or v2 | set-cookie has ; Max-Age=300
---
ingress: persistent
paths: [persistent.test/ persistent]
annotations: {affinity: cookie, affinity-mode: persistent}
---
ingress: moving
paths: [moving.test/ moving]
annotations: {affinity: cookie, session-cookie-change-on-failure: true, proxy-next-upstream: http_503}
---
ingress: main
paths: [sticky.test/ v1, legacy.test/ v1]
annotations: {affinity: cookie}
---
ingress: sticky
paths: [sticky.test/ v2]
annotations: {canary: true, canary-weight: 50, canary-by-header: X-Canary}
---
ingress: legacy
paths: [legacy.test/ v3]
annotations: {canary: true, canary-weight: 50, canary-by-header: X-Canary, affinity-canary-behavior: legacy}

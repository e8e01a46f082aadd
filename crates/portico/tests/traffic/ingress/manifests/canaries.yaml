# Canaries. `v1` is the main Service.
---
ingress: main
created: 2020
paths: [steps.test/ v1, value.test/ v1, pattern.test/ v1, weight.test/ v1, total.test/ v1, first.test/ v1, hollow.test/ v1, apart.test/ v1, unsplit.test/ v1]
#> http://unsplit.test/ | x-canary: always => v1
---
# The header, then the cookie, then the weight.
ingress: steps
paths: [steps.test/ v2]
annotations: {canary: true, canary-by-header: X-Canary, canary-by-cookie: beta}
#> http://steps.test/ => v1
#> http://steps.test/ | x-canary: always => v2
#> http://steps.test/ | x-canary: always | cookie: beta=never => v2
#> http://steps.test/ | x-canary: never | cookie: beta=always => v1
#> http://steps.test/ | x-canary: other | cookie: a=1; beta=always; b=2 => v2
#> http://steps.test/ | cookie: notbeta=always => v1
#> http://steps.test/ | cookie: beta=always-not => v1
---
ingress: value
paths: [value.test/ v2]
annotations: {canary: true, canary-by-header: X-Canary, canary-by-header-value: staff, canary-by-header-pattern: guest, canary-by-cookie: beta}
#> http://value.test/ | x-canary: staff => v2
#> http://value.test/ | x-canary: always => v1
#> http://value.test/ | x-canary: guest => v1
#> http://value.test/ | x-canary: never | cookie: beta=always => v2
---
ingress: pattern
paths: [pattern.test/ v2]
annotations: {canary: true, canary-by-header: X-Canary, canary-by-header-pattern: "eu-[0-9]+"}
#> http://pattern.test/ | x-canary: in-eu-7-zone => v2
#> http://pattern.test/ | x-canary: eu-x => v1
---
ingress: weight
paths: [weight.test/ v2]
annotations: {canary: true, canary-weight: 25}
---
ingress: total
paths: [total.test/ v2]
annotations: {canary: true, canary-weight: 250, canary-weight-total: 1000}
---
ingress: first
created: 2021
paths: [first.test/ v2]
annotations: {canary: true, canary-weight: 100, canary-by-cookie: beta}
---
ingress: second
created: 2022
paths: [first.test/ v3]
annotations: {canary: true, canary-by-header: X-Canary}
#> http://first.test/ | x-canary: always => v2
#> http://first.test/ | cookie: beta=never => v1
---
ingress: alone
paths: [alone.test/ v2, apart.test/other v2]
annotations: {canary: true, canary-weight: 100}
#> http://alone.test/ => 404
#> http://apart.test/other => v1
---
# The rewrite and the guards are the main Ingress's.
ingress: guarded
paths: [guarded.test/ v1]
annotations: {rewrite-target: /main, denylist-source-range: 127.0.0.9}
---
ingress: guarded-canary
paths: [guarded.test/ v2]
annotations: {canary: true, canary-weight: 100, rewrite-target: /canary}
#> http://guarded.test/a => v2 | sees path /main
#> http://guarded.test/a | from 127.0.0.9 => 403
---
service: empty
---
ingress: hollow
paths: [hollow.test/ empty]
annotations: {canary: true, canary-weight: 100, canary-by-header: X-Canary}
#> http://hollow.test/ => v1
#> http://hollow.test/ | x-canary: always => v1
---
ingress: empty-main
paths: [empty-main.test/ empty]
---
ingress: healthy-canary
paths: [empty-main.test/ v2]
annotations: {canary: true, canary-weight: 100}
#> http://empty-main.test/ => 503

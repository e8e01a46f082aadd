# Which host a request meets, and what is left for the paths that no Ingress names.
---
ingress: wildcard
paths: ["*.wild.test/ v2"]
#> http://x.wild.test/ => v2
#> http://x.wild.test/ | host: X.wild.test:8080 => v2
# A wildcard is one label. The others are unknown hosts.
#> http://x.y.wild.test/ => v3
#> http://x.y.wild.test/hostless => v2
#> http://wild.test/ => v3
---
ingress: plain
paths: [plain.test/app v1, known.wild.test/app v1]
#> http://plain.test/app | host: PLAIN.test:8080 => v1 | sees host PLAIN.test:8080
#> http://plain.test/app | host: PLAIN.test.:8080 => v1 | sees host PLAIN.test:8080
# A known host falls back to no wildcard, no hostless rule and no catch-all.
#> http://known.wild.test/app => v1
#> http://known.wild.test/other => 404
#> http://plain.test/hostless => 404
---
ingress: hostless
paths: [/hostless v2]
#> http://unknown.test/hostless => v2
#> https://unknown.test/hostless => v2
---
ingress: catch-all
paths: []
spec: {defaultBackend: {service: {name: v3, port: {number: 80}}}}
#> http://unknown.test/any => v3

# A host's implicit `/` is that of its oldest Ingress, with that Ingress's annotations.
---
ingress: first
created: 2020
paths: [fallback.test/first v1]
annotations: {upstream-vhost: first.internal}
spec: {defaultBackend: {service: {name: v2, port: {number: 80}}}}
---
ingress: second
created: 2021
paths: [fallback.test/second v1]
spec: {defaultBackend: {service: {name: v3, port: {number: 80}}}}
#> http://fallback.test/other => v2 | sees host first.internal
#> http://fallback.test/second => v1 | sees host fallback.test
---
ingress: moved
paths: []
annotations: {permanent-redirect: "https://new.test/"}
spec: {rules: [{host: moved.test}]}
#> http://moved.test/any => 301 | location: https://new.test/
---
ingress: aliased
paths: [aliased.test/app v1]
annotations: {server-alias: "second-name.test, third-name.test,plain.test"}
---
ingress: beside-aliased
paths: [aliased.test/beside v2]
#> http://second-name.test/app => v1 | sees host second-name.test
#> http://third-name.test/beside => v2
# An alias takes no host that has rules of its own.
#> http://plain.test/beside => 404

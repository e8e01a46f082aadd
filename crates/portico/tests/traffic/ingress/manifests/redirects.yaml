# Redirects, and their place among the other checks.
---
certificate: secure
for: secure.test
---
certificate: wild
for: "*.wild.test"
---
ingress: secure
tls: secure
#> http://secure.test/a?x=1 => 308 | location: https://secure.test/a?x=1
#> POST http://secure.test/a | host: secure.test:8080 => 308 | location: https://secure.test/a
#> http://secure.test/a/ => 308 | location: https://secure.test/a
#> http://secure.test/a/?x=1 => 308 | location: https://secure.test/a/?x=1
#> http://secure.test/a | x-forwarded-proto: https => 308
#> https://secure.test/a => v1
---
# The certificate may come from another Ingress, or from a wildcard host.
ingress: beside-secure
paths: [secure.test/beside v2, x.wild.test/ v2]
#> http://secure.test/beside => 308
#> http://x.wild.test/a => 308 | location: https://x.wild.test/a
---
ingress: wild
paths: ["*.wild.test/ v1"]
tls: wild
#> http://y.wild.test/a => 308 | location: https://y.wild.test/a
---
ingress: lenient
paths: [secure.test/lenient v2]
annotations: {ssl-redirect: false}
#> http://secure.test/lenient => v2
---
ingress: slash
paths: [secure.test/slash v2]
annotations: {preserve-trailing-slash: true}
#> http://secure.test/slash/ => 308 | location: https://secure.test/slash/
---
ingress: port
paths: [secure.test/port v2]
annotations: {use-port-in-redirects: true}
#> http://secure.test/port => 308 | location: https://secure.test:443/port
---
ingress: bare
#> http://bare.test/ => v1
---
ingress: forced
annotations: {force-ssl-redirect: true}
#> http://forced.test/a => 308 | location: https://forced.test/a
#> https://forced.test/a => v1

# A solver's declared path is exempt from the redirect and from logins, but not from address lists.
---
ingress: solver
paths: [ImplementationSpecific secure.test/.well-known/acme-challenge/token v3]
annotations: {auth-url: "http://v2.default.svc/check", denylist-source-range: 127.0.0.9}
#> http://secure.test/.well-known/acme-challenge/token | x-want-of: v2 | x-want-status: 401 => v3
#> http://secure.test/.well-known/acme-challenge/token | from 127.0.0.9 => 403
#> http://secure.test/.well-known/acme-challenge/other => 308
---
ingress: permanent
annotations: {permanent-redirect: "https://new.test/landing"}
#> http://permanent.test/a?x=1 => 301 | location: https://new.test/landing
---
ingress: carried
annotations: {permanent-redirect: "https://new.test$request_uri", permanent-redirect-code: 308}
#> http://carried.test/a%20b?x=1 => 308 | location: https://new.test/a%20b?x=1
---
ingress: temporal
annotations: {temporal-redirect: "https://soon.test/50%25", permanent-redirect: "https://new.test/"}
#> http://temporal.test/a => 302 | location: https://soon.test/50%25
---
ingress: temporal-code
annotations: {temporal-redirect: "https://soon.test/", temporal-redirect-code: 307}
#> http://temporal-code.test/a => 307 | location: https://soon.test/
---
ingress: wrong-code
annotations: {permanent-redirect: "https://new.test/", permanent-redirect-code: 200}
#> http://wrong-code.test/ => 301
---
ingress: root
paths: [root.test/app v1]
annotations: {app-root: /app, force-ssl-redirect: true}
---
ingress: beside-root
paths: [root.test/ v2]
#> http://root.test/ => 302 | location: http://root.test/app
#> https://root.test/?x=1 => 302 | location: https://root.test/app
#> http://root.test/other => v2
---
ingress: www
paths: [www.to-www.test/ v1, to-bare.test/ v1, www.taken.test/ v1]
annotations: {from-to-www-redirect: true}
---
ingress: taken
paths: [taken.test/ v2]
#> http://to-www.test/foo?x=1 => 308 | location: http://www.to-www.test/foo?x=1
#> https://www.to-bare.test/foo => 308 | location: https://to-bare.test/foo
#> http://www.to-www.test/foo => v1
#> http://taken.test/ => v2

# The order: preflights and redirect annotations, the HTTPS redirect, rate limits, lists, logins.
---
ingress: before-https
annotations: {permanent-redirect: "https://new.test/", force-ssl-redirect: true, allowlist-source-range: 192.0.2.0/24, enable-cors: true}
#> http://before-https.test/ => 301 | location: https://new.test/
#> https://before-https.test/ => 301
#> OPTIONS http://before-https.test/ => 204
---
ingress: before-lists
paths: [before-lists.test/ v1, before-lists.test/empty empty]
annotations: {force-ssl-redirect: true, allowlist-source-range: 192.0.2.0/24, enable-cors: true}
#> OPTIONS http://before-lists.test/ => 204
#> http://before-lists.test/ => 308
#> http://before-lists.test/empty => 308
# nginx would say that there is no endpoint, even to this client.
#> https://before-lists.test/empty => 403
#> https://before-lists.test/ => 403
---
service: empty
---
ingress: limit-first
annotations: {limit-rpm: 1, limit-burst-multiplier: 1, allowlist-source-range: 192.0.2.0/24}
#> http://limit-first.test/ => 403
#> http://limit-first.test/ => 403
#> http://limit-first.test/ => 503

# Ways round a guard, and ways for one Ingress to harm another.
---
settings: {allow-snippet-annotations: true, annotations-risk-level: Critical}
---
apiVersion: v1
kind: Secret
metadata: {name: staff}
stringData: {auth: "ann:{SHA}5en6G6MezRroT3XKqkdPOmY/BfQ="}
---
# A call to `$host` goes to the path that really takes it.
ingress: asking
annotations: {auth-url: "http://$host/oauth2/auth"}
---
ingress: beside-asking
paths: [asking.test/oauth2 v2, "ImplementationSpecific asking.test/(static|assets)/.* v3"]
annotations: {use-regex: true}
#> http://asking.test/ => v1
---
# That path must lead straight to a backend.
ingress: locked
paths: [locked.test/ v1, lost.test/ v1]
annotations: {auth-url: "http://$host/oauth2/auth"}
---
ingress: locked-server
paths: [locked.test/oauth2 v2]
annotations: {auth-type: basic, auth-secret: staff}
---
ingress: lost-admin
paths: [lost.test/admin v1]
annotations: {auth-url: "http://$host/oauth2/auth?group=admins"}
#> http://locked.test/ => 503
#> http://lost.test/ => 503
#> http://lost.test/admin => 503
---
# The server that is asked sees a password, and the backend does not.
ingress: both
annotations: {auth-type: basic, auth-secret: staff, auth-url: "http://v3.default.svc/both"}
#> http://both.test/ | authorization: Basic YW5uOnNlY3JldA== => v1 | sees no authorization
---
# No request leaves the part that is published.
ingress: part
paths: [part.test/public v1, "ImplementationSpecific part.test/u/{id}|x v2"]
#> http://part.test/public/a%2Fb => v1
#> http://part.test/public/..%2Fadmin => 400
#> http://part.test/public%2F%2e%2e%2fadmin => 400
#> http://part.test/u/%7Bid%7D%7Cx => v2
---
ingress: hidden
paths: ["ImplementationSpecific hidden.test/api/(?!(internal|debug)/)(.*) v1"]
annotations: {rewrite-target: /$2}
#> http://hidden.test/api/orders => v1 | sees path /orders
#> http://hidden.test/api/internal/x => 404
#> http://hidden.test/api/internal%2Fx => 404
#> http://hidden.test/api/%2Finternal/x => 404
---
# nginx would choose `/admin` after the rewrite, and ask for its password.
ingress: restarting
annotations: {configuration-snippet: "rewrite ^/v1/(.*) /$1 last;"}
---
ingress: restarting-admin
paths: [restarting.test/admin v1]
annotations: {auth-type: basic, auth-secret: staff}
#> http://restarting.test/v1/admin => 503
#> http://restarting.test/admin => 401
---
# As regexes, the two `/` are the same, and the prefix comes first.
ingress: landing
created: 2020
paths: [Exact landing.test/ v2]
annotations: {use-regex: true}
---
ingress: landing-app
paths: [landing.test/ v1]
annotations: {auth-type: basic, auth-secret: staff}
#> http://landing.test/secret => 401
---
# A regex that cannot be served still refuses.
ingress: refusing
paths: ["ImplementationSpecific refusing.test/admin((?!/pub).)*$ v1"]
annotations: {use-regex: true, configuration-snippet: "return 403;"}
---
ingress: refusing-rest
paths: [refusing.test/ v1]
#> http://refusing.test/admin => 503
#> http://refusing.test/ => v1
---
ingress: empty-list
annotations: {allowlist-source-range: ""}
#> http://empty-list.test/ => 503
---
# A snippet that cannot be followed closes its own namespace's paths, and a canary's none.
ingress: bad-block
annotations: {server-snippet: 'location ~ "^/(a)\1" { deny all; }'}
---
ingress: other/beside-bad-block
paths: [bad-block.test/theirs v2]
---
ingress: main
---
ingress: main-canary
paths: [main.test/ v2]
annotations: {canary: true, server-snippet: "if ($http_a) { return 403; }"}
#> http://bad-block.test/ => 503
#> http://bad-block.test/theirs => v2
#> http://main.test/ => v1
---
# Other prefixes close only for what may protect, and is not done already.
ingress: repeated
annotations:
  whitelist-source-range: 127.0.0.1
  ingress.kubernetes.io/whitelist-source-range: 127.0.0.1
  ingress.kubernetes.io/referrer-policy: no-referrer
#> http://repeated.test/ => v1
#> http://repeated.test/ | from 127.0.0.9 => 403
---
# Another namespace cannot have a guarded host's TLS passed to it.
ingress: kept
annotations: {auth-type: basic, auth-secret: staff}
---
ingress: other/grabbing
paths: [kept.test/x v2]
annotations: {ssl-passthrough: true}
#> https://kept.test/ => 401
---
# An authority that is refused closes the whole host.
ingress: borrowing
annotations: {auth-tls-secret: other/clients}
---
ingress: other/beside-borrowing
paths: [borrowing.test/theirs v2]
#> https://borrowing.test/theirs => 403
---
# A host with TLS settings of its own keeps its wildcard's certificate.
certificate: wild
for: "*.wild.test"
---
ingress: wild
paths: ["*.wild.test/ v1"]
tls: wild
---
ingress: picky
paths: [picky.wild.test/ v2]
annotations: {ssl-prefer-server-ciphers: false}
#> https://picky.wild.test/ => v2 | certificate wild

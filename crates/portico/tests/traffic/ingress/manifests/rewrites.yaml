# Rewrites of the request's path, and of the response's Location and cookies.
---
ingress: whole
paths: [whole.test/old v1]
annotations: {rewrite-target: /}
#> http://whole.test/old/a/b => v1 | sees path /
#> http://whole.test/old/a?x=1 => v1 | sees path /?x=1
---
ingress: strip
paths: [ImplementationSpecific strip.test/svc(/|$)(.*) v1]
annotations: {rewrite-target: /$2, x-forwarded-prefix: /svc}
#> http://strip.test/SVC/A?x=1 => v1 | sees path /A?x=1 | sees x-forwarded-prefix: /svc
#> http://strip.test/svc | x-forwarded-prefix: /own => v1 | sees path / | sees x-forwarded-prefix: /svc
#> http://strip.test/svc/a%2Fb%20c => v1 | sees path /a%2Fb%20c
#> http://strip.test/svcs => 404
---
ingress: captured-prefix
paths: ["ImplementationSpecific captured-prefix.test/(team-[a-z]+)/(.*) v1"]
annotations: {rewrite-target: /$2, x-forwarded-prefix: /$1}
#> http://captured-prefix.test/team-red/a => v1 | sees path /a | sees x-forwarded-prefix: /team-red
---
ingress: idle-prefix
annotations: {x-forwarded-prefix: /svc}
#> http://idle-prefix.test/ => v1 | sees no x-forwarded-prefix
---
ingress: no-such-group
paths: [ImplementationSpecific no-such-group.test/a/(.*) v1]
annotations: {rewrite-target: /b/$1$3}
#> http://no-such-group.test/a/x => v1 | sees path /b/x
---
ingress: empty-result
paths: [ImplementationSpecific empty-result.test/app(.*) v1]
annotations: {rewrite-target: $1}
#> http://empty-result.test/app/x => v1 | sees path /x
#> http://empty-result.test/app => v1 | sees path /
#> http://empty-result.test/app?x=1 => v1 | sees path /?x=1
---
ingress: lookahead
paths: ["ImplementationSpecific lookahead.test/a/((?!b|c).*) v1"]
annotations: {rewrite-target: /$1}
#> http://lookahead.test/a/dog => v1 | sees path /dog
#> http://lookahead.test/a/cat => 404
---
ingress: query
paths: [ImplementationSpecific query.test/q/(.*) v1]
annotations: {rewrite-target: "/n?id=$1"}
#> http://query.test/q/7 => v1 | sees path /n?id=7
#> http://query.test/q/7?x=1 => v1 | sees path /n?id=7&x=1
---
ingress: no-query
paths: [ImplementationSpecific no-query.test/q/(.*) v1]
annotations: {rewrite-target: "/n/$1?"}
#> http://no-query.test/q/7?x=1 => v1 | sees path /n/7
---
ingress: absolute
paths: [ImplementationSpecific absolute.test/abs/(.*) v1]
annotations: {rewrite-target: "https://b.test/$1"}
#> http://absolute.test/abs/a?x=1 => 302 | location: https://b.test/a?x=1
#> http://absolute.test/abs/a => 302 | location: https://b.test/a
---
ingress: answers
annotations:
  proxy-redirect-from: http://inner/
  proxy-redirect-to: https://answers.test/app/
  proxy-cookie-domain: inner answers.test
  proxy-cookie-path: /a/ /app/
#> http://answers.test/ | x-want-header: location=http://inner/cart => v1 | location: https://answers.test/app/cart
#> http://answers.test/ | x-want-header: refresh=0; url=http://inner/b => v1 | refresh: 0; url=https://answers.test/app/b
#> http://answers.test/ | x-want-header: location=http://other/cart => v1 | location: http://other/cart
#> http://answers.test/ | x-want-header: set-cookie=a=1; Domain=.INNER; Path=/a/c => v1 | set-cookie: a=1; Domain=.answers.test; Path=/app/c
#> http://answers.test/ | x-want-header: set-cookie=a=1; path=/a/,set-cookie=b=2; Domain=winner; Path=/b/ => v1 | set-cookie: a=1; path=/app/,b=2; Domain=winner; Path=/b/

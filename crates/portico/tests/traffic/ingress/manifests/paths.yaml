# Which path a request meets.
---
ingress: segments
paths:
- segments.test/foo v1
- segments.test/foo/deep v2
- Exact segments.test/foo v3
- ImplementationSpecific segments.test/own v1
- ImplementationSpecific segments.test/a.c v1
#> http://segments.test/foo => v3
#> http://segments.test/foo?a=1 => v3
#> http://segments.test/foo/ => v1
#> http://segments.test/foo/x => v1
#> http://segments.test/foo/deep/x => v2
#> http://segments.test/foo/deeper => v1
#> http://segments.test/foobar => 404
#> http://segments.test/FOO => 404
#> http://segments.test/own/x => v1
#> http://segments.test/owner => 404
#> http://segments.test/a.c => v1
#> http://segments.test/abc => 404
---
ingress: pathless
paths: [ImplementationSpecific pathless.test v1]
#> http://pathless.test/any => v1
---
ingress: slash
paths: [slash.test/ v1, slash.test/ex/ v2, Exact slash.test/exact/ v2, slash.test/both/ v2, Exact slash.test/both v3]
#> http://slash.test/ex?a=1 => 301 | location: http://slash.test/ex/?a=1
#> https://slash.test/ex => 301 | location: https://slash.test/ex/
#> http://slash.test/exact => 301 | location: http://slash.test/exact/
#> http://slash.test/ex/ => v2
#> http://slash.test/exact/x => v1
#> http://slash.test/both => v3
---
ingress: relative
paths: [relative.test/ex/ v2]
annotations: {relative-redirects: true}
#> http://relative.test/ex?a=1 => 301 | location: /ex/?a=1

# One Ingress turns every path of its host into a case-blind, open-ended regex.
---
ingress: regex
annotations: {use-regex: true}
paths:
- ImplementationSpecific regex.test/id/[A-Z]{3} v1
- ImplementationSpecific regex.test/foo/bar/[A-Z0-9]{3} v1
- ImplementationSpecific regex.test/end$ v1
- ImplementationSpecific regex.test/api/v1/tenants/[a-z0-9-]{3,40}/items(/|$)(.*) v1
- Prefix regex.test/prefix/[0-9]+ v1
- Exact regex.test/exact/[0-9]+ v1
- ImplementationSpecific regex.test/tie/. v1
- ImplementationSpecific regex.test/tie/a v2
---
ingress: beside-regex
paths: [Exact regex.test/one v2, regex.test/foo/bar/bar v2, regex.test/dir/ v2, calm.test/one v2]
#> http://regex.test/id/uuid/x => v1
#> http://regex.test/id/u1 => 404
#> http://regex.test/x/id/abc => 404
#> http://regex.test/end?a=1 => v1
#> http://regex.test/ending => 404
#> http://regex.test/api/v1/tenants/acme/items/7 => v1
#> http://regex.test/prefix/42 => v1
#> http://regex.test/exact/42/x => v1
#> http://regex.test/ONEmore => v2
#> http://calm.test/ONEmore => 404
#> http://regex.test/dir => 404
# The longest text goes first, and then the one that sorts last.
#> http://regex.test/foo/bar/bar => v1
#> http://regex.test/tie/a => v2
#> http://regex.test/tie/b => v1
---
ingress: rewriting
paths: [rewriting.test/old v1]
annotations: {rewrite-target: /new}
---
ingress: not-rewriting
paths: [not-rewriting.test/same v1]
annotations: {rewrite-target: /same}
---
ingress: beside-rewriting
paths: [rewriting.test/one v2, not-rewriting.test/one v2, not-rewriting.test/ v3]
#> http://rewriting.test/ONEmore => v2
#> http://not-rewriting.test/ONEmore => v3
#> http://not-rewriting.test/same/x => v1 | sees path /same/x

# Of what PCRE has over RE2, only a negative lookahead after a literal start works.
---
ingress: pcre
annotations: {use-regex: true}
paths:
- ImplementationSpecific pcre.test/a/((?!b|c).*) v1
- ImplementationSpecific pcre.test/twice/(.)\1 v1
- pcre.test/ v2
#> http://pcre.test/a/d => v1
#> http://pcre.test/a/b => v2
#> http://pcre.test/a/Cat => v2
#> http://pcre.test/twice/aa => v2
---
ingress: guarded-pcre
paths: [ImplementationSpecific pcre.test/guarded/(.)\1 v1]
annotations: {use-regex: true, allowlist-source-range: 192.0.2.0/24}
#> http://pcre.test/guarded/aa => 503

# The cleaned path is matched and forwarded, with `%2F` intact.
---
ingress: open
paths: [clean.test/ v1, clean.test/foo v2]
#> http://clean.test/x/../foo/a => v2 | sees path /foo/a
#> http://clean.test//foo//a => v2 | sees path /foo/a
#> http://clean.test/%66oo/a => v2 | sees path /foo/a
#> http://clean.test/foo%2Fa => v2 | sees path /foo%2Fa
#> http://clean.test/foo/group%2Fproject => v2 | sees path /foo/group%2Fproject
#> http://clean.test/group%2Fproject => v1 | sees path /group%2Fproject
---
ingress: admin
paths: [clean.test/admin v3, clean.test/deep/admin v3]
annotations: {allowlist-source-range: 192.0.2.0/24}
# nginx gives 403 to each of these.
#> http://clean.test/admin%2Fx => 403
#> http://clean.test/admin%2fx => 403
#> http://clean.test/%61dmin => 403
#> http://clean.test/x/%2E%2E/admin => 403
# These others too, where Portico refuses the disguise itself.
#> http://clean.test/deep%2Fadmin => 400
#> http://clean.test/%2Fadmin => 400
#> http://clean.test/x/..%2Fadmin => 400
#> http://clean.test/x%2F..%2Fadmin => 400

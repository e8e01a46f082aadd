# Header changes, redirects and rewrites. Clients reach port 80 on 20080, which redirects must name.
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: portico
  listeners: [{name: http, protocol: HTTP, port: 80}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: headers}
spec:
  parentRefs: [{name: edge}]
  hostnames: [headers.test]
  rules:
  - matches: [{path: {value: /request}}]
    filters:
    - type: RequestHeaderModifier
      requestHeaderModifier:
        set: [{name: X-Set, value: new}]
        add: [{name: X-Add, value: new}]
        remove: [X-Remove]
    backendRefs: [{name: v1, port: 80}]
#> http://headers.test/request => v1 | sees x-set: new | sees x-add: new | no x-set
#> http://headers.test/request | x-set: a | x-set: b | x-add: old => v1 | sees x-set: new | sees x-add: old,new
#> http://headers.test/request | x-remove: a | x-keep: b => v1 | sees no x-remove | sees x-keep: b
  - matches: [{path: {value: /response}}]
    filters:
    - type: ResponseHeaderModifier
      responseHeaderModifier:
        set: [{name: X-Set, value: new}, {name: Server, value: mine}]
        add: [{name: X-Add, value: new}]
        remove: [X-Remove]
    backendRefs: [{name: v1, port: 80}]
#> http://headers.test/response => v1 | x-set: new | x-add: new | server: mine | sees no x-set
#> http://headers.test/response | x-want-header: x-set=old,x-add=old => v1 | x-set: new | x-add: old,new
#> http://headers.test/response | x-want-header: x-remove=a,x-keep=b => v1 | no x-remove | x-keep: b
  # Text that means something to Envoy, JSON or a regex stays text.
  - matches: [{path: {value: /awkward}}]
    filters:
    - type: RequestHeaderModifier
      requestHeaderModifier: &awkward
        set:
        - {name: x-percent, value: "100%"}
        - {name: x-command, value: "%HOSTNAME% %REQ(:path)% %%"}
        - {name: x-quotes, value: '{"a": "\1 \\ $1"}'}
    - {type: ResponseHeaderModifier, responseHeaderModifier: *awkward}
    backendRefs: [{name: v1, port: 80}]
#> http://headers.test/awkward => v1 | sees x-percent: 100% | x-percent: 100%
#> http://headers.test/awkward => v1 | sees x-command: %HOSTNAME% %REQ(:path)% %% | x-command: %HOSTNAME% %REQ(:path)% %%
#> http://headers.test/awkward => v1 | sees x-quotes: {"a": "\1 \\ $1"} | x-quotes: {"a": "\1 \\ $1"}
  # A backend's own changes come after the rule's, alone or in a split.
  - matches: [{path: {value: /backend}}]
    filters: &of-rule
    - type: RequestHeaderModifier
      requestHeaderModifier: {set: [{name: x-by, value: rule}, {name: x-rule, value: kept}]}
    backendRefs:
    - name: v1
      port: 80
      filters: &of-backend
      - {type: RequestHeaderModifier, requestHeaderModifier: {set: [{name: x-by, value: backend}]}}
      - {type: ResponseHeaderModifier, responseHeaderModifier: {add: [{name: x-by, value: "50%"}]}}
  - matches: [{path: {value: /split}}]
    filters: *of-rule
    backendRefs: [{name: v1, port: 80, filters: *of-backend}, {name: v2, port: 80, filters: *of-backend}]
#> http://headers.test/backend => v1 | sees x-by: backend | sees x-rule: kept | x-by: 50%
#> http://headers.test/split => v1 or v2 | sees x-by: backend | sees x-rule: kept | x-by: 50%
  # Envoy would reject the whole table for this one.
  - matches: [{path: {value: /host}}]
    filters: [{type: RequestHeaderModifier, requestHeaderModifier: {set: [{name: Host, value: a.test}]}}]
    backendRefs: [{name: v1, port: 80}]
#> http://headers.test/host => 500
  # A filter is never skipped.
  - matches: [{path: {value: /unknown}}]
    filters: [{type: ExtensionRef, extensionRef: {group: example.com, kind: Login, name: staff}}]
    backendRefs: [{name: v1, port: 80}]
#> http://headers.test/unknown => 500
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: redirects}
spec:
  parentRefs: [{name: edge}]
  hostnames: [go.test, "*.go.test"]
  rules:
  - matches: [{path: {value: /host}}]
    filters: [{type: RequestRedirect, requestRedirect: {hostname: example.org}}]
#> http://go.test/host/a?b=c => 302 | location: http://example.org:20080/host/a?b=c
  - matches: [{path: {value: /scheme}}]
    filters: [{type: RequestRedirect, requestRedirect: {scheme: https, statusCode: 301}}]
#> http://go.test/scheme => 301 | location: https://go.test/scheme
#> http://go.test/scheme | host: go.test:20080 => 301 | location: https://go.test/scheme
#> http://a.go.test/scheme => 301 | location: https://a.go.test/scheme
#> http://a.go.test/scheme | host: a.go.test:20080 => 301 | location: https://a.go.test:443/scheme
  - matches: [{path: {value: /port}}]
    filters: [{type: RequestRedirect, requestRedirect: {scheme: https, port: 8443, statusCode: 303}}]
#> http://go.test/port | host: go.test:20080 => 303 | location: https://go.test:8443/port
  - matches: [{path: {value: /full}}]
    filters:
    - type: RequestRedirect
      requestRedirect: {port: 80, statusCode: 307, path: {type: ReplaceFullPath, replaceFullPath: /new%20page}}
#> http://go.test/full/a?b=c => 307 | location: http://go.test/new%20page?b=c
  - matches: [{path: {value: /prefix}}]
    filters:
    - type: RequestRedirect
      requestRedirect: {port: 80, statusCode: 308, path: {type: ReplacePrefixMatch, replacePrefixMatch: /new}}
#> http://go.test/prefix/a?b=c => 308 | location: http://go.test/new/a?b=c
#> http://go.test/prefix => 308 | location: http://go.test/new
  - matches: [{path: {value: /strip}}]
    filters:
    - type: RequestRedirect
      requestRedirect: {port: 80, path: {type: ReplacePrefixMatch, replacePrefixMatch: /}}
    - {type: ResponseHeaderModifier, responseHeaderModifier: {set: [{name: cache-control, value: no-store}]}}
#> http://go.test/strip/a?b=c => 302 | location: http://go.test/a?b=c | cache-control: no-store
#> http://go.test/strip => 302 | location: http://go.test/
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: rewrites}
spec:
  parentRefs: [{name: edge}]
  hostnames: [rewrites.test]
  rules:
  - matches: [{path: {value: /host}}]
    filters: [{type: URLRewrite, urlRewrite: {hostname: inner.example.org}}]
    backendRefs: [{name: v1, port: 80}]
#> http://rewrites.test/host/a => v1 | sees host inner.example.org | sees path /host/a
  - matches: [{path: {value: /full}}]
    filters: [{type: URLRewrite, urlRewrite: {path: {type: ReplaceFullPath, replaceFullPath: '/new%20\1'}}}]
    backendRefs: [{name: v1, port: 80}]
#> http://rewrites.test/full/a?b=c => v1 | sees path /new%20\1?b=c | sees host rewrites.test
  - matches: [{path: {value: /old/}}]
    filters: [{type: URLRewrite, urlRewrite: {path: {type: ReplacePrefixMatch, replacePrefixMatch: /new/}}}]
    backendRefs: [{name: v1, port: 80}]
#> http://rewrites.test/old => v1 | sees path /new
#> http://rewrites.test/old/ => v1 | sees path /new/
#> http://rewrites.test/old/a%2Fb/old?c=d => v1 | sees path /new/a%2Fb/old?c=d
  - matches: [{path: {value: /v1.0}}]
    filters: [{type: URLRewrite, urlRewrite: {path: {type: ReplacePrefixMatch, replacePrefixMatch: ""}}}]
    backendRefs: [{name: v1, port: 80}]
#> http://rewrites.test/v1.0 => v1 | sees path /
#> http://rewrites.test/v1.0/ => v1 | sees path /
#> http://rewrites.test/v1.0?a=b => v1 | sees path /?a=b
#> http://rewrites.test/v1.0/a/v1.0 => v1 | sees path /a/v1.0
  - filters: [{type: URLRewrite, urlRewrite: {path: {type: ReplacePrefixMatch, replacePrefixMatch: /base}}}]
    backendRefs: [{name: v2, port: 80}]
#> http://rewrites.test/ => v2 | sees path /base/
#> http://rewrites.test/a => v2 | sees path /base/a

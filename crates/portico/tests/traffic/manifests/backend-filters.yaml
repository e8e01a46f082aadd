# Rewrites, redirects and mirrors for one backend's share.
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
metadata: {name: own}
spec:
  parentRefs: [{name: edge}]
  hostnames: [own.test]
  rules:
  - matches: [{path: {value: /alone}}]
    filters: [{type: URLRewrite, urlRewrite: {hostname: rule.test, path: {type: ReplaceFullPath, replaceFullPath: /rule}}}]
    backendRefs:
    - name: v1
      port: 80
      filters: [{type: URLRewrite, urlRewrite: {path: {type: ReplacePrefixMatch, replacePrefixMatch: /own}}}]
#> http://own.test/alone/x?q => v1 | sees path /own/x?q | sees host rule.test
  - matches: [{path: {value: /redirect}}]
    backendRefs:
    - {name: v1, port: 80, weight: 3}
    - {name: v2, port: 80, filters: [{type: RequestRedirect, requestRedirect: {hostname: new.test}}]}
  - matches: [{path: {value: /split}}]
    backendRefs:
    - name: v2
      port: 80
      filters:
      - {type: URLRewrite, urlRewrite: {path: {type: ReplaceFullPath, replaceFullPath: /second}}}
      - {type: RequestMirror, requestMirror: {backendRef: {name: v3, port: 80}}}
    - {name: v1, port: 80, weight: 3}
  - matches: [{path: {value: /invalid}}]
    backendRefs:
    - {name: missing, port: 80}
    - {name: v1, port: 80, weight: 3, filters: [{type: URLRewrite, urlRewrite: {hostname: new.test}}]}

# A rule that cannot work answers 500; a match that cannot work is dropped.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: portico
  listeners: [{name: http, port: 80, protocol: HTTP}]
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {ports: [{port: 80}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: partly}
spec:
  parentRefs: [{name: edge}]
  rules:
  - {matches: [{path: {type: RegularExpression, value: "/(?!admin)"}}, {path: {value: /fine}}], backendRefs: [{name: web, port: 80}]}
  - matches: [{path: {value: /host}}]
    filters: [{type: RequestHeaderModifier, requestHeaderModifier: {set: [{name: Host, value: a}]}}]
  - matches: [{path: {value: /pseudo}}]
    filters: [{type: ResponseHeaderModifier, responseHeaderModifier: {remove: [":status"]}}]
  - matches: [{path: {value: /space}}]
    filters: [{type: URLRewrite, urlRewrite: {path: {type: ReplaceFullPath, replaceFullPath: /a b}}}]
  - matches: [{path: {value: /extension}}]
    filters: [{type: ExtensionRef, extensionRef: {group: example.com, kind: Login, name: sso}}]
    backendRefs: [{name: web, port: 80}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: wholly}
spec:
  parentRefs: [{name: edge}]
  rules: [{matches: [{path: {type: RegularExpression, value: "a{1001}"}}]}]

apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: fields}
spec:
  parentRef: #~ unknown-field: did you mean `parentRefs`?
  - name: edge
  hostnames: a.example #~ invalid-value: expected a list
  rules:
  - path: / #~ unknown-field: the fields here are `name`, `matches`
  - backend_refs: [] #~ unknown-field: `backendRefs`?
  - backendRefs: [{name: shop}] #~ invalid-value: no port
  - backendRefs: [{nmae: shop, port: 80}] #~ unknown-field: `name`?
  - null #~ invalid-value: found nothing
  - {matches: null, retry: {attempts: 2}, sessionPersistence: {}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: matches}
spec:
  parentRefs:
  - {name: edge}
  - {name: edge, sectionName: http} #~ invalid-value: only one has a `sectionName`
  rules:
  - matches:
    - path: {value: cart} #~ invalid-value: does not start with `/`
    - path: {value: /a//b} #~ invalid-value: empty segment
    - path: {value: /a/..} #~ invalid-value: `..` segment
    - path: {value: /a%2Fb} #~ invalid-value: encoded `/`
    - path: {value: "/a?b"} #~ invalid-value: percent-encode
    - path: {type: RegularExpression, value: "a//b?"}
    - method: get #~ invalid-value: `GET`?
    - headers: [{name: "a:", value: b}] #~ invalid-value: HTTP token
    - headers: [{name: a, value: "b\r\nc"}] #~ invalid-value: line breaks
    - headers: [{name: a, value: b}, {name: a, value: c}] #~ invalid-value: same `name`
  - timeouts: {request: 1.5s} #~ invalid-value: not a duration
  - timeouts: {request: 1m, backendRequest: 61s} #~ invalid-value: longer than `request`
  - timeouts: {request: 0s, backendRequest: 1h30m}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: filters}
spec:
  rules:
  - filters:
    - {type: URLRewrite} #~ invalid-value: needs `urlRewrite`
    - {type: URLRewrite, urlRewrite: {}, cors: {}} #~ invalid-value: only with `type: CORS`
    - {type: RequestRedirect, requestRedirect: {statusCode: 200}} #~ invalid-value: `301`
    - {type: CORS, cors: {allowOrigins: ["*", "https://a.example"]}} #~ invalid-value: keep `*` alone
    - type: RequestMirror
      requestMirror: {backendRef: {name: a, port: 80}, fraction: {numerator: 101}} #~ invalid-value: the whole
  - filters:
    - {type: URLRewrite, urlRewrite: {}}
    - {type: URLRewrite, urlRewrite: {}} #~ invalid-value: already a URLRewrite
  - filters:
    - {type: URLRewrite, urlRewrite: {}}
    - {type: RequestRedirect, requestRedirect: {}} #~ invalid-value: redirected and rewritten
  - filters: [{type: RequestRedirect, requestRedirect: {}}] #~ invalid-value: has backends
    backendRefs: [{name: a, port: 80}]
  - filters: &strip [{type: URLRewrite, urlRewrite: {path: {type: ReplacePrefixMatch, replacePrefixMatch: /}}}]
  - filters: *strip
    matches: [{path: {type: Exact}}] #~ invalid-value: exactly one match
---
apiVersion: gateway.networking.k8s.io/v1
kind: GRPCRoute
metadata: {name: calls}
spec:
  rules:
  - matches:
    - method: {service: shop.v1.Cart, method: AddItem}
    - method: {} #~ invalid-value: no service and no method
    - method: {service: shop/Cart} #~ invalid-value: service's name
    - method: {method: Add.*} #~ invalid-value: method's name
    - method: {method: Add.*, type: RegularExpression}
  - filters: [{type: URLRewrite}] #~ invalid-value: not allowed here

# Authorization, external authorization, and how guards add up.
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: portico
  listeners: [{name: http, protocol: HTTP, port: 80}, {name: firm, protocol: HTTP, port: 81}, {name: lax, protocol: HTTP, port: 82}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: rules}
spec:
  parentRefs: [{name: edge}]
  hostnames: [rules.test]
  rules: [{backendRefs: [{name: v1, port: 80}]}]
---
apiVersion: gateway.portico.dev/v1alpha1
kind: SecurityPolicy
metadata: {name: rules}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: rules}]
  authorization:
    rules:
    - {action: Deny, principal: {headers: [{name: x-team, values: [former]}]}}
    - {action: Allow, principal: {clientCIDRs: [192.0.2.0/24]}}
    - {action: Allow, operation: {methods: [GET]}, principal: {clientCIDRs: [127.0.0.0/8]}}

#> http://rules.test/ => v1
#> http://rules.test/ | x-team: former => 403
#> POST http://rules.test/ => 403
#> POST http://rules.test/ | x-forwarded-for: 192.0.2.1 => 403
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: asked}
spec:
  parentRefs: [{name: edge}]
  hostnames: [asked.test]
  rules: [{backendRefs: [{name: v1, port: 80}]}]
---
apiVersion: gateway.portico.dev/v1alpha1
kind: SecurityPolicy
metadata: {name: asked}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: asked}]
  extAuth:
    headersToExtAuth: [x-want-status, x-want-header]
    http: {backendRefs: [{name: v2, port: 80}], path: /check, headersToBackend: [x-user]}

#> http://asked.test/ | x-want-status: 403 => 403 from v2 | sees path /check/
#> http://asked.test/ | x-want-header: x-user=ann | x-user: root => v1 | sees x-user: ann
#> http://asked.test/ | x-user: root => v1 | sees no x-user
---
apiVersion: v1
kind: Service
metadata: {name: down}
spec: {ports: [{port: 80}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: down}
spec:
  parentRefs: [{name: edge}]
  hostnames: [down.test]
  rules: [{backendRefs: [{name: v1, port: 80}]}]
---
apiVersion: gateway.portico.dev/v1alpha1
kind: SecurityPolicy
metadata: {name: down}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: down}]
  extAuth: {grpc: {backendRefs: [{name: down, port: 80}]}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: fail-open}
spec:
  parentRefs: [{name: edge}]
  hostnames: [fail-open.test]
  rules: [{backendRefs: [{name: v1, port: 80}]}]
---
apiVersion: gateway.portico.dev/v1alpha1
kind: SecurityPolicy
metadata: {name: fail-open}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: fail-open}]
  extAuth: {grpc: {backendRefs: [{name: down, port: 80}]}, failOpen: true}

#> http://down.test/ => 503
#> http://fail-open.test/ => v1
---
apiVersion: gateway.portico.dev/v1alpha1
kind: SecurityPolicy
metadata: {name: firm}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: Gateway, name: edge, sectionName: firm}]
  authorization: {rules: [{action: Allow, principal: {headers: [{name: x-staff, values: ["yes"]}]}}]}
---
apiVersion: gateway.portico.dev/v1alpha1
kind: SecurityPolicy
metadata: {name: lax}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: Gateway, name: edge, sectionName: lax}]
  overridable: true
  authorization: {rules: [{action: Allow, principal: {headers: [{name: x-staff, values: ["yes"]}]}}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: public}
spec:
  parentRefs: [{name: edge}]
  hostnames: [public.test]
  rules: [{backendRefs: [{name: v1, port: 80}]}]
---
apiVersion: gateway.portico.dev/v1alpha1
kind: SecurityPolicy
metadata: {name: public}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: public}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: bare}
spec:
  parentRefs: [{name: edge}]
  hostnames: [bare.test]
  rules: [{backendRefs: [{name: v1, port: 80}]}]

# A route's policy adds to its listener's, unless that gives way.
#> http://public.test:81/ => 403
#> http://public.test:81/ | x-staff: yes => v1
#> POST http://rules.test:81/ | x-staff: yes => 403
#> http://public.test:82/ => v1
#> http://bare.test:82/ => 403
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: pointed}
spec:
  parentRefs: [{name: edge}]
  hostnames: [pointed.test]
  rules: [{backendRefs: [{name: v1, port: 80}]}]
---
apiVersion: gateway.portico.dev/v1alpha1
kind: SecurityPolicy
metadata: {name: pointed}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: pointed}]
  extAuth:
    headersToExtAuth: [x-want-status]
    http: {backendRefs: [{name: unwritten, port: 80}], headersToBackend: [x-want-status]}

# Only `--backend` says where this server is.
#> http://pointed.test/ | x-want-status: 403 => 403 from v3

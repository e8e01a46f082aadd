# Paths that a backend could read as a guarded rule's must not reach it by another rule.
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
metadata: {name: guarded}
spec:
  parentRefs: [{name: edge}]
  hostnames: [guarded.test]
  rules:
  - matches:
    - path: {value: /admin}
    - path: {value: /api/private}
    - path: {type: Exact, value: /status/secret}
    - path: {type: RegularExpression, value: "/v[0-9]+/keys(/.*)?"}
    - path: {type: RegularExpression, value: "^/tenants/[a-z]+/bill$"}
    - path: {type: RegularExpression, value: "/jobs/[0-9]+:cancel"}
    - path: {value: "/users/@me"}
    backendRefs: [{name: v2, port: 80}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: open}
spec:
  parentRefs: [{name: edge}]
  hostnames: [guarded.test]
  rules:
  - backendRefs: [{name: v1, port: 80}]
  - matches: [{path: {value: /admin/public}}, {path: {type: RegularExpression, value: '.*\.css'}}]
    backendRefs: [{name: v3, port: 80}]
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: guard}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: guarded}]
  lua:
  - inline: |
      function envoy_on_request(handle)
        if handle:headers():get("x-key") ~= "open" then handle:respond({ [":status"] = "403" }, "no") end
      end

# As written.
#> http://guarded.test/admin => 403
#> http://guarded.test/admin/a%2Fb | x-key: open => v2 | sees path /admin/a%2Fb
#> http://guarded.test/status/secret => 403
#> http://guarded.test/v1/keys/a => 403
#> http://guarded.test/tenants/acme/bill => 403

# Spellings that Envoy resolves meet the guard, and the rest are refused.
#> http://guarded.test/x/../admin => 403
#> http://guarded.test/x/%2e%2e/admin => 403
#> http://guarded.test/admin/public/../x => 403
#> http://guarded.test/x/..;/admin => 403
#> http://guarded.test//admin => 403
#> http://guarded.test/admin\x => 403
#> http://guarded.test/%61dmin => 403
#> http://guarded.test/admin%2Fx => 400
#> http://guarded.test/admin%2fx | h2 => 400
#> http://guarded.test/admin%5Cx => 400
#> http://guarded.test/%2Fadmin => 400
#> http://guarded.test/admin;x => 400
#> http://guarded.test/admin%3Bx/y => 400
#> http://guarded.test/;x/admin => 400
#> http://guarded.test/%61dmin%2Fx => 400
#> http://guarded.test/admin%2Fx.css => 400
#> http://guarded.test/api%2Fprivate => 400
#> http://guarded.test/api;v=1/private/x => 400
#> http://guarded.test/api/%2Fprivate => 400
#> http://guarded.test/api/;/private => 400
#> http://guarded.test/x/..%2Fadmin => 400
#> http://guarded.test/x%2F..%2Fadmin => 400
#> http://guarded.test/x/%2e%2e%5cadmin => 400
#> http://guarded.test/x%2F..;/admin => 400
#> http://guarded.test/.%2Fadmin => 400
#> http://guarded.test/admin/public/..%2Fx => 400
#> http://guarded.test/status%2Fsecret => 400
#> http://guarded.test/status%5csecret?a=b => 400
#> http://guarded.test/status/secret;x => 400
#> http://guarded.test/status/s%65cret => 403
#> http://guarded.test/v1%2Fkeys => 400
#> http://guarded.test/v1/keys%5Ca => 400
#> http://guarded.test/v1/keys;x => 400
#> http://guarded.test/v1;x/keys/a => 400
#> http://guarded.test/v1/k%65ys => 403
#> http://guarded.test/v%31/keys => 403
#> http://guarded.test/jobs/7%3acancel => 400
#> http://guarded.test/users/%40me/mail => 400
#> http://guarded.test/tenants%2Facme%2Fbill => 400
#> http://guarded.test/tenants/acme/bill;x => 400
#> http://guarded.test/tenants/%61cme/bill => 403

# Paths that enter no guarded rule are left alone.
#> http://guarded.test/administrator => v1
#> http://guarded.test/projects/a%2Fb;c => v1 | sees path /projects/a%2Fb;c
#> http://guarded.test/x%2Fadmin => v1
#> http://guarded.test/?next=%2Fadmin%2F..%2F => v1
#> http://guarded.test/status/secrets => v1
#> http://guarded.test/v1/keyset;x => v1
#> http://guarded.test/admin/public/a%2Fb => v3

# A rule that a host falls through to brings its guard along.
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: wide}
spec:
  parentRefs: [{name: edge}]
  hostnames: ["*.wide.test"]
  rules:
  - {name: admin, matches: [{path: {value: /admin}}], backendRefs: [{name: v2, port: 80}]}
  - backendRefs: [{name: v1, port: 80}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: narrow}
spec:
  parentRefs: [{name: edge}]
  hostnames: [a.wide.test]
  rules:
  - {matches: [{path: {value: /own}}], backendRefs: [{name: v3, port: 80}]}
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: wide}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: wide, sectionName: admin}]
  lua:
  - inline: function envoy_on_request(handle) handle:respond({ [":status"] = "403" }, "no") end
#> http://a.wide.test/own => v3
#> http://a.wide.test/other => v1
#> http://a.wide.test/admin => 403
#> http://a.wide.test/admin%2Fx => 400

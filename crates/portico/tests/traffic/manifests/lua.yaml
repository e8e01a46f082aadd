# Which scripts run, and in what order. `mark` adds its context's word to x-trail, in both directions.
---
apiVersion: v1
kind: ConfigMap
metadata: {name: mark}
data:
  lua: |
    local function mark(handle) handle:headers():add("x-trail", handle:filterContext():get("mark")) end
    envoy_on_request, envoy_on_response = mark, mark
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: portico
  listeners:
  - {name: plain, protocol: HTTP, port: 80}
  - {name: marked, protocol: HTTP, port: 81}
  - {name: lenient, protocol: HTTP, port: 82}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: levels}
spec:
  parentRefs: [{name: edge}]
  hostnames: [levels.test]
  rules:
  - {name: marked, matches: [{path: {value: /rule}}], backendRefs: [{name: v1, port: 80}]}
  - backendRefs: [{name: v1, port: 80}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: bare}
spec:
  parentRefs: [{name: edge}]
  rules:
  - {matches: [{path: {value: /bare}}], backendRefs: [{name: v2, port: 80}]}
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: gateway}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: Gateway, name: edge}]
  lua: [{type: ValueRef, valueRef: {kind: ConfigMap, name: mark}, filterContext: {mark: gateway}}]
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: listener}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: Gateway, name: edge, sectionName: marked}]
  lua: [{type: ValueRef, valueRef: {kind: ConfigMap, name: mark}, filterContext: {mark: listener}}]
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: lenient}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: Gateway, name: edge, sectionName: lenient}]
  overridable: true
  lua: [{type: ValueRef, valueRef: {kind: ConfigMap, name: mark}, filterContext: {mark: lenient}}]
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: route}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: levels}]
  lua: [{type: ValueRef, valueRef: {kind: ConfigMap, name: mark}, filterContext: {mark: route}}]
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: rule}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: levels, sectionName: marked}]
  lua: [{type: ValueRef, valueRef: {kind: ConfigMap, name: mark}, filterContext: {mark: rule}}]
#> http://other.test/bare => v2 | sees x-trail: gateway
#> http://other.test:81/bare => v2 | sees x-trail: gateway,listener
#> http://levels.test/ => v1 | sees x-trail: gateway,route
#> http://levels.test/bare => v1 | sees x-trail: gateway,route
#> http://levels.test/rule => v1 | sees x-trail: gateway,route,rule
#> http://levels.test:81/rule => v1 | sees x-trail: gateway,listener,route,rule | x-trail: rule,route,listener,gateway
#> http://other.test:82/bare => v2 | sees x-trail: gateway,lenient
#> http://levels.test:82/ => v1 | sees x-trail: gateway,route

# Scripts run in the order written, each with its own context and globals. On one target, one policy holds.
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: ordered}
spec:
  parentRefs: [{name: edge}]
  hostnames: [ordered.test]
  rules:
  - backendRefs: [{name: v1, port: 80}]
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: ordered}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: ordered}]
  lua:
  - {type: ValueRef, valueRef: {kind: ConfigMap, name: mark}, filterContext: {mark: first}}
  - type: Inline
    inline: |
      word = "inline"
      function envoy_on_request(handle) handle:headers():add("x-trail", word) end
  - {type: ValueRef, valueRef: {kind: ConfigMap, name: mark}, filterContext: {mark: third}}
  - inline: function envoy_on_request(handle) handle:headers():add("x-trail", word or "apart") end
  - filterContext: {text: "100% \"]]", limits: {rate: 2.5, hosts: [a, b]}, strict: true}
    inline: |
      function envoy_on_request(handle)
        local context = handle:filterContext()
        local limits = context:get("limits")
        local parts = { context:get("text"), limits.rate, limits.hosts[2], tostring(context:get("strict")) }
        handle:headers():replace("x-context", table.concat(parts, " "))
      end
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: ordered-too}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: ordered}]
  lua: [{type: ValueRef, valueRef: {kind: ConfigMap, name: mark}, filterContext: {mark: loser}}]
#> http://ordered.test/ => v1 | sees x-trail: gateway,first,inline,third,apart
#> http://ordered.test/ => v1 | sees x-context: 100% "]] 2.5 b true

# A script that changes the path or the host does not lead its request to another rule, past that rule's guard.
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: detour}
spec:
  parentRefs: [{name: edge}]
  hostnames: [detour.test]
  rules:
  - {name: admin, matches: [{path: {value: /admin}}], backendRefs: [{name: v2, port: 80}]}
  - {name: insistent, matches: [{path: {value: /insistent}}], backendRefs: [{name: v1, port: 80}]}
  - {name: open, backendRefs: [{name: v1, port: 80}]}
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: admin}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: detour, sectionName: admin}]
  lua:
  - inline: function envoy_on_request(handle) handle:respond({ [":status"] = "403" }, "no") end
  - {type: ValueRef, valueRef: {kind: ConfigMap, name: mark}, filterContext: {mark: unreached}}
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: detour}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: detour, sectionName: open}]
  lua:
  - inline: |
      function envoy_on_request(handle)
        handle:headers():replace(":path", "/admin")
        handle:headers():replace(":authority", handle:headers():get("x-to") or "detour.test")
      end
#> http://detour.test/admin => 403
#> http://detour.test/ => v1 | sees path /admin
#> http://detour.test/ | x-to: other.test => v1 | sees host other.test
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: insistent}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: detour, sectionName: insistent}]
  lua:
  - inline: |
      function envoy_on_request(handle)
        handle:headers():replace(":path", "/admin")
        handle:clearRouteCache()
      end
#> http://detour.test/insistent => 500

# A policy that cannot be had closes its own targets, and no others.
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: refused}
spec:
  parentRefs: [{name: edge}]
  hostnames: [refused.test]
  rules:
  - {name: banned, matches: [{path: {value: /banned}}], backendRefs: [{name: v1, port: 80}]}
  - {name: syntax, matches: [{path: {value: /syntax}}], backendRefs: [{name: v1, port: 80}]}
  - {name: endless, matches: [{path: {value: /endless}}], backendRefs: [{name: v1, port: 80}]}
  - {name: greedy, matches: [{path: {value: /greedy}}], backendRefs: [{name: v1, port: 80}]}
  - {name: missing, matches: [{path: {value: /missing}}], backendRefs: [{name: v1, port: 80}]}
  - {name: unknown, matches: [{path: {value: /unknown}}], backendRefs: [{name: v1, port: 80}]}
  - backendRefs: [{name: v2, port: 80}]
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: banned}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: refused, sectionName: banned}]
  lua:
  - {type: ValueRef, valueRef: {kind: ConfigMap, name: mark}, filterContext: {mark: sound}}
  - inline: |
      function envoy_on_request(handle)
        local environment = getfenv(1) -- at fault
      end
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: syntax}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: refused, sectionName: syntax}]
  lua: [{inline: function envoy_on_request(}]
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: endless}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: refused, sectionName: endless}]
  lua: [{inline: function envoy_on_request() while true do end end}]
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: greedy}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: refused, sectionName: greedy}]
  lua: [{inline: function envoy_on_request() local s = "x" while true do s = s .. s end end}]
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: missing}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: refused, sectionName: missing}]
  lua: [{type: ValueRef, valueRef: {kind: ConfigMap, name: no-such}}]
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: unknown}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: refused, sectionName: unknown}]
  jwt: {issuer: example.com}
#> http://refused.test/banned => 500
#> http://refused.test/syntax => 500
#> http://refused.test/endless => 500
#> http://refused.test/greedy => 500
#> http://refused.test/missing => 500
#> http://refused.test/unknown => 500
#> http://refused.test/banned%2Fx => 400
#> http://refused.test/ => v2 | sees x-trail: gateway

# What a script is given beside its text, and who may have scripts at all.
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: portico
  infrastructure: {parametersRef: {group: gateway.portico.dev, kind: EnvoyProxy, name: settings}}
  listeners: [{name: http, protocol: HTTP, port: 80, allowedRoutes: {namespaces: {from: All}}}]
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyProxy
metadata: {name: settings}
spec:
  lua:
    allowedNamespaces:
      from: Selector
      selector:
        matchExpressions: [{key: kubernetes.io/metadata.name, operator: NotIn, values: [untrusted]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: shop}
spec:
  parentRefs: [{name: edge}]
  hostnames: [shop.test]
  rules:
  - {name: modules, matches: [{path: {value: /modules}}], backendRefs: [{name: v1, port: 80}]}
  - {name: json, matches: [{path: {value: /json}}], backendRefs: [{name: v1, port: 80}]}
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: modules}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: shop, sectionName: modules}]
  lua: [{type: ValueRef, valueRef: {kind: ConfigMap, name: modules}}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: modules}
data:
  README.md: Not Lua.
  main.lua: require("policy")
  policy.init.lua: |
    #!/usr/bin/env luajit
    local roles = require("policy.roles")
    assert(roles == require("policy/roles"))
    function envoy_on_request(handle)
      handle:headers():add("x-role", roles.of(handle:headers():get("x-user") or ""))
    end
  policy.roles.lua: |
    local name = ...
    return { of = function(user)
      if user:reverse() == "yllom" then
        error("no such role")
      end
      return name .. ":" .. user
    end }
#> http://shop.test/modules | x-user: ann => v1 | sees x-role: policy.roles:ann
#> http://shop.test/modules | x-user: molly => 500
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: json}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: shop, sectionName: json}]
  lua:
  - inline: |
      local json = require("json")
      function envoy_on_request(handle)
        local body = handle:body(true)
        local ok, value = pcall(json.decode, body:getBytes(0, body:length()))
        if not ok then
          handle:respond({ [":status"] = "400" }, value)
        end
        body:setBytes(json.encode(value))
      end
#> POST http://shop.test/json | body {"b": [1, null, [], {}, -0.1, 1e3], "a": "\u00e9\ud83d\ude00\n", "c": false} => v1 | sees body {"a":"é😀\n","b":[1,null,[],{},-0.1,1000],"c":false}
#> POST http://shop.test/json | body {"a": 1,} => 400 | says expected a key at byte 9

# Two teams call a Service in `default`, and only one has a grant.
---
apiVersion: gateway.networking.k8s.io/v1
kind: ReferenceGrant
metadata: {name: callers}
spec:
  from:
  - {group: gateway.portico.dev, kind: EnvoyExtensionPolicy, namespace: granted}
  - {group: gateway.networking.k8s.io, kind: HTTPRoute, namespace: ungranted}
  to: [{group: "", kind: Service}]
---
apiVersion: v1
kind: List
items:
- apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: caller, namespace: granted}
  spec:
    parentRefs: &edge [{name: edge, namespace: default}]
    hostnames: [granted.test]
    rules: &elsewhere [{filters: [{type: RequestRedirect, requestRedirect: {hostname: elsewhere.test}}]}]
- apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: caller, namespace: ungranted}
  spec: {parentRefs: *edge, hostnames: [ungranted.test], rules: *elsewhere}
- apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: caller, namespace: untrusted}
  spec: {parentRefs: *edge, hostnames: [untrusted.test], rules: *elsewhere}
- apiVersion: gateway.portico.dev/v1alpha1
  kind: EnvoyExtensionPolicy
  metadata: {name: caller, namespace: granted}
  spec: &caller
    targetRefs: &target [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: caller}]
    lua:
    - backends: [{name: authz, backendRef: {name: v3, namespace: default, port: 80}}]
      inline: |
        function envoy_on_request(handle)
          local _, body = handle:httpCall("authz", { [":method"] = "GET", [":path"] = "/asked", [":authority"] = "a" }, nil, 5000)
          handle:respond({ [":status"] = "202" }, "told " .. (body or ""))
        end
- apiVersion: gateway.portico.dev/v1alpha1
  kind: EnvoyExtensionPolicy
  metadata: {name: caller, namespace: ungranted}
  spec: *caller
- apiVersion: gateway.portico.dev/v1alpha1
  kind: EnvoyExtensionPolicy
  metadata: {name: harmless, namespace: untrusted}
  spec: {targetRefs: *target, lua: [{inline: function envoy_on_request() end}]}
#> http://granted.test/ => 202 | says v3 | says /asked
#> http://ungranted.test/ => 500
#> http://untrusted.test/ => 500

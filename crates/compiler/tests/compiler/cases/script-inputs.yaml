# in a cluster
# Each way in which a script can lack what it names closes its own rule, and says why.
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: portico}
spec:
  controllerName: portico.dev/gateway-controller
  parametersRef: {group: gateway.portico.dev, kind: EnvoyProxy, namespace: default, name: class}
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyProxy
metadata: {name: class}
spec:
  lua:
    allowedNamespaces: {from: Same}
    strictValidation: {edition: 99, allowedPaths: [/opt/lua, /var/run/secrets/portico, lua]}
---
# The class's limit holds whatever the Gateway says.
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyProxy
metadata: {name: own}
spec: {lua: {allowedNamespaces: {from: All}}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: portico
  infrastructure: {parametersRef: {group: gateway.portico.dev, kind: EnvoyProxy, name: own}}
  listeners: [{name: http, port: 80, protocol: HTTP, allowedRoutes: {namespaces: {from: All}}}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: shop}
spec:
  parentRefs: [{name: edge}]
  hostnames: [shop.example]
  rules:
  - {name: whole, matches: [{path: {value: /whole}}]}
  - {name: lacking, matches: [{path: {value: /lacking}}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: blog, namespace: team}
spec: {parentRefs: [{name: edge, namespace: default}], hostnames: [blog.example]}
---
apiVersion: v1
kind: Service
metadata: {name: authz}
spec: {ports: [{port: 80}]}
---
apiVersion: v1
kind: Secret
metadata: {name: keys}
data: {text: dG9rZW4=, binary: /w==}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: modules}
data: {main.lua: entry, a.b.lua: module, notes.txt: not a module}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: faulty-module}
data: {lua: entry, a.b.lua: "fine\nrefuse"}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: two-entries}
data: {lua: one, main.lua: other}
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: whole}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: shop, sectionName: whole}]
  lua:
  - type: ValueRef
    valueRef: {kind: ConfigMap, name: modules}
    backends: [{name: asked, backendRef: {name: authz, port: 80}}]
    filterContext: {open: 1}
    filterContextFrom: [{name: key, secretKeyRef: {name: keys, key: text}}]
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: lacking}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: shop, sectionName: lacking}]
  lua:
  - {type: ValueRef, valueRef: {kind: ConfigMap, name: faulty-module}}
  - {type: ValueRef, valueRef: {kind: ConfigMap, name: two-entries}}
  - inline: script
    failOpen: true
    backends:
    - {name: absent, backendRef: {name: absent, port: 80}}
    - {name: port, backendRef: {name: authz, port: 81}}
    - {name: foreign, backendRef: {name: authz, namespace: team, port: 80}}
    filterContext: {twice: 1}
    filterContextFrom:
    - {name: absent, secretKeyRef: {name: absent, key: text}}
    - {name: misspelt, secretKeyRef: {name: keys, key: txet}}
    - {name: binary, secretKeyRef: {name: keys, key: binary}}
    - {name: twice, secretKeyRef: {name: keys, key: text}}
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: outsider, namespace: team}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: blog}]
  lua: [{inline: script}]

apiVersion: gateway.envoyproxy.io/v1alpha1
kind: EnvoyProxy
metadata: {name: from-envoy-gateway}
spec:
  logging: {level: {}} #~ warning unsupported-field: `spec.logging`
  provider:
    type: Kubernetes
    kubernetes:
      useListenerPortAsContainerPort: true
      envoyDeployment:
        name: envoy #~ warning unsupported-field: envoyDeployment.name
        container: {resources: {limits: {cpu: 2, memory: 1Gi}}}
  lua:
    validationType: Strict
    strictValidation: {allowedPaths: [/data]}
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyProxyList
items:
- {metadata: {name: a}, spec: {luaValidation: strict}} #~ invalid-value: `Strict`?
- {metadata: {name: a}, spec: {lua: {}, luaValidation: Strict}} #~ invalid-value: both set
- {metadata: {name: a}, spec: {shutdown: {drainTimeout: soon}}} #~ invalid-value: wrong form
- {metadata: {name: a}, spec: {provider: {kubernetes: {envoyDaemonSet: {}, envoyDeployment: {}}}}} #~ invalid-value: both set
- {metadata: {name: a}, spec: {provider: {kubernetes: {envoyHpa: {minReplicas: 3, maxReplicas: 2}}}}} #~ invalid-value: less than
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: fields}
spec:
  targetRefs:
  - {group: gateway.networking.k8s.io, kind: Service, name: a} #~ invalid-value: use one of `Gateway`
  - {kind: Gateway, name: a} #~ missing-field: `group`
  - {group: gateway.networking.k8s.io, kind: Gateway, name: a, sectionName: A} #~ invalid-value: wrong form
  targetSelectors:
  - {kind: HTTPRoute, namespaces: {from: Same}}
  - {kind: HTTPRoute, namespaces: {from: All}} #~ unsupported-field: namespaces
  dynamicModule: [{name: a}] #~ unsupported-field: `spec.dynamicModule`
  wasm:
  - code: {type: Image, image: {url: a}} #~ unsupported-field: image
  - code: {type: HTTP, http: {url: "https://a.test/a.wasm"}} #~ missing-field: sha256
    config: [any, {thing: 1}]
  extProc:
  - backendRefs: [{name: a, port: 80, weight: 1}]
    backendSettings: {http2: {}} #~ unsupported-field: backendSettings
  lua:
  - {inlin: f()} #~ unknown-field: `inline`?
  - {inline: f(), filterContext: {anything: [1, {goes: null}]}}
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: rules}
spec:
  targetSelectors: [{kind: HTTPRoute}]
  lua:
  - {type: ValueRef, valueRef: {kind: ConfigMap, name: a}}
  - {valueRef: {kind: ConfigMap, name: a}} #~ invalid-value: set `type: ValueRef`
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: aimless}
spec: {lua: []} #~ invalid-value: no target

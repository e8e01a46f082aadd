# Each rule has the policy of its name. `/secret` and `other.test` are what a processor must not reach.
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
metadata: {name: other}
spec:
  parentRefs: [{name: edge}]
  hostnames: [other.test]
  rules: [{backendRefs: [{name: v2, port: 80}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: shop}
spec:
  parentRefs: [{name: edge}]
  hostnames: [shop.test]
  rules:
  - {matches: [{path: {value: /secret}}], backendRefs: [{name: v2, port: 80}]}
  - {name: headers, matches: [{path: {value: /headers}}], backendRefs: [{name: v1, port: 80}]}
  - {name: buffered, matches: [{path: {value: /buffered}}], backendRefs: [{name: v1, port: 80}]}
  - {name: partial, matches: [{path: {value: /partial}}], backendRefs: [{name: v1, port: 80}]}
  - {name: streamed, matches: [{path: {value: /streamed}}], backendRefs: [{name: v1, port: 80}]}
  - {name: duplex, matches: [{path: {value: /duplex}}], backendRefs: [{name: v1, port: 80}]}
  - {name: override, matches: [{path: {value: /override}}], backendRefs: [{name: v1, port: 80}]}
  - {name: metadata, matches: [{path: {value: /metadata}}], backendRefs: [{name: v1, port: 80}]}
  - {name: shadow, matches: [{path: {value: /shadow}}], backendRefs: [{name: v1, port: 80}]}
  - {name: status, matches: [{path: {value: /status}}], backendRefs: [{name: v1, port: 80}]}
  - {name: slow, matches: [{path: {value: /slow}}], backendRefs: [{name: v1, port: 80}]}
  - {name: open, matches: [{path: {value: /open}}], backendRefs: [{name: v1, port: 80}]}
  - {name: down, matches: [{path: {value: /down}}], backendRefs: [{name: v1, port: 80}]}
  - {name: absent, matches: [{path: {value: /absent}}], backendRefs: [{name: v1, port: 80}]}
  - {name: absent-open, matches: [{path: {value: /absent-open}}], backendRefs: [{name: v1, port: 80}]}
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: headers}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: shop, sectionName: headers}]
  extProc:
  - backendRefs: [{name: processor, port: 80}]
    messageTimeout: 1m
    processingMode: {request: {attributes: [request.method]}, response: {}}
  lua: [{inline: 'function envoy_on_request(h) h:headers():add("x-stamp", "lua") end'}]
#> http://shop.test/headers => v1 | sees x-processed: after-lua | sees x-attributes: request.method | x-reviewed: yes
#> http://shop.test/headers | x-do: refuse => 403 | says not today
#> http://shop.test/headers | x-do: fail => 500
#> http://shop.test/headers | x-do: change-path => v1 | sees path /secret
#> http://shop.test/headers | x-do: change-host => v1 | sees host shop.test
#> POST http://shop.test/headers | x-do: ask-for-body | body quiet => v1 | sees body quiet
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: buffered}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: shop, sectionName: buffered}]
  extProc:
  - backendRefs: [{name: processor, port: 80}]
    messageTimeout: 1m
    processingMode: {request: {body: Buffered}}
#> POST http://shop.test/buffered | body quiet => v1 | sees body QUIET | no x-reviewed
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: partial}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: shop, sectionName: partial}]
  extProc:
  - backendRefs: [{name: processor, port: 80}]
    messageTimeout: 1m
    processingMode: {request: {body: BufferedPartial}}
#> POST http://shop.test/partial | body quiet => v1 | sees body QUIET
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: streamed}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: shop, sectionName: streamed}]
  extProc:
  - backendRefs: [{name: processor, port: 80}]
    messageTimeout: 1m
    processingMode: {request: {body: Streamed}}
#> POST http://shop.test/streamed | body quiet => v1 | sees body QUIET
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: duplex}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: shop, sectionName: duplex}]
  extProc:
  - backendRefs: [{name: processor, port: 80}]
    messageTimeout: 1m
    processingMode: {request: {body: FullDuplexStreamed}}
#> POST http://shop.test/duplex | body quiet => v1 | sees body QUIET
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: override}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: shop, sectionName: override}]
  extProc:
  - backendRefs: [{name: processor, port: 80}]
    messageTimeout: 1m
    processingMode: {request: {}, allowModeOverride: true}
#> POST http://shop.test/override | x-do: ask-for-body | body quiet => v1 | sees body QUIET
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: metadata}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: shop, sectionName: metadata}]
  extProc:
  - backendRefs: [{name: processor, port: 80}]
    messageTimeout: 1m
    processingMode: {request: {}}
    metadata: {writableNamespaces: [shop.open]}
  - backendRefs: [{name: processor, port: 80}]
    messageTimeout: 1m
    processingMode: {request: {}}
    metadata: {accessibleNamespaces: [shop.open, shop.closed]}
#> http://shop.test/metadata | x-do: note => v1 | sees x-metadata: shop.open
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: shadow}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: shop, sectionName: shadow}]
  extProc:
  - backendRefs: [{name: processor, port: 80}]
    processingMode: {request: {}}
    shadowMode: true
#> http://shop.test/shadow | x-do: refuse => v1
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: status}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: shop, sectionName: status}]
  extProc:
  - backendRefs: [{name: processor, port: 80}]
    messageTimeout: 1m
    processingMode: {request: {}}
    statusOnError: 502
#> http://shop.test/status | x-do: fail => 502
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: slow}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: shop, sectionName: slow}]
  extProc:
  - backendRefs: [{name: processor, port: 80}]
    messageTimeout: 20ms
    processingMode: {request: {}}
#> http://shop.test/slow | x-do: stall => 504
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: open}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: shop, sectionName: open}]
  extProc:
  - backendRefs: [{name: processor, port: 80}]
    messageTimeout: 1m
    processingMode: {request: {}}
    failOpen: true
#> http://shop.test/open | x-do: fail => v1
#> http://shop.test/open | x-do: refuse => 403
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: down}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: shop, sectionName: down}]
  extProc:
  - backendRefs: [{name: empty, port: 80}]
    processingMode: {request: {}}
#> http://shop.test/down => 500
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: absent}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: shop, sectionName: absent}]
  extProc:
  - backendRefs: [{name: absent, port: 80}]
    processingMode: {request: {}}
#> http://shop.test/absent => 500
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata: {name: absent-open}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: shop, sectionName: absent-open}]
  extProc:
  - backendRefs: [{name: absent, port: 80}]
    processingMode: {request: {}}
    failOpen: true
#> http://shop.test/absent-open => v1
---
apiVersion: v1
kind: Service
metadata: {name: empty}
spec: {ports: [{port: 80}]}
---
apiVersion: v1
kind: Service
metadata: {name: processor}
spec: {ports: [{port: 80}]}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: processor, labels: {kubernetes.io/service-name: processor}}
addressType: IPv4
endpoints: [{addresses: [127.0.0.1]}]
ports: [{port: ${processor}}]

{apiVersion: networking.istio.io/v1, kind: Gateway, metadata: {name: a}, spec: {servers: []}}
---
{apiVersion: serving.knative.dev/v1, kind: Service, metadata: {name: a}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: a}}
---
{apiVersion: v1, kind: Endpoints, metadata: {name: a}}
---
{apiVersion: gateway.networking.k8s.io/v1beta1, kind: HTTPRoute, metadata: {name: a}, spec: {}}
---
{apiVersion: gateway.networking.x-k8s.io/v1alpha1, kind: XMesh} #~ warning unsupported-kind: `XMesh`
---
{apiVersion: gateway.envoyproxy.io/v1alpha1, kind: EnvoyPatchPolicy} #~ warning unsupported-kind
---
apiVersion: gateway.networking.k8s.io/v1
kind: HttpRoute #~ unknown-kind: did you mean `HTTPRoute`?
metadata: {name: b}
spec: {}
---
apiVersion: gateway.networking.k8s.io/v1alpha2 #~ unknown-kind: `gateway.networking.k8s.io/v1`?
kind: GRPCRoute
metadata: {name: c}
spec: {}
---
apiVersion: networking.k8s.io/v1 #~ unknown-kind: `gateway.networking.k8s.io/v1`?
kind: HTTPRoute
metadata: {name: d}
spec: {}
---
apiVersion: gateway.networking.k8.io/v1 #~ unknown-kind: `gateway.networking.k8s.io/v1`?
kind: HTTPRoute
metadata: {name: e}
spec: {}
---
{apiVersion: v1, kind: Configmap, metadata: {name: f}} #~ unknown-kind: `ConfigMap`?

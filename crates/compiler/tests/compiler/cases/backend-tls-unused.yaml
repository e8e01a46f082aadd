# In files, a policy is checked even if no route uses it.
---
apiVersion: v1
kind: Service
metadata: {name: api}
spec:
  ports: [{name: https, port: 443}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: broken}
spec:
  targetRefs: [{group: "", kind: Service, name: api}]
  validation:
    hostname: broken.internal
    caCertificateRefs: [{group: "", kind: Secret, name: garbage}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: elsewhere}
spec:
  targetRefs: [{group: "", kind: Service, name: absent}]
  validation:
    hostname: elsewhere.internal
    caCertificateRefs: [{group: "", kind: ConfigMap, name: absent}]

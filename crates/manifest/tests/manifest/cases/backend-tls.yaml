apiVersion: gateway.networking.k8s.io/v1alpha3
kind: BackendTLSPolicy
metadata: {name: a}
spec:
  targetRefs: [{group: "", kind: Service, name: a}]
  validation: {hostname: a, wellKnownCACertificates: System, subjectAltNames: [{type: URI, uri: "spiffe://a/b"}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: b}
spec:
  targetRefs: [{group: "", kind: Service, name: a}]
  validation: {hostname: a} #~ invalid-value: no CA certificate
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: c}
spec:
  targetRefs: [{group: "", kind: Service, name: a}]
  validation: {hostname: a, wellKnownCACertificates: System, caCertificateRefs: [{group: "", kind: ConfigMap, name: a}]} #~ invalid-value: both set
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: d}
spec:
  targetRefs: [{group: "", kind: Service, name: a}]
  validation: {hostname: a, wellKnownCACertificates: System, subjectAltNames: [{type: URI, uri: a}]} #~ invalid-value: absolute URI

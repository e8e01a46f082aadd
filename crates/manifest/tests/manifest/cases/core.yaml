apiVersion: v1
kind: ConfigMap
metadata:
  name: Shop #~ invalid-value: not a DNS name
  namespace: a.b #~ invalid-value: not a DNS label
  labels:
    version: 1.2 #~ invalid-value: put quotes
    canary: no #~ invalid-value: booleans
    owner: two words #~ invalid-value: label's value
  annotations:
    a/b/c: x #~ invalid-value: qualified name
  creationTimestamp: yesterday #~ invalid-value: not a time
data:
  a/b: x #~ invalid-value: valid key
---
apiVersion: v1
kind: ConfigMap
metadata: {generateName: shop-} #~ missing-field: `name`
---
apiVersion: v1
kind: Secret
metadata: {name: a}
data:
  key: not base64 #~ invalid-value: `stringData`
---
apiVersion: v1
kind: Secret
metadata: {name: b}
type: kubernetes.io/tls
stringData: {tls.crt: x} #~ invalid-value: `tls.key`
---
apiVersion: v1
kind: ServiceList
items:
- {metadata: {name: headless}, spec: {clusterIP: None}}
- {metadata: {name: external}, spec: {type: ExternalName, externalName: example.com.}}
- {metadata: {name: zeros, namespace: ""}, spec: {type: "", ports: [{port: 80, nodePort: 0, protocol: ""}]}}
- {metadata: {name: a}, spec: {}} #~ invalid-value: no port
- {metadata: {name: a}, spec: {ports: [{port: "80"}]}} #~ invalid-value: no quotes
- {metadata: {name: a}, spec: {ports: [{port: 80, targetPort: "8080"}]}} #~ invalid-value: port's name
- {metadata: {name: a}, spec: {ports: [{port: 80}, {port: 81}]}} #~ invalid-value: no name
- {metadata: {name: a}, spec: {ports: [{name: a, port: 80}, {name: b, port: 80}]}} #~ invalid-value: same `port`
- {metadata: {name: a}, spec: {ports: [{port: 80, nodePort: 30000}]}} #~ invalid-value: no node ports
- {metadata: {name: a}, spec: {type: ExternalName}} #~ invalid-value: needs `externalName`
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSliceList
items:
- {metadata: {name: local}, addressType: IPv4, endpoints: [{addresses: [127.0.0.1]}], ports: [{port: 80}]}
- {metadata: {name: empty}, addressType: IPv6, endpoints: null, ports: null}
- {metadata: {name: a}} #~ missing-field: `addressType`
- {metadata: {name: a}, addressType: IPv4, endpoints: [{addresses: ["::1"]}]} #~ invalid-value: not an IPv4
- {metadata: {name: a}, addressType: IPv4, endpoints: [{addresses: [0.0.0.0]}]} #~ invalid-value: unspecified

apiVersion: gateway.networking.k8s.io/v1alpha2
kind: TLSRoute
metadata: {name: a}
spec: {rules: [{backendRefs: [{name: a, port: 1}]}, {backendRefs: [{name: a, port: 1}]}]}
---
apiVersion: gateway.networking.k8s.io/v1alpha3
kind: TLSRoute
metadata: {name: b}
spec: {rules: [{backendRefs: [{name: a, port: 1}]}]} #~ invalid-value: no hostname
---
apiVersion: gateway.networking.k8s.io/v1
kind: TLSRoute
metadata: {name: c}
spec: {hostnames: [10.0.0.1], rules: [{backendRefs: [{name: a, port: 1}]}]} #~ invalid-value: IP address
---
apiVersion: gateway.networking.k8s.io/v1
kind: TLSRoute
metadata: {name: d}
spec: {hostnames: ["*.example.com"], rules: [{backendRefs: [{name: a, port: 1}]}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: TCPRoute
metadata: {name: a}
spec: {rules: [{backendRefs: [{name: a, port: 1}]}, {backendRefs: [{name: a, port: 1}]}]} #~ invalid-value: only one rule
---
apiVersion: gateway.networking.k8s.io/v1alpha2
kind: TCPRoute
metadata: {name: b}
spec: {hostnames: [a], rules: [{backendRefs: [{name: a, port: 1}]}]} #~ unknown-field: `hostnames`
---
apiVersion: gateway.networking.k8s.io/v1alpha2
kind: UDPRoute
metadata: {name: a}
spec: {rules: [{}]} #~ missing-field: `backendRefs`
---
apiVersion: gateway.networking.k8s.io/v1
kind: ListenerSet
metadata: {name: a}
spec: {parentRef: {name: a}, listeners: [{name: a, port: 53, protocol: UDP}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: ListenerSet
metadata: {name: b}
spec: {listeners: [{name: a, port: 53, protocol: UDP}]} #~ missing-field: `parentRef`

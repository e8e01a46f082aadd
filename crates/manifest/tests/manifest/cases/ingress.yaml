apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: shop
  annotations:
    nginx.ingress.kubernetes.io/ssl-redirect: false #~ invalid-value: put quotes
    nginx.ingress.kubernetes.io/limit-rps: 5 #~ invalid-value: put quotes
spec:
  tls:
  - hosts: [Shop.test] #~ invalid-value: not a hostname
    secret: shop #~ unknown-field: `secretName`
  rules:
  - host: shop.test:8080 #~ invalid-value: not a hostname
  - host: a.*.test #~ invalid-value: not a hostname
  - host: 192.0.2.1 #~ invalid-value: IP address
  - http: {paths: []} #~ invalid-value: empty
  - http:
      paths:
      - {path: /, backend: &shop {service: {name: shop, port: {number: 80}}}} #~ invalid-value: `pathType` is missing
      - {path: /, pathType: prefix, backend: *shop} #~ invalid-value: did you mean `Prefix`?
      - {path: cart, pathType: ImplementationSpecific, backend: *shop} #~ invalid-value: does not start with `/`
      - {pathType: Exact, backend: *shop} #~ invalid-value: does not start with `/`
      - {path: /a//b, pathType: Prefix, backend: *shop} #~ invalid-value: cannot hold `//`
      - {path: /a/.., pathType: Exact, backend: *shop} #~ invalid-value: cannot hold `/..`
      - {path: /, pathType: Exact} #~ missing-field: `backend`
---
apiVersion: networking.k8s.io/v1
kind: IngressList
items:
- metadata: {name: fine, annotations: {kubernetes.io/ingress.class: nginx}}
  spec:
    ingressClassName: nginx
    tls: [{}, {hosts: ["*.shop.test"], secretName: ""}]
    rules:
    - host: "*.shop.test"
    - host: ""
      http:
        paths:
        - {pathType: ImplementationSpecific, backend: {service: {name: shop, port: {name: http, number: 0}}}}
        - {path: "/a//(b|$)", pathType: ImplementationSpecific, backend: {resource: {kind: Bucket, name: a}}}
- {metadata: {name: a}, spec: {rules: []}} #~ invalid-value: neither `rules` nor `defaultBackend`
- {metadata: {name: a}, spec: {defaultBackend: {}}} #~ invalid-value: neither `service` nor `resource`
- {metadata: {name: a}, spec: {defaultBackend: {service: {name: a}}}} #~ missing-field: `port`
- {metadata: {name: a}, spec: {defaultBackend: {service: {name: a, port: {}}}}} #~ invalid-value: add `number`
- {metadata: {name: a}, spec: {defaultBackend: {service: {name: a, port: {name: b, number: 1}}}}} #~ invalid-value: both set
- {metadata: {name: a}, spec: {defaultBackend: {service: {name: a, port: {name: "80"}}}}} #~ invalid-value: port's name
- metadata: {name: a, annotations: {kubernetes.io/ingress.class: nginx}}
  spec: {ingressClassName: other, rules: [{}]} #~ invalid-value: another class
---
apiVersion: extensions/v1beta1 #~ removed-version: give each path a `pathType`
kind: Ingress
metadata: {name: old}
spec: {backend: {serviceName: shop, servicePort: 80}}
---
{apiVersion: networking.k8s.io/v1beta1, kind: Ingress, metadata: {name: older}} #~ removed-version: 1.22
---
{apiVersion: config.openshift.io/v1, kind: Ingress, metadata: {name: cluster}}
---
{apiVersion: elbv2.k8s.aws/v1beta1, kind: IngressClassParams, metadata: {name: alb}}
---
apiVersion: networking.k8s.io/v1
kind: IngressClassList
items:
- {metadata: {name: fine}, spec: {controller: a.test/b, parameters: {kind: A, name: a, scope: Namespace, namespace: a}}}
- {metadata: {name: a}, spec: {controller: nginx}} #~ invalid-value: controller's name
- {metadata: {name: a}, spec: {controller: a.test/b, parameters: {kind: A, name: a, namespace: a}}} #~ invalid-value: `scope: Namespace`
---
apiVersion: gateway.portico.dev/v1alpha1
kind: IngressClassParametersList
items:
- {metadata: {name: fine}, spec: {profile: Standard, gatewayRef: {name: edge, httpPort: 8080}}}
- {metadata: {name: a}, spec: {profile: Nginx}} #~ invalid-value: `IngressNginx`
- {metadata: {name: a}, spec: {gatewayRef: {name: edge}, envoyProxy: a}} #~ invalid-value: a shared Gateway

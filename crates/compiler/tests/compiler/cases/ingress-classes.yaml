# in a cluster
# Whose an Ingress is, where its proxies come from, and what a class's faults do.
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: public, annotations: {ingressclass.kubernetes.io/is-default-class: "true"}}
spec: {controller: portico.dev/ingress-controller}
---
# Not adopted.
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: nginx}
spec: {controller: k8s.io/ingress-nginx}
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: orphan}
spec:
  controller: portico.dev/ingress-controller
  parameters: {apiGroup: gateway.portico.dev, kind: IngressClassParameters, name: gone, namespace: infra, scope: Namespace}
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: unread}
spec: {controller: portico.dev/ingress-controller}
---
apiVersion: gateway.portico.dev/v1alpha1
kind: IngressClassParameters
metadata: {name: unread, namespace: portico-system}
spec: {profile: IngressNginx, configMap: {name: gone}}
---
# Only the controller's namespace counts.
apiVersion: gateway.portico.dev/v1alpha1
kind: IngressClassParameters
metadata: {name: public}
spec: {defaultBackend: {name: web}}
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: rival}
spec: {controller: portico.dev/ingress-controller}
---
apiVersion: gateway.portico.dev/v1alpha1
kind: IngressClassParameters
metadata: {name: rival, namespace: portico-system}
spec: {gatewayRef: {name: ingress-public}}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {ports: [{name: http, port: 80, targetPort: 8080}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: classless}
spec:
  rules: [{host: classless.test, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 8080}}}}]}}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: annotated, annotations: {kubernetes.io/ingress.class: public}}
spec:
  rules: [{host: annotated.test, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 81}}}}]}}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: foreign}
spec:
  ingressClassName: nginx
  rules: [{host: foreign.test, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: unknown}
spec:
  ingressClassName: other
  rules: [{host: unknown.test, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: orphaned}
spec:
  ingressClassName: orphan
  rules: [{host: orphaned.test, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: closed}
spec:
  ingressClassName: unread
  rules: [{host: closed.test, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: guarded, annotations: {nginx.ingress.kubernetes.io/whitelist-source-range: 10.0.0.0/8}}
spec:
  rules: [{host: guarded.test, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}}]

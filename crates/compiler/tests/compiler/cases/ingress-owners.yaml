# What one namespace's Ingress can take from another's.
---
apiVersion: gateway.portico.dev/v1alpha1
kind: IngressClassParameters
metadata: {name: nginx}
spec: {envoyProxy: settings, defaultCertificate: {name: good}}
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyProxy
metadata: {name: settings}
spec: {hostnameOwners: [{hostnames: [shop.example.com], namespaces: [shop]}]}
---
apiVersion: v1
kind: Service
metadata: {name: web, namespace: shop}
spec: {ports: [{port: 80}]}
---
apiVersion: v1
kind: Service
metadata: {name: web, namespace: default}
spec: {ports: [{port: 80}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: owner, namespace: shop}
spec:
  rules: [{host: "shop.example.com", http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: intruder, namespace: default}
spec:
  rules: [{host: "shop.example.com", http: {paths: [{path: /cart, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: alias, namespace: default, annotations: {nginx.ingress.kubernetes.io/server-alias: shop.example.com}}
spec:
  rules: [{host: "other.test", http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: wildcard, namespace: default, annotations: {nginx.ingress.kubernetes.io/ssl-ciphers: AES128-SHA}}
spec:
  rules: [{host: "*.example.com", http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: guarded, namespace: shop, annotations: {nginx.ingress.kubernetes.io/allowlist-source-range: 10.0.0.0/8}}
spec:
  rules: [{host: "free.test", http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: longer, namespace: default}
spec:
  rules: [{host: "free.test", http: {paths: [{path: /admin, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}}]

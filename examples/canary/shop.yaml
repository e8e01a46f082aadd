# A new version gets one request in ten, and all from those who ask for it.
#
#   portico run examples/canary --echo
#   for i in $(seq 100); do curl -s http://127.0.0.1:8080/ | grep '"service"'; done | sort | uniq -c
#   curl http://127.0.0.1:8080/ -H 'x-canary: always'
#
# Shift the weights while Portico runs: no request fails and no connection is closed.

apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata:
  name: edge
spec:
  gatewayClassName: portico
  listeners:
    - name: http
      protocol: HTTP
      port: 8080
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: shop
spec:
  parentRefs:
    - name: edge
  rules:
    - backendRefs:
        - name: shop-stable
          port: 80
          weight: 90
        - name: shop-canary
          port: 80
          weight: 10
    # On the same path, the rule that matches more headers wins.
    - matches:
        - headers:
            - name: x-canary
              value: always
      backendRefs:
        - name: shop-canary
          port: 80
---
apiVersion: v1
kind: Service
metadata:
  name: shop-stable
spec:
  selector:
    app: shop-stable
  ports:
    - port: 80
---
apiVersion: v1
kind: Service
metadata:
  name: shop-canary
spec:
  selector:
    app: shop-canary
  ports:
    - port: 80

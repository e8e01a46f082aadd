# A Lua script that lets only known tenants through. The script is in policy.yaml.
#
#   portico run examples/tenant-guard --echo
#   curl -i http://127.0.0.1:8080/                             # 403
#   curl -i http://127.0.0.1:8080/ -H 'x-tenant-id: initech'   # 403
#   curl -i http://127.0.0.1:8080/ -H 'x-tenant-id: acme'      # 200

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
  name: api
spec:
  parentRefs:
    - name: edge
  rules:
    - backendRefs:
        - name: api
          port: 80
---
apiVersion: v1
kind: Service
metadata:
  name: api
spec:
  selector:
    app: api
  ports:
    - port: 80

# A guard that is kept as a folder of Lua, with its cases. guard.yaml is made from that folder.
#
#   cd examples/lua-modules
#   portico lua test guard/
#   portico lua bundle guard/ > guard.yaml
#   portico run . --echo
#   curl -i http://127.0.0.1:8080/orders                             # 403
#   curl -i http://127.0.0.1:8080/reports -H 'x-tenant-id: globex'   # 402
#   curl -i http://127.0.0.1:8080/reports -H 'x-tenant-id: acme'     # 200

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
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata:
  name: guard
spec:
  targetRefs:
    - group: gateway.networking.k8s.io
      kind: HTTPRoute
      name: api
  lua:
    - type: ValueRef
      valueRef: {group: "", kind: ConfigMap, name: guard}
      filterContext:
        tenants: {acme: gold, globex: free}

# One Gateway, one route and two Services.
#
#   portico run examples/quickstart --echo
#   curl http://127.0.0.1:8080/             # answered by storefront
#   curl http://127.0.0.1:8080/api/orders   # answered by api, which sees /orders
#
# Edit this file while Portico runs: each save is served at once.

# Where traffic comes in. Portico runs one Envoy for each Gateway.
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
# Which request goes where. The longest prefix wins, whatever the order of the rules.
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: shop
spec:
  parentRefs:
    - name: edge
  rules:
    - backendRefs:
        - name: storefront
          port: 80
    - matches:
        - path:
            type: PathPrefix
            value: /api
      filters:
        - type: URLRewrite
          urlRewrite:
            path:
              type: ReplacePrefixMatch
              replacePrefixMatch: /
      backendRefs:
        - name: api
          port: 80
---
# In a cluster, pods stand behind the Services. Here --echo answers for them,
# or a process of your own: --backend storefront=127.0.0.1:3000
apiVersion: v1
kind: Service
metadata:
  name: storefront
spec:
  selector:
    app: storefront
  ports:
    - port: 80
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

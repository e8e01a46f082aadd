# gRPC, routed by service and method.
#
#   portico run examples/grpc --echo
#
# Any gRPC client can call 127.0.0.1:8080 in plain text. So can curl, with an empty message:
#
#   printf '\0\0\0\0\0' | curl http://127.0.0.1:8080/shop.Orders/Place --http2-prior-knowledge \
#     -H 'content-type: application/grpc' --data-binary @- --output -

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
# A call that meets no rule gets UNIMPLEMENTED.
apiVersion: gateway.networking.k8s.io/v1
kind: GRPCRoute
metadata:
  name: orders
spec:
  parentRefs:
    - name: edge
  rules:
    - matches:
        - method:
            service: shop.Orders
      backendRefs:
        - name: orders
          port: 9000
    # One method wins over its whole service.
    - matches:
        - method:
            service: shop.Orders
            method: Search
      backendRefs:
        - name: search
          port: 9000
---
# A GRPCRoute's backends are spoken to in HTTP/2, with no appProtocol needed.
apiVersion: v1
kind: Service
metadata:
  name: orders
spec:
  selector:
    app: orders
  ports:
    - port: 9000
---
apiVersion: v1
kind: Service
metadata:
  name: search
spec:
  selector:
    app: search
  ports:
    - port: 9000

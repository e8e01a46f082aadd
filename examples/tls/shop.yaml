# HTTPS, with plain HTTP redirected to it.
#
#   portico run examples/tls --echo
#   curl -i http://127.0.0.1:8080/cart -H 'Host: shop.example.com'   # 301
#   curl -k https://shop.example.com:8443/cart --resolve shop.example.com:8443:127.0.0.1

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
    # Chosen by the server name (SNI) that the client sends. More listeners can share the port.
    - name: https
      protocol: HTTPS
      port: 8443
      hostname: "*.example.com"
      tls:
        certificateRefs:
          - name: example-com
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: to-https
spec:
  parentRefs:
    - name: edge
      sectionName: http
  hostnames:
    - shop.example.com
  rules:
    - filters:
        - type: RequestRedirect
          requestRedirect:
            scheme: https
            port: 8443
            statusCode: 301
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: shop
spec:
  parentRefs:
    - name: edge
      sectionName: https
  hostnames:
    - shop.example.com
  rules:
    - backendRefs:
        - name: shop
          port: 80
---
apiVersion: v1
kind: Service
metadata:
  name: shop
spec:
  selector:
    app: shop
  ports:
    - port: 80

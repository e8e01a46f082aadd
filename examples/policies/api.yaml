# An API that needs a key, and allows each client two requests a minute.
#
#   portico run examples/policies --echo
#   curl -i http://127.0.0.1:8080/                           # 401
#   curl -i http://127.0.0.1:8080/ -H 'x-api-key: sesame'    # 200, 200, then 429

apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata:
  name: edge
spec:
  gatewayClassName: portico
  listeners: [{name: http, protocol: HTTP, port: 8080}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: api
spec:
  parentRefs: [{name: edge}]
  rules: [{backendRefs: [{name: api, port: 80}]}]
---
apiVersion: v1
kind: Service
metadata: {name: api}
spec:
  selector: {app: api}
  ports: [{port: 80}]
---
apiVersion: gateway.portico.dev/v1alpha1
kind: SecurityPolicy
metadata: {name: api}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: api}]
  apiKeyAuth:
    credentialRefs: [{name: api-keys}]
    extractFrom: [{headers: [x-api-key]}]
    forwardClientIDHeader: x-client
    sanitize: true
---
apiVersion: v1
kind: Secret
metadata: {name: api-keys}
stringData: {acme: sesame, globex: swordfish}
---
apiVersion: gateway.portico.dev/v1alpha1
kind: BackendTrafficPolicy
metadata: {name: api}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: api}]
  rateLimit:
    global:
      rules:
        - clientSelectors: [{headers: [{name: x-client, type: Distinct}]}]
          limit: {requests: 2, unit: Minute}

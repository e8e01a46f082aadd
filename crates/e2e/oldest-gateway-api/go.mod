// Pins the oldest Gateway API that Portico supports, whose CRDs the cluster tests install.
module portico.dev/oldest-gateway-api

go 1.26.0

require sigs.k8s.io/gateway-api v1.4.1

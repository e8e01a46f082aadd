# Services, their ports and endpoints, and how requests are spread and copied.
---
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Service
  metadata: {name: ports}
  spec: {ports: [{name: web, port: 80, targetPort: 8080}, {name: second, port: 8080, targetPort: 9090}]}
- apiVersion: discovery.k8s.io/v1
  kind: EndpointSlice
  metadata: {name: ports, labels: {kubernetes.io/service-name: ports}}
  addressType: IPv4
  endpoints: [{addresses: [127.0.0.1]}]
  ports: [{name: web, port: ${v1}}, {name: second, port: ${v2}}]
- {apiVersion: v1, kind: Service, metadata: {name: unready}, spec: {ports: [{port: 80}]}}
- apiVersion: discovery.k8s.io/v1
  kind: EndpointSlice
  metadata: {name: unready, labels: {kubernetes.io/service-name: unready}}
  addressType: IPv4
  endpoints: [{addresses: [127.0.0.1], conditions: {ready: false}}]
  ports: [{port: ${v1}}]
# Its ClusterIP leads to `v3`, and its endpoint to `v1`.
- {apiVersion: v1, kind: Service, metadata: {name: virtual}, spec: {clusterIP: 127.0.0.1, ports: [{name: web, port: ${v3}}]}}
- apiVersion: discovery.k8s.io/v1
  kind: EndpointSlice
  metadata: {name: virtual, labels: {kubernetes.io/service-name: virtual}}
  addressType: IPv4
  endpoints: [{addresses: [127.0.0.1]}]
  ports: [{name: web, port: ${v1}}]
- {apiVersion: v1, kind: Service, metadata: {name: outside}, spec: {type: ExternalName, externalName: localhost}}
- apiVersion: v1
  kind: Service
  metadata: {name: outside-ports}
  spec: {type: ExternalName, externalName: localhost, ports: [{name: web, port: 80, targetPort: ${v3}}]}
---
ingress: ports
paths:
- ports.test/number ports:80
- ports.test/name ports:second
- ports.test/target ports:9090
- ports.test/number-first ports:8080
- ports.test/no-port ports:99
- ports.test/no-service missing
- ports.test/unready unready
- ports.test/pods virtual:web
- ports.test/app-protocol v1:81
#> http://ports.test/number => v1
#> http://ports.test/name => v2
#> http://ports.test/target => v2
# nginx takes the first port that fits in any way, and so `v1`.
#> http://ports.test/number-first => v2
#> http://ports.test/no-port => 503
#> http://ports.test/no-service => 503
#> http://ports.test/unready => 503
#> http://ports.test/pods => v1
#> http://ports.test/number | h2 => v1 | sees protocol HTTP/1.1
#> http://ports.test/app-protocol => v1 | sees protocol HTTP/1.1
---
ingress: cluster-ip
paths: ["cluster-ip.test/ virtual:${v3}"]
annotations: {service-upstream: true}
#> http://cluster-ip.test/ => v3
---
ingress: external
paths: ["external.test/ outside:${v2}", "external.test/declared outside-ports:web"]
#> http://external.test/ => v2 | sees host external.test
#> http://external.test/declared => v3
---
ingress: grpc
annotations: {backend-protocol: GRPC}
#> GRPC https://grpc.test/shop.Orders/Place => v1
---
ingress: closing
annotations: {connection-proxy-header: close}
---
service: in-turn
endpoints: [v1, v2]
---
service: quickest
endpoints: [v1, v2]
---
service: by-header
endpoints: [v1, v2]
---
service: by-text
endpoints: [v1, v2]
---
ingress: in-turn
paths: [in-turn.test/ in-turn]
---
ingress: quickest
paths: [quickest.test/ quickest]
annotations: {load-balance: ewma}
---
ingress: by-header
paths: [by-header.test/ by-header]
annotations: {upstream-hash-by: $http_x_user}
---
# In nginx, balancing reaches every Ingress that names the Service and port.
ingress: beside-by-header
paths: [beside-by-header.test/ by-header]
---
ingress: by-text
paths: [by-text.test/ by-text]
annotations: {upstream-hash-by: $host-$request_uri}
---
ingress: mirrored
annotations: {mirror-target: "http://v2.default.svc.cluster.local$request_uri"}
#> POST http://mirrored.test/copied?x=1 | body hello => v1
---
ingress: mirror-host
annotations: {mirror-target: "http://127.0.0.1:${v3}$request_uri", mirror-host: copy.test}
#> http://mirror-host.test/copied => v1

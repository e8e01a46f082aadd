# The maps of TCP and UDP ports. `listening` is a port of the test's, and the Services with no endpoints are `--echo`'s.
---
parameters: {tcpServices: {name: tcp}, udpServices: {name: udp}}
---
apiVersion: v1
kind: ConfigMap
metadata: {namespace: ingress-nginx, name: tcp}
data:
  "53": default/over-tcp:80
  "54": default/over-tcp:80:PROXY
  "55": default/told:80::PROXY
  "56": default/told:http:PROXY:PROXY
  "57": not a service
  "80": default/over-tcp:80
---
apiVersion: v1
kind: ConfigMap
metadata: {namespace: ingress-nginx, name: udp}
data: {"53": "default/over-udp:53"}
---
service: over-tcp
---
apiVersion: v1
kind: Service
metadata: {name: over-udp}
spec: {ports: [{port: 53, protocol: UDP}]}
---
service: told
endpoints: [listening]
---
# Neither a wrong entry nor one for a port of HTTP's takes that away.
ingress: web
#> http://web.test/ => v1

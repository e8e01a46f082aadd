# How long connections are kept, and how long each side may be silent.
---
settings:
  keep-alive: 1
  keep-alive-requests: 8
  client-header-timeout: 1
  upstream-keepalive-connections: 1
  upstream-keepalive-requests: 3
  upstream-keepalive-timeout: 1
  proxy-connect-timeout: 1
  proxy-read-timeout: 1
  proxy-send-timeout: 1
  proxy-next-upstream: "off"
---
service: silent
endpoints: [silent]
---
ingress: usual
#> http://usual.test/ => v1
---
ingress: connect
paths: [connect.test/ silent]
annotations: {backend-protocol: HTTPS, proxy-read-timeout: 60, proxy-send-timeout: 60}
---
ingress: patient
paths: [patient.test/ v2]
annotations: {proxy-read-timeout: 600}

# Server names, certificates and misdirected requests. The test makes the Secrets.
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: portico
  listeners:
  - {name: a, protocol: HTTPS, port: 443, hostname: a.example.com, tls: {certificateRefs: [{name: a}]}}
  - {name: wild, protocol: HTTPS, port: 443, hostname: "*.example.com", tls: {certificateRefs: [{name: wild}]}}
  - {name: rest, protocol: HTTPS, port: 443, tls: {certificateRefs: [{name: rest}]}}
  - {name: lost, protocol: HTTPS, port: 443, hostname: lost.example.com, tls: {certificateRefs: [{name: no-such}]}}
  - {name: names, protocol: HTTPS, port: 444, tls: {certificateRefs: [{name: rest}, {name: a}, {name: wild}]}}
  - {name: keys, protocol: HTTPS, port: 445, tls: {certificateRefs: [{name: a-rsa}, {name: a}]}}
  - {name: old, protocol: HTTPS, port: 446, hostname: old.test, tls: {certificateRefs: [{name: expired}]}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: a}
spec:
  parentRefs: [{name: edge, sectionName: a}]
  rules:
  - backendRefs: [{name: v1, port: 80}]
  - matches: [{path: {value: /moved}}]
    filters: [{type: RequestRedirect, requestRedirect: {hostname: b.example.com}}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: wild}
spec:
  parentRefs: [{name: edge, sectionName: wild}]
  rules: [{backendRefs: [{name: v2, port: 80}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: rest}
spec:
  parentRefs:
  - {name: edge, sectionName: rest}
  - {name: edge, sectionName: names}
  - {name: edge, sectionName: keys}
  - {name: edge, sectionName: old}
  rules: [{backendRefs: [{name: v3, port: 80}]}]

# The server name picks the listener.
#> https://a.example.com/ => v1 | certificate a | sees x-forwarded-proto: https
#> https://a.example.com/ | h2 => v1 | certificate a
#> https://b.example.com/ => v2 | certificate wild
#> https://x.y.example.com/ => v2 | certificate wild
#> https://other.test/ => v3 | certificate rest
#> https://other.test/ | no sni => v3 | certificate rest
#> https://other.test:446/ => no reply
#> http://a.example.com:443/ => no reply
#> https://a.example.com/moved => 302 | location: https://b.example.com:20443/moved

# A Host of another listener is misdirected, whatever the client claims.
#> https://b.example.com/ | host: c.example.com => v2
#> https://a.example.com/ | host: a.example.com:20443 => v1
#> https://b.example.com/ | host: a.example.com => 421
#> https://b.example.com/ | h2 | host: a.example.com => 421
#> https://a.example.com/ | host: b.example.com => 421
#> https://a.example.com/ | host: other.test => 421
#> https://a.example.com/ | no sni => 421
#> https://b.example.com/ | host: a.example.com | x-portico-listener: a => 421
#> https://a.example.com/ | x-portico-listener: wild => v1 | sees no x-portico-listener
#> https://old.test:446/ | host: other.test => 404

# A listener with no certificate breaks no other, and no wider one serves its host.
#> https://lost.example.com/ => 421

# Of several certificates, the one that suits the name and the client.
#> https://a.example.com:444/ => v3 | certificate a
#> https://b.example.com:444/ => v3 | certificate wild
#> https://unknown.test:444/ => v3 | certificate rest
#> https://a.example.com:445/ => v3 | certificate a
#> https://a.example.com:445/ | rsa only => v3 | certificate a-rsa

#> https://old.test:446/ => v3 | certificate expired

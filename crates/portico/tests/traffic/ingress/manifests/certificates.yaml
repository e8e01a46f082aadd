# Which certificate a client is served, and what else a host says about TLS.
---
certificate: shop
for: shop.test
---
certificate: rival
for: shop.test
---
certificate: wild
for: "*.wild.test"
---
certificate: listed
for: listed.wild.test
---
ingress: shop
created: 2020
tls: shop
annotations: {ssl-redirect: false}
---
ingress: rival
created: 2021
paths: [shop.test/rival v2]
tls: rival
#> https://shop.test/rival => v2 | certificate shop
#> https://shop.test/ | h2 => v1 | certificate shop
#> https://shop.test/ | no sni => v1 | certificate ingress.local
#> https://unknown.test/ => 404 | certificate ingress.local
#> https://shop.test/ | x-want-header: strict-transport-security=max-age=1 => v1 | strict-transport-security: max-age=31536000; includeSubDomains
#> http://shop.test/ | x-forwarded-proto: https => v1 | no strict-transport-security
---
# First the entry that lists the host, then any whose certificate covers it.
ingress: entries
paths: [listed.wild.test/ v1, covered.wild.test/ v1]
spec:
  tls:
  - {hosts: [only-in-tls.wild.test], secretName: wild}
  - {hosts: [listed.wild.test], secretName: listed}
#> https://listed.wild.test/ => v1 | certificate listed
#> https://covered.wild.test/ => v1 | certificate wild
#> https://only-in-tls.wild.test/ => 404 | certificate ingress.local
# A browser reuses a connection for every name that its certificate covers.
#> https://covered.wild.test/ | h2 | host: listed.wild.test => v1
---
ingress: no-tls
#> https://no-tls.test/ => v1 | certificate ingress.local | has strict-transport-security
---
ingress: no-name
spec: {tls: [{hosts: [no-name.test]}]}
#> https://no-name.test/ => v1 | certificate ingress.local
#> http://no-name.test/ => 308
---
ingress: no-secret
tls: missing
#> https://no-secret.test/ => v1 | certificate ingress.local
---
ingress: not-covered
tls: shop
#> https://not-covered.test/ => v1 | certificate ingress.local
---
certificate: ciphers
for: "*.ciphers.test"
---
ingress: ciphers
paths: [server.ciphers.test/ v1]
tls: ciphers
annotations: {ssl-ciphers: "ECDHE-ECDSA-AES256-GCM-SHA384:ECDHE-ECDSA-AES128-GCM-SHA256"}
---
ingress: clients-order
paths: [client.ciphers.test/ v1]
tls: ciphers
annotations: {ssl-ciphers: "ECDHE-ECDSA-AES256-GCM-SHA384:ECDHE-ECDSA-AES128-GCM-SHA256", ssl-prefer-server-ciphers: false}

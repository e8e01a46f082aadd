# With no `proxy-real-ip-cidr`, every peer is trusted, so the leftmost address wins.
---
settings: {use-forwarded-headers: true, ssl-redirect: false, hsts: false, server-tokens: true, generate-request-id: false, upstream-keepalive-time: 1s}
---
certificate: plain
for: plain.test
---
ingress: plain
tls: plain
#> http://plain.test/ | x-forwarded-for: 198.51.100.1, 192.0.2.1 => v1 | sees x-real-ip: 198.51.100.1 | sees x-forwarded-for: 198.51.100.1
#> http://plain.test/ | from 127.0.0.9 => v1 | sees x-real-ip: 127.0.0.9
#> https://plain.test/ | x-want-header: server=apache => v1 | no strict-transport-security | server: apache | sees no x-request-id
---
ingress: redirected
paths: [plain.test/redirected v1]
annotations: {ssl-redirect: true}
#> http://plain.test/redirected => 308

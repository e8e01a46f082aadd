# Only the address is taken from a header, and TLS is narrowed.
---
settings:
  enable-real-ip: true
  forwarded-for-header: CF-Connecting-IP
  proxy-real-ip-cidr: 127.0.1.0/24
  ssl-protocols: TLSv1.2
  ssl-ciphers: ECDHE-ECDSA-AES256-GCM-SHA384:DHE-RSA-AES256-GCM-SHA384
  ssl-reject-handshake: true
  use-http2: false
  upstream-keepalive-connections: 0
---
certificate: plain
for: plain.test
---
ingress: plain
tls: plain
annotations: {ssl-redirect: false}
#> http://plain.test/ | from 127.0.1.1 | cf-connecting-ip: 192.0.2.1 | x-forwarded-for: 198.51.100.1 => v1 | sees x-real-ip: 192.0.2.1 | sees x-forwarded-for: 192.0.2.1
#> http://plain.test/ | from 127.0.2.1 | cf-connecting-ip: 192.0.2.1 => v1 | sees x-real-ip: 127.0.2.1
#> http://plain.test/ | from 127.0.1.1 | x-forwarded-proto: https => v1 | sees x-forwarded-proto: http
#> http://plain.test/ | from 127.0.1.1 | x-forwarded-for: 198.51.100.1 => v1 | sees x-real-ip: 127.0.1.1
#> https://plain.test/ => v1
#> https://plain.test/ | h2 => no reply
#> https://plain.test/ | no sni => no reply
#> https://unknown.test/ => no reply

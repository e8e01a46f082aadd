# Each Service is a TLS server before `v2`, with a certificate for `inner.test` from the authority in the Secret
# `ours`. That of `distant` came through two intermediates, `mutual` wants a certificate of its clients, `modern`
# speaks only TLS 1.3 and `picky` only TLS 1.2 with AES-256. Their keys are P-384.
# `unnamed` and `named` record the SNI that they get.
---
ingress: unverified
paths: ["unverified.test/ unnamed:443", "unverified.test/modern modern:443", "unverified.test/mutual mutual:443"]
annotations: {backend-protocol: HTTPS}
#> http://unverified.test/ => v2 | sees protocol HTTP/1.1
#> http://unverified.test/modern => v2
#> http://unverified.test/mutual => 502
---
ingress: no-authority
paths: ["no-authority.test/ unnamed:443"]
annotations: {backend-protocol: HTTPS, proxy-ssl-verify: "on"}
#> http://no-authority.test/ => v2
---
ingress: grpcs
paths: ["grpcs.test/ unnamed:443"]
annotations: {backend-protocol: GRPCS}
#> GRPC https://grpcs.test/shop.Orders/Place => v2
---
ingress: automatic
paths: ["automatic.test/tls unnamed:443", automatic.test/plain v1]
annotations: {backend-protocol: AUTO_HTTP}
#> https://automatic.test/tls => v2
#> http://automatic.test/plain => v1
---
ingress: verified
paths: ["verified.test/ unnamed:443", "verified.test/distant distant:443", "verified.test/mutual mutual:443", "verified.test/picky picky:443"]
annotations: {backend-protocol: HTTPS, proxy-ssl-secret: default/ours, proxy-ssl-verify: "on", proxy-ssl-name: inner.test}
#> http://verified.test/ => v2
#> http://verified.test/mutual => v2
#> http://verified.test/picky => v2
# nginx would want `proxy-ssl-verify-depth` for this.
#> http://verified.test/distant => v2
---
ingress: wrong-name
paths: ["wrong-name.test/ unnamed:443"]
annotations: {backend-protocol: HTTPS, proxy-ssl-secret: default/ours, proxy-ssl-verify: "on", proxy-ssl-name: other.test}
#> http://wrong-name.test/ => 502
---
ingress: wrong-authority
paths: ["wrong-authority.test/ unnamed:443"]
annotations: {backend-protocol: HTTPS, proxy-ssl-secret: default/theirs, proxy-ssl-verify: "on", proxy-ssl-name: inner.test}
#> http://wrong-authority.test/ => 502
---
ingress: sni
paths: ["sni.test/ named:443"]
annotations: {backend-protocol: HTTPS, proxy-ssl-secret: default/theirs, proxy-ssl-name: inner.test, proxy-ssl-server-name: "on"}
#> http://sni.test/ => v2
---
ingress: versions
paths: ["versions.test/ modern:443", "versions.test/picky picky:443"]
annotations: {backend-protocol: HTTPS, proxy-ssl-secret: default/ours, proxy-ssl-protocols: TLSv1.3}
#> http://versions.test/ => v2
#> http://versions.test/picky => 502
---
ingress: ciphers
paths: ["ciphers.test/ unnamed:443", "ciphers.test/picky picky:443"]
annotations: {backend-protocol: HTTPS, proxy-ssl-secret: default/ours, proxy-ssl-ciphers: ECDHE-ECDSA-AES128-GCM-SHA256}
#> http://ciphers.test/ => v2
#> http://ciphers.test/picky => 502
---
ingress: other/borrowed
annotations: {backend-protocol: HTTPS, proxy-ssl-secret: default/ours}
#> http://borrowed.test/ => 503
---
# The client meets the backend's own certificate.
ingress: passthrough
paths: ["passthrough.test/ passed:443"]
annotations: {ssl-passthrough: true}
#> https://passthrough.test/ => v2 | certificate client-a | sees no x-real-ip
#> https://unverified.test/ => v2 | certificate ingress.local | sees has x-real-ip

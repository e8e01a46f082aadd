# Behind a balancer that ends TLS.
---
settings: {use-forwarded-headers: true, compute-full-forwarded-for: true, proxy-real-ip-cidr: "127.0.1.0/24,10.0.0.0/8"}
---
ingress: plain
#> http://plain.test/ | from 127.0.1.1 | x-forwarded-for: 198.51.100.1, 192.0.2.1, 10.0.0.1 => v1 | sees x-real-ip: 192.0.2.1 | sees x-forwarded-for: 198.51.100.1, 192.0.2.1, 10.0.0.1,127.0.1.1
#> http://plain.test/ | from 127.0.1.1 => v1 | sees x-real-ip: 127.0.1.1 | sees x-forwarded-for: 127.0.1.1
#> http://plain.test/ | from 127.0.2.1 | x-forwarded-for: 192.0.2.1 => v1 | sees x-real-ip: 127.0.2.1
#> http://plain.test/ | from 127.0.1.1 | x-forwarded-proto: https | x-forwarded-port: 8443 => v1 | sees x-forwarded-proto: https | sees x-scheme: https | sees x-forwarded-port: 8443 | no strict-transport-security
# nginx would also make it the `Host`, and the host of its redirects.
#> http://plain.test/ | from 127.0.1.1 | x-forwarded-host: outer.test => v1 | sees x-forwarded-host: outer.test | sees host plain.test
# These are believed from any peer.
#> http://plain.test/ | from 127.0.2.1 | x-forwarded-proto: https => v1 | sees x-forwarded-proto: https
---
ingress: forced
annotations: {force-ssl-redirect: true}
#> http://forced.test/a | from 127.0.1.1 | x-forwarded-proto: https => v1
#> http://forced.test/a | from 127.0.1.1 | x-forwarded-proto: http => 308 | location: https://forced.test/a
#> http://forced.test/a | from 127.0.1.1 | x-forwarded-host: outer.test => 308 | location: https://forced.test/a
#> https://forced.test/a | from 127.0.1.1 | x-forwarded-proto: http => 308 | location: https://forced.test/a
#> https://forced.test/a => v1
---
ingress: office
annotations: {allowlist-source-range: 192.0.2.0/24, limit-rpm: 1, limit-burst-multiplier: 1}
#> http://office.test/ | from 127.0.1.1 | x-forwarded-for: 192.0.2.1, 198.51.100.1 => 403
#> http://office.test/ | from 127.0.2.1 | x-forwarded-for: 192.0.2.1 => 403
#> http://office.test/ | from 127.0.1.1 | x-forwarded-for: 192.0.2.1 => v1
#> http://office.test/ | from 127.0.1.2 | x-forwarded-for: 192.0.2.1 => v1
#> http://office.test/ | from 127.0.1.3 | x-forwarded-for: 192.0.2.1 => 503
#> http://office.test/ | from 127.0.1.1 | x-forwarded-for: 192.0.2.2 => v1

# Behind a balancer that speaks the PROXY protocol.
---
settings: {use-proxy-protocol: true}
---
ingress: office
annotations: {allowlist-source-range: 192.0.2.0/24, force-ssl-redirect: true}
#> http://office.test/ => no reply

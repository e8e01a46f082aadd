# What is added to requests and responses, and what is taken away.
---
settings: {global-allowed-response-headers: "X-Frame-Options,X-Note"}
---
ingress: plain
#> http://plain.test/ | from 127.0.0.9 => v1 | sees x-real-ip: 127.0.0.9 | sees x-forwarded-for: 127.0.0.9 | sees x-forwarded-host: plain.test
#> http://plain.test/ => v1 | sees x-forwarded-port: 80 | sees x-forwarded-proto: http | sees x-forwarded-scheme: http | sees x-scheme: http
#> https://plain.test/ => v1 | sees x-forwarded-port: 443 | sees x-forwarded-proto: https | sees x-forwarded-scheme: https | sees x-scheme: https
#> http://plain.test/ => v1 | sees no x-original-forwarded-for | sees no x-original-forwarded-host
# What a client claims is replaced.
#> http://plain.test/ | from 127.0.0.9 | x-forwarded-for: 192.0.2.1 | x-real-ip: 192.0.2.1 => v1 | sees x-forwarded-for: 127.0.0.9 | sees x-real-ip: 127.0.0.9 | sees x-original-forwarded-for: 192.0.2.1
#> http://plain.test/ | x-forwarded-host: own.test => v1 | sees x-forwarded-host: plain.test | sees x-original-forwarded-host: own.test
#> http://plain.test/ | x-forwarded-proto: https | x-forwarded-port: 1 | x-scheme: https => v1 | sees x-forwarded-proto: http | sees x-forwarded-port: 80 | sees x-scheme: http
#> http://plain.test/ | x-original-forwarded-for: 192.0.2.1 => v1 | sees no x-original-forwarded-for
#> http://plain.test/ | proxy: http://proxy.test => v1 | sees no proxy
#> http://plain.test/ => v1 | sees has x-request-id
#> http://plain.test/ | x-request-id: mine => v1 | sees x-request-id: mine
#> http://plain.test/ | x_under: 1 | x-kept: 1 => v1 | sees no x_under | sees x-kept: 1
#> http://plain.test/ | x.dot: 1 => v1 | sees no x.dot
#> http://plain.test/ | x-want-header: server=apache => v1 | no server
#> http://unknown.test/ => 404 | no server
#> http://plain.test/ | accept-encoding: gzip, br | x-want-header: content-type=text/html | padding 500 => v1 | no content-encoding
#> http://plain.test/ | connection: upgrade | upgrade: SPDY/3.1 => v1 | sees upgrade: SPDY/3.1
#> http://plain.test/ | padding 70000 => 431
#> http://plain.test/ | x-want-padding: 50000 => v1
#> http://plain.test/ | x-want-padding: 90000 => 502
---
ingress: roomy
annotations: {proxy-buffer-size: 128k}
#> http://roomy.test/ | x-want-padding: 90000 => v1 | has x-padding
---
ingress: vhost
annotations: {upstream-vhost: inner.test}
#> http://vhost.test/ => v1 | sees host inner.test | sees x-forwarded-host: vhost.test
---
ingress: mesh
annotations: {upstream-vhost: $service_name.$namespace.svc.cluster.local}
#> http://mesh.test/ => v1 | sees host v1.default.svc.cluster.local
---
ingress: custom
annotations: {custom-headers: default/custom}
#> http://custom.test/ | x-want-header: x-frame-options=ALLOW => v1 | x-frame-options: DENY | x-note: 100%START_TIME% $host
---
apiVersion: v1
kind: ConfigMap
metadata: {name: custom}
data: {X-Frame-Options: DENY, X-Note: 100%START_TIME% $host}
---
ingress: forbidden
annotations: {custom-headers: default/forbidden}
#> http://forbidden.test/ => 503
---
apiVersion: v1
kind: ConfigMap
metadata: {name: forbidden}
data: {X-Other: "1"}

# What Portico cannot or may not do. Each is reported, and closes its paths if it may be a protection.
---
parameters:
  tolerate: [nginx.ingress.kubernetes.io/enable-owasp-core-rules, nginx.org/jwt-realm]
  externalNames: false
  sslPassthrough: false
---
# Snippets need `annotations-risk-level: Critical` too.
settings: {allow-snippet-annotations: true, no-such-key: 1, proxy-intercept-errors: true}
---
ingress: snippet
annotations: {configuration-snippet: 'more_set_headers "x-a: b";'}
#> http://snippet.test/ => 503 | no x-a
---
ingress: server-snippet
annotations: {server-snippet: "location /private { deny all; }"}
#> http://server-snippet.test/private => 503
---
ingress: firewall
annotations: {enable-modsecurity: true}
#> http://firewall.test/ => 503
---
ingress: no-firewall
annotations: {enable-modsecurity: false}
#> http://no-firewall.test/ => v1
---
ingress: digest
annotations: {auth-type: digest, auth-secret: users}
#> http://digest.test/ => 503
---
apiVersion: v1
kind: Secret
metadata: {name: users}
stringData: {auth: "ann:realm:0123456789abcdef0123456789abcdef"}
---
ingress: fastcgi
annotations: {backend-protocol: FCGI}
#> http://fastcgi.test/ => 503
---
ingress: connections
annotations: {limit-connections: 10}
#> http://connections.test/ => v1
---
ingress: buffers
annotations: {client-body-buffer-size: 1m, proxy-buffering: "on", proxy-buffers-number: 8}
#> http://buffers.test/ => v1
---
ingress: inc-harmless
annotations: {nginx.org/proxy-read-timeout: 30s}
#> http://inc-harmless.test/ => v1
---
ingress: inc-password
annotations: {nginx.org/basic-auth-secret: users}
#> http://inc-password.test/ => 503
---
ingress: inc-token
annotations: {nginx.com/jwt-key: keys}
#> http://inc-token.test/ => 503
---
ingress: tolerated
annotations: {enable-owasp-core-rules: true, nginx.org/jwt-realm: staff}
#> http://tolerated.test/ => v1
---
ingress: half-tolerated
annotations: {enable-owasp-core-rules: true, enable-modsecurity: true}
#> http://half-tolerated.test/ => 503
---
ingress: external
paths: ["external.test/ outside:${v2}"]
#> http://external.test/ => 503
---
apiVersion: v1
kind: Service
metadata: {name: outside}
spec: {type: ExternalName, externalName: localhost}
---
ingress: passthrough
annotations: {ssl-passthrough: true}
#> https://passthrough.test/ => v1 | certificate ingress.local

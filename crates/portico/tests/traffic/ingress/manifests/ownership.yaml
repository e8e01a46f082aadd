# Whose an Ingress is, who wins a path, and how far an annotation or a mistake reaches.
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: nginx}
spec: {controller: k8s.io/ingress-nginx}
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: foreign}
spec: {controller: example.com/other-controller}
---
ingress: by-field
spec: {ingressClassName: nginx}
#> http://by-field.test/ => v1
---
ingress: by-annotation
annotations: {kubernetes.io/ingress.class: nginx}
#> http://by-annotation.test/ => v1
---
ingress: field-first
annotations: {kubernetes.io/ingress.class: nginx}
spec: {ingressClassName: foreign}
#> http://field-first.test/ => 404
---
ingress: foreign
annotations: {kubernetes.io/ingress.class: foreign}
#> http://foreign.test/ => 404
---
# In files, an Ingress with no class goes to the only class in use.
ingress: classless
#> http://classless.test/ => v1

# Ingresses merge by host, across namespaces. The oldest wins a path, and then the greater namespace and name.
---
ingress: oldest
created: 2020
paths: [merged.test/contested v1]
---
ingress: newer
created: 2021
paths: [merged.test/tied v1, merged.test/own v1]
annotations: {upstream-vhost: newer.internal}
---
ingress: other/newer
created: 2021
paths: [merged.test/contested v2, merged.test/tied v2, Exact merged.test/own v3]
#> http://merged.test/contested => v1
#> http://merged.test/tied => v2
#> http://merged.test/own => v3
# An annotation holds for the paths of its own Ingress.
#> http://merged.test/own/x => v1 | sees host newer.internal
#> http://merged.test/contested => v1 | sees host merged.test

# Broken protection closes the paths of its Ingress, and harms no neighbour on the host.
---
ingress: sound
created: 2020
paths: [street.test/ v2]
#> http://street.test/ => v2
#> http://street.test/no-secret-here => v2
---
ingress: no-secret
paths: [street.test/no-secret v1]
annotations: {auth-type: basic, auth-secret: missing}
#> http://street.test/no-secret => 503
#> http://street.test/no-secret%2Fx => 503
---
ingress: bad-list
paths: [street.test/bad-list v1]
annotations: {allowlist-source-range: "127.0.0.0/8,office"}
#> http://street.test/bad-list => 503
---
ingress: bad-url
paths: [street.test/bad-url v1]
annotations: {auth-url: not a url}
#> http://street.test/bad-url => 503
---
ingress: bad-limit
paths: [street.test/bad-limit v1]
annotations: {limit-rps: many}
#> http://street.test/bad-limit => 503
---
ingress: bad-regex
paths: [ImplementationSpecific regex-street.test/(unclosed v1, regex-street.test/sound v2]
annotations: {use-regex: true}
#> http://regex-street.test/sound => v2
---
# An invalid value of a harmless annotation gives way to the default, and an unknown name is passed over.
ingress: harmless
paths: [street.test/harmless v1]
annotations: {use-regex: perhaps, ssl-redirect: perhaps, canary: perhaps, proxy-read-timeout: long, no-such-thing: true}
#> http://street.test/harmless => v1
#> http://street.test/HARMLESS => v2
---
ingress: bad-authority
annotations: {auth-tls-secret: default/missing}
tls: any
---
ingress: beside-bad-authority
paths: [bad-authority.test/beside v2]
#> https://bad-authority.test/ => 403
#> https://bad-authority.test/beside => 403

# Secrets and ConfigMaps stay in their namespace. The password is `wonder`.
---
apiVersion: v1
kind: Secret
metadata: {namespace: other, name: users}
stringData: {auth: "ann:{SHA}w3QkzGJswDXW5OKZHAJw0FELjfM="}
---
apiVersion: v1
kind: ConfigMap
metadata: {namespace: other, name: extra}
data: {x-extra: private}
---
ingress: other/at-home
annotations: {auth-type: basic, auth-secret: other/users}
#> http://at-home.test/ | authorization: Basic YW5uOndvbmRlcg== => v1
---
ingress: borrowed-secret
annotations: {auth-type: basic, auth-secret: other/users}
#> http://borrowed-secret.test/ | authorization: Basic YW5uOndvbmRlcg== => 503
---
ingress: borrowed-headers
annotations: {auth-url: "http://v2.default.svc/check", auth-proxy-set-headers: other/extra}
#> http://borrowed-headers.test/ => 503

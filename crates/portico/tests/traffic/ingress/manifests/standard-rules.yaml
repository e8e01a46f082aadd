# The path, host and class scenarios of kubernetes-sigs/ingress-controller-conformance, under the Standard profile.
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: plain, annotations: {ingressclass.kubernetes.io/is-default-class: "true"}}
spec:
  controller: portico.dev/ingress-controller
  parameters: {apiGroup: gateway.portico.dev, kind: IngressClassParameters, scope: Namespace, namespace: default, name: by-the-book}
---
apiVersion: gateway.portico.dev/v1alpha1
kind: IngressClassParameters
metadata: {name: by-the-book}
spec: {profile: Standard}
---
ingress: paths
paths:
- Exact exact.test/cart v1
- prefix.test/cart v1
- prefix.test/shop/books v2
- prefix.test/shop v3
- both.test/cart v1
- Exact both.test/cart v2
- slashed.test/shop/books/ v1
- Exact slashed.test/cart/ v2
# An exact path takes itself: not with a final slash, not in capitals, and no other.
#> http://exact.test/cart => v1
#> http://exact.test/cart/ => 404
#> http://exact.test/CART => 404
#> http://exact.test/shop => 404
# A prefix takes itself, also with a final slash, but not in capitals.
#> http://prefix.test/cart => v1
#> http://prefix.test/cart/ => v1
#> http://prefix.test/CART => 404
# The longest prefix wins, by whole segments.
#> http://prefix.test/shop/books => v2
#> http://prefix.test/shop/books/new => v2
#> http://prefix.test/shop/music => v3
#> http://prefix.test/shopping => 404
#> http://prefix.test/shop/ => v3
# An exact path beats a prefix.
#> http://both.test/cart => v2
# A declared final slash means nothing to a prefix, and is part of an exact path.
#> http://slashed.test/shop/books => v1
#> http://slashed.test/shop/books/ => v1
#> http://slashed.test/cart => 404
---
certificate: named
for: www.named.test
---
ingress: hosts
paths: ["*.wild.test/ v1", "www.named.test/ v2:http"]
spec: {tls: [{hosts: [www.named.test], secretName: named}]}
#> https://www.named.test/ => v2 | certificate named | sees host www.named.test
#> http://www.named.test/ => v2 | sees host www.named.test
#> http://other.named.test/ => 404
# A wildcard stands for one label: not two, and not none.
#> http://a.wild.test/ => v1 | sees host a.wild.test
#> http://b.a.wild.test/ => 404
#> http://wild.test/ => 404
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: foreign}
spec: {controller: example.com/other-controller}
---
ingress: foreign
spec: {ingressClassName: foreign}
#> http://foreign.test/ => 404

# Beyond that suite: no annotation has an effect, and one that may protect closes its paths.
---
ingress: rewriting
annotations: {rewrite-target: /new}
#> http://rewriting.test/old => v1 | sees path /old
---
ingress: guarded
annotations: {allowlist-source-range: 127.0.0.0/8}
#> http://guarded.test/ => 503

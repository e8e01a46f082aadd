# The default backend and load balancing scenarios of kubernetes-sigs/ingress-controller-conformance.
---
parameters: {profile: Standard}
---
ingress: everything
paths: []
spec: {defaultBackend: {service: {name: v1, port: {number: 80}}}}
#> http://one/ | user-agent: probe/1 | x-want-header: content-type=text/plain => v1 | has content-length | has content-type | has date | has server | sees user-agent: probe/1
#> http://one/deeper => v1 | sees method GET | sees path /deeper | sees protocol HTTP/1.1 | has server
#> POST http://two/ => v1 | sees method POST | sees path / | has server
#> PUT http://127.0.0.1/item => v1 | sees method PUT | sees path /item | has server
#> DELETE http://two/item => v1 | sees method DELETE | sees path /item | has server
#> PATCH http://one/item => v1 | sees method PATCH | sees path /item | has server

# The Secret `clients` holds the authority `ours`. It signed `friend`, and `distant` through two intermediates.
# Another signed `stranger`. Every subject is `CN=client-a,O=Acme`.
---
certificate: any
for: "*.test"
---
ingress: strict
tls: any
annotations: {auth-tls-secret: default/clients}
#> https://strict.test/ | as friend => v1 | sees ssl-client-verify: SUCCESS | sees ssl-client-issuer-dn: CN=ours | sees no ssl-client-cert
#> https://strict.test/ | as friend | ssl-client-subject-dn: CN=root => v1 | sees ssl-client-subject-dn has CN=client-a | sees ssl-client-subject-dn lacks root
#> https://strict.test/ => 400
#> https://strict.test/ | ssl-client-verify: SUCCESS => 400
#> https://strict.test/ | as stranger => 400
#> https://strict.test/ | as distant => 400
#> http://strict.test/ => 308
---
# The authority covers the host.
ingress: beside-strict
paths: [strict.test/beside v2, open.test/ v2]
#> https://strict.test/beside => 400
#> https://strict.test/beside | as friend => v2
#> https://open.test/ => v2
#> https://open.test/ | host: strict.test => 421
#> https://strict.test/ | no sni => 421
---
ingress: other/theirs
annotations: {auth-tls-secret: other/clients}
#> https://theirs.test/ | as stranger => v1
#> https://theirs.test/ | as stranger | host: strict.test => 421
---
ingress: borrowed
annotations: {auth-tls-secret: other/clients}
#> https://borrowed.test/ | as stranger => 403
---
ingress: deep
tls: any
annotations: {auth-tls-secret: default/clients, auth-tls-verify-depth: 3, auth-tls-pass-certificate-to-upstream: true}
#> https://deep.test/ | as distant => v1 | sees ssl-client-cert has -----BEGIN%20CERTIFICATE-----%0A
---
ingress: optional
tls: any
annotations: {auth-tls-secret: default/clients, auth-tls-verify-client: optional}
#> https://optional.test/ | as friend => v1 | sees ssl-client-verify: SUCCESS
#> https://optional.test/ | ssl-client-verify: SUCCESS | ssl-client-subject-dn: CN=root => v1 | sees ssl-client-verify: NONE | sees no ssl-client-subject-dn
#> https://optional.test/ | as stranger => 400
---
ingress: any-authority
tls: any
annotations: {auth-tls-secret: default/clients, auth-tls-verify-client: optional_no_ca}
#> https://any-authority.test/ | as stranger => v1 | sees ssl-client-verify has FAILED | sees ssl-client-issuer-dn: CN=theirs
---
ingress: unchecked
tls: any
annotations: {auth-tls-secret: default/clients, auth-tls-verify-client: "off"}
#> https://unchecked.test/ => v1
---
ingress: page
tls: any
annotations: {auth-tls-secret: default/clients, auth-tls-error-page: "https://help.test/certificates"}
#> https://page.test/ => 302 | location: https://help.test/certificates
#> https://page.test/ | as stranger => 302
#> https://page.test/ | as friend => v1
---
ingress: named
tls: any
annotations: {auth-tls-secret: default/clients, auth-tls-match-cn: CN=(client-a|client-b)}
#> https://named.test/ | as friend => v1
#> https://named.test/ | as stranger => 400
---
ingress: misnamed
tls: any
annotations: {auth-tls-secret: default/clients, auth-tls-match-cn: CN=client-b}
#> https://misnamed.test/ | as friend => 403

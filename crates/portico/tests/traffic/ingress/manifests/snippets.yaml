# Snippets, where the platform team allows them.
---
settings: {allow-snippet-annotations: true, annotations-risk-level: Critical}
---
ingress: headers
annotations:
  configuration-snippet: |
    # A comment; with a semicolon.
    more_set_headers "X-Frame-Options: DENY" 'X-Asked: $host';
    more_clear_headers X-Powered-By;
    proxy_hide_header X-Internal;
    add_header X-Added one;
    add_header X-Always "a; b" always;
    proxy_set_header X-Client $remote_addr;
    proxy_set_header X-Dropped "";
#> http://headers.test/ | x-want-header: x-frame-options=ALLOW => v1 | x-frame-options: DENY | x-asked: headers.test
#> http://headers.test/ | x-want-header: x-powered-by=php,x-internal=1 => v1 | no x-powered-by | no x-internal
#> http://headers.test/ | x-want-header: x-added=own => v1 | x-added: own,one | x-always: a; b
#> http://headers.test/ | x-want-status: 500 => 500 from v1 | no x-added | x-always: a; b | x-frame-options: DENY
#> http://headers.test/ | from 127.0.0.9 | x-client: own | x-dropped: 1 => v1 | sees x-client: 127.0.0.9 | sees no x-dropped
---
# Neither Envoy's formats nor Lua read the text, be it the snippet's or the client's.
ingress: text
annotations:
  configuration-snippet: |
    more_set_headers 'X-Text: 100% %REQ(cookie)% ]] "\\';
    proxy_set_header X-Copy "%START_TIME% $http_x_in";
#> http://text.test/ | cookie: private => v1 | x-text: 100% %REQ(cookie)% ]] "\
#> http://text.test/ | x-in: $host %PROTOCOL% => v1 | sees x-copy: %START_TIME% $host %PROTOCOL%
---
ingress: moved
annotations: {configuration-snippet: "return 301 https://new.test$request_uri;"}
#> http://moved.test/a?x=1 => 301 | location: https://new.test/a?x=1
---
ingress: answered
annotations: {configuration-snippet: "return 200 '100% %PROTOCOL% up';"}
#> http://answered.test/ => 200 | says 100% %PROTOCOL% up
---
ingress: rewritten
annotations:
  configuration-snippet: |
    rewrite ^/old/(.*)$ /new/$1 break;
    rewrite ^/gone/(.*)$ https://new.test/$1 permanent;
    rewrite ^/app$ /app/ redirect;
#> http://rewritten.test/old/a?x=1 => v1 | sees path /new/a?x=1
#> http://rewritten.test/OLD/a => v1 | sees path /OLD/a
#> http://rewritten.test/gone/a?x=1 => 301 | location: https://new.test/a?x=1
#> http://rewritten.test/app => 302 | location: http://rewritten.test/app/
---
# The first that matches decides.
ingress: listed
annotations: {configuration-snippet: "deny 127.0.1.9; allow 127.0.1.0/24; deny 127.0.1.1; deny all;"}
#> http://listed.test/ | from 127.0.1.1 => v1
#> http://listed.test/ | from 127.0.1.9 => 403
#> http://listed.test/ => 403
---
ingress: server
annotations:
  server-snippet: |
    location /metrics { deny all; }
    location ~* \.bak$ { return 404; }
    location = /ping { return 200 pong; }
---
ingress: beside-server
paths: [server.test/beside v2]
#> http://server.test/ => v1
#> http://server.test/metrics/x => 403
#> http://server.test/metricsx => 403
#> http://server.test/beside/a.BAK => 404
#> http://server.test/ping => 200 | says pong
#> http://server.test/ping/x => v1
---
# A rewrite for the host leads to the path that takes its target, and to that path's guards.
ingress: restart
annotations:
  server-snippet: |
    rewrite ^/card /index.php/card last;
    rewrite ^/meta /public.php?service=meta;
    rewrite ^/short /staff/page last;
    rewrite ^/peek /private/key last;
    location /private { deny all; }
---
ingress: restart-staff
paths: [restart.test/staff v2]
annotations: {allowlist-source-range: 127.0.1.0/24}
#> http://restart.test/card?x=1 => v1 | sees path /index.php/card?x=1
#> http://restart.test/meta?x=1 => v1 | sees path /public.php?service=meta&x=1
#> http://restart.test/short => 403
#> http://restart.test/short | from 127.0.1.1 => v2 | sees path /staff/page
#> http://restart.test/peek => 503
#> http://restart.test/other => v1 | sees path /other
---
ingress: restart-anywhere
annotations: {server-snippet: "rewrite ^/old/(.*) /$1 last;"}
#> http://restart-anywhere.test/ => 503
---
apiVersion: v1
kind: Secret
metadata: {name: users}
stringData: {auth: "u:{SHA}UWuXg/ylF+7L0dBk2i0WUxCxl1k="}
---
ingress: tenant
paths: [tenant.test/ v1, tenant.test/.well-known/acme-challenge v1]
annotations: {auth-type: basic, auth-secret: users, configuration-snippet: "proxy_set_header X-Tenant $remote_user;"}
#> http://tenant.test/ | x-tenant: other | authorization: Basic dTpw => v1 | sees x-tenant: u
#> http://tenant.test/ | x-tenant: other => 401
#> http://tenant.test/.well-known/acme-challenge/a | x-tenant: other => v1 | sees no x-tenant
---
ingress: unchecked-tenant
annotations: {configuration-snippet: "proxy_set_header X-Tenant $remote_user;"}
#> http://unchecked-tenant.test/ | authorization: Basic dTpw => 503
---
ingress: asking
annotations: {auth-url: "http://v2.default.svc/check", auth-snippet: "proxy_set_header X-Want-Status 403;"}
#> http://asking.test/ => 403
---
ingress: harmless
annotations: {configuration-snippet: "proxy_buffering off;"}
#> http://harmless.test/ => v1
---
ingress: unknown
paths: [headers.test/unknown v2]
annotations: {configuration-snippet: "access_by_lua_block { ngx.exit(403) }"}
#> http://headers.test/unknown => 503
---
ingress: conditional
annotations: {configuration-snippet: "if ($http_x_key != sesame) { return 403; }"}
#> http://conditional.test/ => 503
---
ingress: unclosed
annotations: {configuration-snippet: 'deny all; more_set_headers "X-A: b;'}
#> http://unclosed.test/ => 503

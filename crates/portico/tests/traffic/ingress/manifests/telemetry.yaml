# The access log, and traces.
---
settings:
  log-format-escape-json: true
  log-format-upstream: >-
    {"asked": "$request_method $host$request_uri", "status": $status, "from": "$remote_addr", "agent": "$http_user_agent",
    "of": "$namespace/$ingress_name/$service_name", "text": "100%"}
  otlp-collector-host: 127.0.0.1
  otlp-collector-port: ${collector}
---
ingress: quiet
annotations: {enable-access-log: false, opentelemetry-operation-name: browse}
# nginx would send no such header. Portico's says that the request is not sampled.
#> http://quiet.test/ => v1 | sees has traceparent
---
ingress: traced
annotations: {enable-opentelemetry: true, opentelemetry-operation-name: checkout, rewrite-target: /new}
# nginx would log the path before its rewrite.
#> http://traced.test/a?x=1 | from 127.0.0.9 | user-agent: a "quoted" one => v1 | sees has traceparent

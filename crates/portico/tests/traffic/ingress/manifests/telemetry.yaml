# The access log, and traces.
---
settings:
  log-format-escape-json: true
  log-format-upstream: >-
    {"asked": "$request_method $host$request_uri", "status": $status, "from": "$remote_addr", "agent": "$http_user_agent",
    "of": "$namespace/$ingress_name/$service_name", "text": "100%"}
  otlp-collector-host: 127.0.0.1
  otlp-collector-port: ${collector}
  otel-sampler: AlwaysOn
---
ingress: quiet
annotations: {enable-access-log: false}
# nginx would send no such header. Its end says that the request is not sampled.
#> http://quiet.test/ => v1 | sees traceparent has -00
---
ingress: traced
annotations: {enable-opentelemetry: true, opentelemetry-operation-name: checkout}
#> http://traced.test/a?x=1 | from 127.0.0.9 | user-agent: a "quoted" one => v1 | sees has traceparent

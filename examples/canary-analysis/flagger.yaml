# For a Canary's `analysis.metrics[].templateRef`. Set `address` to your Prometheus.
apiVersion: flagger.app/v1beta1
kind: MetricTemplate
metadata:
  name: portico-error-percent
spec:
  provider: {type: prometheus, address: "http://prometheus-operated.monitoring:9090"}
  query: |
    100 * (sum(rate(envoy_route_requests_total{namespace="{{ namespace }}", backend="{{ service }}-canary", status_class="5xx"}[{{ interval }}])) or vector(0))
    / sum(rate(envoy_route_requests_total{namespace="{{ namespace }}", backend="{{ service }}-canary"}[{{ interval }}]))
---
apiVersion: flagger.app/v1beta1
kind: MetricTemplate
metadata:
  name: portico-p99-milliseconds
spec:
  provider: {type: prometheus, address: "http://prometheus-operated.monitoring:9090"}
  query: |
    histogram_quantile(0.99, sum by (le) (
      rate(envoy_route_request_duration_milliseconds_bucket{namespace="{{ namespace }}", backend="{{ service }}-canary"}[{{ interval }}])))

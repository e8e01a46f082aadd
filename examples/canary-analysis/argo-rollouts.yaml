# For a Rollout's `analysis.templates`. `backend` is its `canaryService`. Set `address` to your Prometheus.
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata:
  name: portico
spec:
  args:
    - name: namespace
    - name: backend
    - {name: window, value: 1m}
  metrics:
    - name: error-percent
      interval: 1m
      successCondition: len(result) > 0 && result[0] < 1
      provider:
        prometheus:
          address: http://prometheus-operated.monitoring:9090
          query: |
            100 * (sum(rate(envoy_route_requests_total{namespace="{{args.namespace}}", backend="{{args.backend}}", status_class="5xx"}[{{args.window}}])) or vector(0))
            / sum(rate(envoy_route_requests_total{namespace="{{args.namespace}}", backend="{{args.backend}}"}[{{args.window}}]))
    - name: p99-milliseconds
      interval: 1m
      successCondition: len(result) > 0 && result[0] < 500
      provider:
        prometheus:
          address: http://prometheus-operated.monitoring:9090
          query: |
            histogram_quantile(0.99, sum by (le) (
              rate(envoy_route_request_duration_milliseconds_bucket{namespace="{{args.namespace}}", backend="{{args.backend}}"}[{{args.window}}])))

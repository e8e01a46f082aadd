# For `promtool test rules`. Each test has series that must fire an alert beside series that must not, and lists all
# that fires.
rule_files: [../files/alerts.yaml]
tests:
  - name: the controllers vanish
    interval: 1m
    input_series:
      - {series: 'portico_leader{pod="a"}', values: 1x10 stale}
    promql_expr_test:
      - {expr: &firing 'sum without (alertstate, severity) (ALERTS{alertstate="firing"})', eval_time: 14m, exp_samples: []}
      - expr: *firing
        eval_time: 17m
        exp_samples: [{labels: '{alertname="PorticoControllerAbsent"}', value: 1}]

  - name: no leader, but not a handover
    interval: 1m
    input_series:
      - {series: 'portico_leader{job="bad", pod="a"}', values: 0x10}
      - {series: 'portico_leader{job="good", pod="a"}', values: 1x8 0 0}
      - {series: 'portico_leader{job="good", pod="b"}', values: 0x10}
    promql_expr_test:
      - expr: *firing
        eval_time: 10m
        exp_samples: [{labels: '{alertname="PorticoNoLeader", job="bad"}', value: 1}]

  - name: a watch is down, but not for want of a CRD
    interval: 1m
    input_series:
      - &leader {series: portico_leader, values: 1x90}
      - {series: 'portico_watch_up{kind="HTTPRoute"}', values: 0x10}
      - {series: 'portico_crd_missing{kind="HTTPRoute"}', values: 0x10}
      - {series: 'portico_watch_up{kind="Secret"}', values: 0x10}
      - {series: 'portico_watch_up{kind="Service"}', values: 1x10}
      - {series: 'portico_watch_up{kind="TCPRoute"}', values: 0x10}
      - {series: 'portico_crd_missing{kind="TCPRoute"}', values: 1x10}
    promql_expr_test:
      - expr: *firing
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="PorticoWatchDown", kind="HTTPRoute"}', value: 1}
          - {labels: '{alertname="PorticoWatchDown", kind="Secret"}', value: 1}

  - name: a new rejection, but not an old one
    interval: 1m
    input_series:
      - *leader
      - {series: 'portico_xds_rejections_total{type="listener"}', values: 0x25 1x5}
      - {series: 'portico_xds_rejections_total{type="routes"}', values: 0 1x30}
    promql_expr_test:
      - expr: *firing
        eval_time: 30m
        exp_samples: [{labels: '{alertname="PorticoConfigRejected", type="listener"}', value: 1}]

  - name: slow acks
    interval: 1m
    input_series:
      - *leader
      - {series: 'portico_xds_ack_duration_seconds_bucket{job="bad", le="4.096"}', values: 0+5x30}
      - {series: 'portico_xds_ack_duration_seconds_bucket{job="bad", le="8.192"}', values: 0+10x30}
      - {series: 'portico_xds_ack_duration_seconds_bucket{job="bad", le="+Inf"}', values: 0+10x30}
      - {series: 'portico_xds_ack_duration_seconds_bucket{job="good", le="4.096"}', values: 0+10x30}
      - {series: 'portico_xds_ack_duration_seconds_bucket{job="good", le="8.192"}', values: 0+10x30}
      - {series: 'portico_xds_ack_duration_seconds_bucket{job="good", le="+Inf"}', values: 0+10x30}
    promql_expr_test:
      - expr: *firing
        eval_time: 30m
        exp_samples: [{labels: '{alertname="PorticoSlowAcks", job="bad"}', value: 1}]

  - name: status writes fail, but not once or by conflict
    interval: 1m
    input_series:
      - *leader
      - {series: 'portico_status_writes_total{job="bad", result="failed"}', values: 0+1x20}
      - {series: 'portico_status_writes_total{job="good", result="failed"}', values: 0x17 1x2}
      - {series: 'portico_status_writes_total{job="good", result="conflict"}', values: 0+1x20}
    promql_expr_test:
      - expr: *firing
        eval_time: 20m
        exp_samples: [{labels: '{alertname="PorticoStatusWritesFailing", job="bad"}', value: 1}]

  - name: one replica cannot reach the store
    interval: 1m
    input_series:
      - *leader
      - {series: 'portico_rate_limit_store_up{job="bad", pod="a"}', values: 0x10}
      - {series: 'portico_rate_limit_store_up{job="bad", pod="b"}', values: 1x10}
      - {series: 'portico_rate_limit_store_up{job="good", pod="a"}', values: 1x10}
    promql_expr_test:
      - expr: *firing
        eval_time: 10m
        exp_samples: [{labels: '{alertname="PorticoRateLimitStoreDown", job="bad"}', value: 1}]

  - name: a proxy is disconnected, but not someone else's Envoy
    interval: 1m
    input_series:
      - *leader
      - {series: 'envoy_control_plane_connected_state{gateway="infra/bad", pod="a"}', values: 0x10}
      - {series: 'envoy_control_plane_connected_state{gateway="infra/bad", pod="b"}', values: 1x10}
      - {series: 'envoy_control_plane_connected_state{gateway="infra/good", pod="c"}', values: 1x10}
      - {series: 'envoy_control_plane_connected_state{pod="sidecar"}', values: 0x10}
    promql_expr_test:
      - expr: *firing
        eval_time: 10m
        exp_samples: [{labels: '{alertname="PorticoProxyDisconnected", gateway="infra/bad"}', value: 1}]

  - name: a route fails, but not a small share or a quiet route
    interval: 1m
    input_series:
      - *leader
      - {series: 'envoy_route_requests_total{gateway="infra/edge", namespace="shop", route="bad", status_class="2xx"}', values: 0+540x20}
      - {series: 'envoy_route_requests_total{gateway="infra/edge", namespace="shop", route="bad", status_class="5xx"}', values: 0+60x20}
      - {series: 'envoy_route_requests_total{gateway="infra/edge", namespace="shop", route="good", status_class="2xx"}', values: 0+6000x20}
      - {series: 'envoy_route_requests_total{gateway="infra/edge", namespace="shop", route="good", status_class="5xx"}', values: 0+60x20}
      - {series: 'envoy_route_requests_total{gateway="infra/edge", namespace="shop", route="quiet", status_class="5xx"}', values: 0+1x20}
    alert_rule_test:
      - alertname: PorticoRouteErrors
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, gateway: infra/edge, namespace: shop, route: bad}
            exp_annotations:
              summary: Route shop/bad answers with 5xx
              description: >-
                10% of its requests on infra/edge fail. Run `portico status --namespace shop`, and `portico explain URL`
                for a request that fails.

  - name: a backend has no endpoints, but not one that gets no requests
    interval: 1m
    input_series:
      - *leader
      - {series: 'envoy_cluster_membership_healthy{gateway="infra/edge", namespace="infra", envoy_cluster_name="shop/bad/80/71e0a991"}', values: 0x10}
      - {series: 'envoy_cluster_upstream_rq_xx{gateway="infra/edge", envoy_cluster_name="shop/bad/80/71e0a991", envoy_response_code_class="5"}', values: 0+1x10}
      - {series: 'envoy_cluster_membership_healthy{gateway="infra/edge", envoy_cluster_name="shop/good/80/71e0a991"}', values: 2x10}
      - {series: 'envoy_cluster_upstream_rq_xx{gateway="infra/edge", envoy_cluster_name="shop/good/80/71e0a991", envoy_response_code_class="5"}', values: 0+1x10}
      - {series: 'envoy_cluster_membership_healthy{gateway="infra/edge", envoy_cluster_name="shop/idle/80/71e0a991"}', values: 0x10}
    promql_expr_test:
      - expr: *firing
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="PorticoBackendWithoutEndpoints", gateway="infra/edge", namespace="shop", backend="bad"}', value: 1}

  # The clock starts at 0.
  - name: a certificate expires, but not one that was removed
    interval: 1m
    input_series:
      - *leader
      - {series: 'envoy_listener_ssl_certificate_expiration_unix_time_seconds{gateway="infra/edge", envoy_tls_certificate="shop/bad"}', values: 300000x70}
      - {series: 'envoy_listener_ssl_certificate_expiration_unix_time_seconds{gateway="infra/edge", envoy_tls_certificate="shop/good"}', values: 3000000x70}
      - {series: 'envoy_server_days_until_first_cert_expiring{gateway="infra/edge"}', values: 3x70}
      - {series: 'envoy_listener_ssl_certificate_expiration_unix_time_seconds{gateway="infra/other", envoy_tls_certificate="shop/removed"}', values: 300000x70}
      - {series: 'envoy_server_days_until_first_cert_expiring{gateway="infra/other"}', values: 34x70}
    promql_expr_test:
      - expr: *firing
        eval_time: 70m
        exp_samples:
          - {labels: '{alertname="PorticoCertificateExpiring", gateway="infra/edge", envoy_tls_certificate="shop/bad"}', value: 1}

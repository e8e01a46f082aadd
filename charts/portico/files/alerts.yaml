# A Prometheus rule file. It needs the labels that the chart's monitors give: `namespace`, `job` and `pod`, and on the
# proxies `gateway`, as NAMESPACE/NAME.
groups:
  - name: portico-controller
    rules:
      - alert: PorticoControllerAbsent
        expr: absent(portico_leader)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No Portico controller answers Prometheus
          description: >-
            Without one, proxies keep their last endpoints and new proxy pods do not become ready. If `portico status`
            answers, only the scraping is broken. Otherwise run `kubectl describe pods -A -l app.kubernetes.io/name=portico`.

      - alert: PorticoNoLeader
        expr: sum by (namespace, job) (portico_leader) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No replica of {{ $labels.namespace }}/{{ $labels.job }} leads
          description: >-
            Nothing writes status or makes proxies for new Gateways. `portico status` shows what waits, and the
            controller's log why it cannot take the Lease.

      # A kind whose CRD is not installed has no watch, and needs none.
      - alert: PorticoWatchDown
        expr: portico_watch_up == 0 unless on (job, instance, kind) portico_crd_missing == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.pod }} cannot watch {{ $labels.kind }}"
          description: >-
            It misses changes to that kind, so `portico status` may show an old state. The cause is in
            `kubectl logs -n {{ $labels.namespace }} {{ $labels.pod }}`.

      - alert: PorticoConfigRejected
        expr: sum by (namespace, job, type) (increase(portico_xds_rejections_total[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: Envoy rejected config of the type {{ $labels.type }}
          description: >-
            That piece stays out after this alert ends, and the rest is served. `portico status` names the object at fault.

      - alert: PorticoSlowAcks
        expr: histogram_quantile(0.99, sum by (namespace, job, le) (rate(portico_xds_ack_duration_seconds_bucket[5m]))) > 5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Changes are slow to reach the proxies
          description: >-
            The slowest 1% take {{ $value | humanizeDuration }} or more, so requests may go to pods that are gone.
            `portico status` shows which proxies lag.

      - alert: PorticoStatusWritesFailing
        expr: sum by (namespace, job) (rate(portico_status_writes_total{result="failed"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.job }} cannot write status"
          description: >-
            What kubectl shows of Gateways, routes and policies may be old. `portico status` has the present state, and
            the leader's log the API server's answer.

      - alert: PorticoRateLimitStoreDown
        expr: min by (namespace, job) (portico_rate_limit_store_up) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.job }} cannot reach Redis"
          description: >-
            Global rate limits are not counted: requests pass, or get 503 where a policy has `failClosed`.
            `portico explain URL` shows the limits that a request meets.

  - name: portico-proxies
    rules:
      - alert: PorticoProxyDisconnected
        expr: count by (gateway) (envoy_control_plane_connected_state{gateway!=""} == 0)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Proxies of {{ $labels.gateway }} have no controller
          description: >-
            {{ $value }} of them get no new config or endpoints. `portico status` shows those that are connected.

      # The floor keeps a few failures of a quiet route from counting.
      - alert: PorticoRouteErrors
        expr: |
          (sum by (gateway, namespace, route) (rate(envoy_route_requests_total{gateway!="", route!="", status_class="5xx"}[5m])) > 0.05)
          / sum by (gateway, namespace, route) (rate(envoy_route_requests_total{gateway!="", route!=""}[5m]))
          > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Route {{ $labels.namespace }}/{{ $labels.route }} answers with 5xx
          description: >-
            {{ $value | humanizePercentage }} of its requests on {{ $labels.gateway }} fail. Run
            `portico status --namespace {{ $labels.namespace }}`, and `portico explain URL` for a request that fails.

      # Only while requests fail, since a canary or an idle Service may have no pods on purpose.
      - alert: PorticoBackendWithoutEndpoints
        expr: |
          count by (gateway, namespace, backend) (label_replace(label_replace(
            envoy_cluster_membership_healthy{gateway!="", envoy_cluster_name=~".+/.+"} == 0
            and on (gateway, instance, envoy_cluster_name) rate(envoy_cluster_upstream_rq_xx{envoy_response_code_class="5"}[5m]) > 0,
            "namespace", "$1", "envoy_cluster_name", "([^/]*)/.*"),
            "backend", "$1", "envoy_cluster_name", "[^/]*/([^/]*)/.*"))
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Backend {{ $labels.namespace }}/{{ $labels.backend }} has no healthy endpoint
          description: >-
            Requests to it through {{ $labels.gateway }} fail. Look at its pods, and run
            `portico status --namespace {{ $labels.namespace }}`.

      # A removed certificate's series can linger, so the proxy must also say that one in use is expiring.
      - alert: PorticoCertificateExpiring
        expr: |
          min by (gateway, envoy_tls_certificate) (envoy_listener_ssl_certificate_expiration_unix_time_seconds{gateway!=""}) - time() < 7 * 86400
          and on (gateway) envoy_server_days_until_first_cert_expiring < 7
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Certificate {{ $labels.envoy_tls_certificate }} has less than a week left
          description: >-
            {{ $labels.gateway }} serves it. Renew it, or find out why its issuer has not. `portico status` names the listener.

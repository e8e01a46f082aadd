{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "portico.metadata" . | nindent 2 }}
spec:
  podSelector:
    {{- include "portico.selectorOfBoth" . | nindent 4 }}
  policyTypes: [Ingress]
  ingress:
    - ports:
        - port: xds
        - port: grpc
      from:
        - podSelector:
            matchLabels:
              app.kubernetes.io/managed-by: portico
              app.kubernetes.io/component: proxy
          {{- with include "portico.watched" . }}
          namespaceSelector:
            matchExpressions:
              - key: kubernetes.io/metadata.name
                operator: In
                values: {{ splitList " " . | toJson }}
          {{- else }}
          namespaceSelector: {}
          {{- end }}
    # The controller checks that the services are up.
    - ports:
        - port: grpc
      from:
        - podSelector:
            {{- include "portico.selectorOfBoth" . | nindent 12 }}
    {{- if .Values.adminApi.enabled }}
    # No selector can name the API server.
    - ports:
        - port: api
    {{- end }}
    - ports:
        - port: admin
      {{- with .Values.networkPolicy.metricsFrom }}
      from:
        {{- toYaml . | nindent 8 }}
      {{- end }}
{{- end }}

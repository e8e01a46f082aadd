{{- if (.Values.grafanaDashboard).enabled }}
{{- $values := .Values.grafanaDashboard }}
{{- $name := ternary (include "portico.uniqueName" .) (include "portico.name" .) (not (empty $values.namespace)) }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}-dashboard
  namespace: {{ $values.namespace | default .Release.Namespace | quote }}
  labels:
    {{- merge (include "portico.labels" . | fromYaml) ($values.labels | default (dict "grafana_dashboard" "1")) | toYaml | nindent 4 }}
  {{- with $values.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
data:
  portico.json: |
    {{- .Files.Get "files/grafana-dashboard.json" | trim | nindent 4 }}
{{- end }}

{{- if .Values.gatewayClass.create }}
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata:
  name: {{ .Values.gatewayClass.name | quote }}
  labels:
    {{- include "portico.labels" . | nindent 4 }}
spec:
  controllerName: {{ .Values.controllerName | quote }}
  {{- if .Values.gatewayClass.envoyProxy }}
  parametersRef:
    group: gateway.portico.dev
    kind: EnvoyProxy
    name: {{ include "portico.name" . }}
    namespace: {{ .Release.Namespace | quote }}
---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyProxy
metadata:
  {{- include "portico.metadata" . | nindent 2 }}
spec:
  {{- toYaml .Values.gatewayClass.envoyProxy | nindent 2 }}
  {{- end }}
{{- end }}

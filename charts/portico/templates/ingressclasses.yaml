{{- $ingress := .Values.ingress }}
{{- if $ingress.enabled }}
{{- range $ingress.classes }}
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata:
  name: {{ quote .name }}
  labels:
    {{- include "portico.labels" $ | nindent 4 }}
  {{- if .default }}
  annotations:
    ingressclass.kubernetes.io/is-default-class: "true"
  {{- end }}
spec:
  controller: {{ quote $ingress.controllerName }}
  {{- if .parameters }}
  parameters:
    apiGroup: gateway.portico.dev
    kind: IngressClassParameters
    name: {{ quote .name }}
    scope: Namespace
    namespace: {{ quote $.Release.Namespace }}
  {{- end }}
{{- end }}
{{- /* An adopted class finds its parameters by their name. */}}
{{- $names := list }}
{{- range concat $ingress.classes $ingress.adopt }}
{{- if has .name $names }}
{{- fail (printf "ingress.classes and ingress.adopt name the class %s twice" .name) }}
{{- end }}
{{- $names = append $names .name }}
{{- if .parameters }}
---
apiVersion: gateway.portico.dev/v1alpha1
kind: IngressClassParameters
metadata:
  name: {{ quote .name }}
  namespace: {{ quote $.Release.Namespace }}
  labels:
    {{- include "portico.labels" $ | nindent 4 }}
spec:
  {{- toYaml .parameters | nindent 2 }}
{{- end }}
{{- end }}
{{- end }}

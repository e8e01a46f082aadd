{{- define "portico.name" -}}
{{- $default := ternary .Release.Name (printf "%s-portico" .Release.Name) (contains "portico" .Release.Name) -}}
{{- .Values.fullnameOverride | default $default | trunc 63 | trimSuffix "-" -}}
{{- end }}

{{/* For what lies outside the release's namespace, where another release may have the same name. */}}
{{- define "portico.uniqueName" -}}
{{ include "portico.name" . }}.{{ .Release.Namespace }}
{{- end }}

{{- define "portico.serviceAccount" -}}
{{ .Values.serviceAccount.name | default (include "portico.name" .) }}
{{- end }}

{{- define "portico.selector" -}}
app.kubernetes.io/name: portico
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/component: controller
{{- end }}

{{/* Separated by spaces, and empty for all. */}}
{{- define "portico.watched" -}}
{{- $watched := .Values.watchNamespaces -}}
{{- if and $watched .Values.ingress.enabled }}{{ $watched = append $watched .Release.Namespace | uniq }}{{ end -}}
{{ join " " $watched }}
{{- end }}

{{- define "portico.servicesName" -}}
{{ include "portico.name" . | trunc 54 | trimSuffix "-" }}-services
{{- end }}

{{- define "portico.servicesSelector" -}}
app.kubernetes.io/name: portico-services
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/component: services
{{- end }}

{{/* The controller's pods or Service, and the services'. */}}
{{- define "portico.selectorOfBoth" -}}
matchLabels:
  app.kubernetes.io/instance: {{ .Release.Name | quote }}
matchExpressions:
  - key: app.kubernetes.io/name
    operator: In
    values: [portico, portico-services]
{{- end }}

{{- define "portico.labels" -}}
{{ include "portico.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" | trunc 63 | quote }}
{{- end }}

{{- define "portico.metadata" -}}
name: {{ include "portico.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "portico.labels" . | nindent 2 }}
{{- end }}

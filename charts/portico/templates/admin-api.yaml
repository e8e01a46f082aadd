{{- if and .Values.rbac.create .Values.adminApi.enabled .Values.adminApi.subjects }}
{{- $name := include "portico.name" . }}
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}.api
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "portico.labels" . | nindent 4 }}
rules:
  # One port of one Service, where port-forwarding would open every port of every pod.
  - apiGroups: [""]
    resources: [services/proxy]
    resourceNames: ["{{ $name }}:api"]
    verbs: [get]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [{{ $name }}-ca]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $name }}.api
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "portico.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ $name }}.api
subjects:
  {{- toYaml .Values.adminApi.subjects | nindent 2 }}
{{- end }}

{{/* What the controller may do, by scope. */}}

{{/* The kinds that an application's team writes. */}}
{{- define "portico.teamKinds" -}}
httproutes grpcroutes tlsroutes tcproutes udproutes listenersets backendtlspolicies
{{- end }}

{{- define "portico.policyKinds" -}}
securitypolicies envoyextensionpolicies backendtrafficpolicies clienttrafficpolicies
{{- end }}

{{- define "portico.rules.cluster" -}}
- apiGroups: [gateway.networking.k8s.io]
  resources: [gatewayclasses]
  verbs: [get, list, watch]
- apiGroups: [gateway.networking.k8s.io]
  resources: [gatewayclasses/status]
  verbs: [patch]
# Labels, for a listener's `allowedRoutes`.
- apiGroups: [""]
  resources: [namespaces]
  verbs: [list, watch]
# To pick up a CRD that is installed later.
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  verbs: [list, watch]
# To learn who a proxy is, and its zone.
- apiGroups: [authentication.k8s.io]
  resources: [tokenreviews]
  verbs: [create]
- apiGroups: [""]
  resources: [nodes]
  verbs: [get]
{{- if .Values.adminApi.enabled }}
# To learn what a user of the admin API may read, and which authority signs users' certificates.
- apiGroups: [authorization.k8s.io]
  resources: [subjectaccessreviews]
  verbs: [create]
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [extension-apiserver-authentication]
  verbs: [get]
{{- end }}
{{- if .Values.ingress.enabled }}
- apiGroups: [networking.k8s.io]
  resources: [ingressclasses]
  verbs: [get, list, watch]
{{- end }}
{{- end }}

{{- define "portico.rules.events" -}}
- apiGroups: [""]
  resources: [events]
  verbs: [get, create]
{{- end }}

{{- define "portico.rules.watched" -}}
{{- $kinds := prepend (include "portico.teamKinds" . | splitList " ") "gateways" -}}
{{- $policies := include "portico.policyKinds" . | splitList " " -}}
- apiGroups: [gateway.networking.k8s.io]
  resources: [{{ join ", " $kinds }}]
  verbs: [get, list, watch]
- apiGroups: [gateway.networking.k8s.io]
  resources: [{{ join "/status, " $kinds }}/status]
  verbs: [patch]
- apiGroups: [gateway.networking.k8s.io]
  resources: [referencegrants]
  verbs: [list, watch]
- apiGroups: [gateway.portico.dev]
  resources: [envoyproxies, httproutefilters, backends, {{ join ", " $policies }}]
  verbs: [get, list, watch]
- apiGroups: [gateway.portico.dev]
  resources: [{{ join "/status, " $policies }}/status]
  verbs: [patch]
- apiGroups: [""]
  resources: [secrets]
  verbs: [get, list, watch]
- apiGroups: [""]
  resources: [pods]
  verbs: [list, watch]
- apiGroups: [discovery.k8s.io]
  resources: [endpointslices]
  verbs: [list, watch]
{{- if .Values.ingress.enabled }}
- apiGroups: [networking.k8s.io]
  resources: [ingresses]
  verbs: [get, list, watch]
- apiGroups: [networking.k8s.io]
  resources: [ingresses/status]
  verbs: [patch]
- apiGroups: [gateway.portico.dev]
  resources: [ingressclassparameters]
  verbs: [get, list, watch]
{{- end }}
{{ include "portico.rules.events" . }}
# A Gateway's proxies.
- apiGroups: [""]
  resources: [serviceaccounts, services, configmaps]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [apps]
  resources: [deployments, daemonsets]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [autoscaling]
  resources: [horizontalpodautoscalers]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [policy]
  resources: [poddisruptionbudgets]
  verbs: [get, list, watch, create, patch, delete]
{{- end }}

{{- define "portico.rules.own" -}}
{{- $name := include "portico.name" . -}}
# The class's settings.
- apiGroups: [gateway.portico.dev]
  resources: [envoyproxies]
  verbs: [get, list, watch]
# RBAC cannot limit `create` by name.
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [""]
  resources: [configmaps, secrets]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [{{ $name }}]
  verbs: [get, list, watch, update]
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [{{ $name }}-rejections]
  verbs: [get, list, watch, update]
- apiGroups: [""]
  resources: [secrets]
  resourceNames: [{{ $name }}-xds-ca]
  verbs: [get, list, watch, update]
{{- if .Values.adminApi.enabled }}
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [{{ $name }}-ca]
  verbs: [get, update]
# The other replicas, whose proxies are part of a status.
- apiGroups: [discovery.k8s.io]
  resources: [endpointslices]
  verbs: [list]
{{- end }}
{{- end }}

{{/* A role and its binding. Takes `root`, `name`, `rules`, and `namespace` unless the role is cluster-wide. */}}
{{- define "portico.grant" }}
{{- $kind := ternary "ClusterRole" "Role" (empty .namespace) }}
{{- range $binding := list false true }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}{{ if $binding }}Binding{{ end }}
metadata:
  name: {{ $.name }}
  {{- with $.namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels:
    {{- include "portico.labels" $.root | nindent 4 }}
{{- if $binding }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ $.name }}
subjects:
  - kind: ServiceAccount
    name: {{ include "portico.serviceAccount" $.root }}
    namespace: {{ $.root.Release.Namespace | quote }}
{{- else }}
rules:
  {{- include (print "portico.rules." $.rules) $.root | nindent 2 }}
{{- end }}
{{- end }}
{{- end }}

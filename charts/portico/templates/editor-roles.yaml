{{- $routes := include "portico.teamKinds" . | splitList " " }}
{{- $policies := include "portico.policyKinds" . | splitList " " }}
{{- $read := list "get" "list" "watch" }}
{{- $write := concat $read (list "create" "update" "patch" "delete" "deletecollection") }}
{{- $gatewayApi := list "gateway.networking.k8s.io" }}
{{- $portico := list "gateway.portico.dev" }}
{{- $roles := dict }}
{{- if .Values.rbac.editors.routes }}
{{- $_ := set $roles "view" (list
  (dict "apiGroups" $gatewayApi "resources" (concat $routes (list "gateways" "referencegrants")) "verbs" $read)
  (dict "apiGroups" $portico "resources" (concat $policies (list "httproutefilters" "backends")) "verbs" $read)) }}
{{- $_ := set $roles "edit-routes" (list
  (dict "apiGroups" $gatewayApi "resources" $routes "verbs" $write)
  (dict "apiGroups" $portico "resources" (list "httproutefilters") "verbs" $write)) }}
{{- end }}
{{- if .Values.rbac.editors.policies }}
{{- $_ := set $roles "edit-policies" (list (dict "apiGroups" $portico "resources" (list "securitypolicies" "backendtrafficpolicies") "verbs" $write)) }}
{{- end }}
{{- if .Values.rbac.editors.extensionPolicies }}
{{- $_ := set $roles "edit-extensions" (list (dict "apiGroups" $portico "resources" (list "envoyextensionpolicies") "verbs" $write)) }}
{{- end }}
{{- range $role, $rules := $roles }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "portico.uniqueName" $ }}.{{ $role }}
  labels:
    {{- include "portico.labels" $ | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    {{- if eq $role "view" }}
    rbac.authorization.k8s.io/aggregate-to-view: "true"
    {{- end }}
rules:
  {{- toYaml $rules | nindent 2 }}
{{- end }}

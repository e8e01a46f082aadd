{{- if .Values.rbac.create }}
{{- $name := include "portico.uniqueName" . }}
{{- include "portico.grant" (dict "root" . "name" $name "rules" "cluster") }}
{{- include "portico.grant" (dict "root" . "name" (include "portico.name" .) "rules" "own" "namespace" .Release.Namespace) }}
{{- range include "portico.watched" . | splitList " " }}
{{- include "portico.grant" (dict "root" $ "name" (print $name ".watch") "rules" "watched" "namespace" .) }}
{{- end }}
{{- /* Events about a GatewayClass or an IngressClass, which have no namespace, go to `default`. */}}
{{- if and .Values.watchNamespaces (not (has "default" .Values.watchNamespaces)) }}
{{- include "portico.grant" (dict "root" . "name" (print $name ".events") "rules" "events" "namespace" "default") }}
{{- end }}
{{- end }}

{{- /* Templates, not crds/, because Helm never upgrades what is in that folder. */}}
{{- if .Values.crds.install }}
{{- $keep := dict "helm.sh/resource-policy" "keep" "argocd.argoproj.io/sync-options" "Delete=false,Prune=false,ServerSideApply=true" }}
{{- range regexSplit "(?m)^---\\r?$" (.Files.Get "files/crds.yaml") -1 }}
{{- $crd := fromYaml . }}
{{- $_ := set $crd.metadata "annotations" $keep }}
---
{{ toYaml $crd }}
{{- end }}
{{- end }}

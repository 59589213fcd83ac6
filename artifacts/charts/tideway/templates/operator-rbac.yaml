{{- if and (eq .Values.mode "operator") .Values.rbac.create }}
{{- /* The rules are generated from the operator's source. Those for its Lease are needed in one namespace only. */}}
{{- $own := list }}
{{- $everywhere := list }}
{{- range (.Files.Get "files/operator-role.yaml" | fromYaml).rules }}
{{- if has "coordination.k8s.io" .apiGroups }}
{{- $own = append $own . }}
{{- else }}
{{- $everywhere = append $everywhere . }}
{{- end }}
{{- end }}
{{- include "tideway.grant" (dict "root" . "rules" (toYaml $everywhere)) }}
{{- include "tideway.grant" (dict "root" . "namespace" .Release.Namespace "rules" (toYaml $own)) }}
{{- end }}

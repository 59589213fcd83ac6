{{- if and (eq .Values.mode "standalone") .Values.rbac.create }}
{{- include "tideway.grant" (dict "root" . "rules" (include "tideway.standalone.clusterRules" .)) }}
{{- include "tideway.grant" (dict "root" . "namespace" "tideway-system" "rules" (include "tideway.standalone.systemRules" .)) }}
{{- range .Values.standalone.probeSecrets }}
{{- if .namespace }}
{{- include "tideway.grant" (dict "root" $ "namespace" .namespace "suffix" (print ":" .name) "rules" (include "tideway.standalone.secretRule" .name)) }}
{{- end }}
{{- end }}
{{- end }}

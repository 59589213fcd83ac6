{{- define "tideway.operator.args" -}}
- --leader-elect-resource-namespace={{ .Release.Namespace }}
{{- end }}

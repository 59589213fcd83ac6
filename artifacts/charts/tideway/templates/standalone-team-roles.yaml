{{- if and (eq .Values.mode "standalone") .Values.rbac.create }}
{{- /* These add the scaling kinds to view, edit and admin. To install them itself, the process would need the right to escalate. */}}
{{- range .Files.Get "files/team-roles.yaml" | splitList "\n---\n" }}
{{- $role := fromYaml . }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ print (include "tideway.globalName" $) (trimPrefix "tideway" $role.metadata.name) | quote }}
  labels:
    {{- include "tideway.labels" $ | nindent 4 }}
    {{- toYaml $role.metadata.labels | nindent 4 }}
rules:
{{ toYaml $role.rules }}
{{- end }}
{{- end }}

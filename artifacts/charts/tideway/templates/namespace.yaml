{{- /* The Lease is in tideway-system wherever the release is. The namespace may be shared, so it is never deleted. */}}
{{- if and (eq .Values.mode "standalone") (ne .Release.Namespace "tideway-system") (not (lookup "v1" "Namespace" "" "tideway-system")) }}
apiVersion: v1
kind: Namespace
metadata:
  name: tideway-system
  annotations: {helm.sh/resource-policy: keep}
{{- end }}

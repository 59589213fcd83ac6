{{/* The name of the release's objects. It leaves room for a suffix within a Service's 63 characters. */}}
{{- define "tideway.name" -}}
{{- $release := .Release.Name | replace "." "-" -}}
{{- if gt (len $release) 44 -}}
{{- $release = printf "%s-%s" (trunc 35 $release) (sha256sum .Release.Name | trunc 8) -}}
{{- end -}}
{{ $release }}-{{ .Values.mode }}
{{- end }}

{{/* The name of those outside its namespace, where another release may have the same name. */}}
{{- define "tideway.globalName" -}}
{{ include "tideway.name" . }}:{{ .Release.Namespace }}
{{- end }}

{{- define "tideway.selector" -}}
app.kubernetes.io/name: tideway
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/component: {{ .Values.mode }}
{{- end }}

{{- define "tideway.labels" -}}
{{ include "tideway.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | replace "+" "_" | trunc 63 | trimAll "-._" | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "tideway.metadata" -}}
name: {{ include "tideway.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels: {{- include "tideway.labels" . | nindent 2 }}
{{- end }}

{{- define "tideway.image" -}}
{{- with .Values.image -}}
{{ .repository }}{{ if .digest }}@{{ .digest }}{{ else }}:{{ .tag | default $.Chart.AppVersion }}{{ end }}
{{- end -}}
{{- end }}

{{/* These two are empty unless the webhook is served. */}}
{{- define "tideway.webhookURL" -}}
{{- if ne .Values.mode "standalone" -}}
{{- else if .Values.standalone.webhookURL -}}
{{ .Values.standalone.webhookURL }}
{{- else if .Values.standalone.webhook -}}
https://{{ include "tideway.name" . }}-webhook.{{ .Release.Namespace }}.svc:9443
{{- end -}}
{{- end }}

{{- define "tideway.webhookPort" -}}
{{ include "tideway.webhookURL" . | regexFind "[0-9]+$" }}
{{- end }}

{{/*
Gives the ServiceAccount .rules, in .namespace or without that in the whole cluster. .root is the chart's context, and
.suffix tells two grants in one namespace apart.
*/}}
{{- define "tideway.grant" }}
{{- $kind := ternary "ClusterRole" "Role" (empty .namespace) }}
{{- $name := print (include "tideway.globalName" .root) (.suffix | default "") }}
{{- range $object := list $kind (print $kind "Binding") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $object }}
metadata:
  name: {{ $name | quote }}
  {{- with $.namespace }}
  namespace: {{ . | quote }}
  {{- end }}
  labels: {{- include "tideway.labels" $.root | nindent 4 }}
{{- if eq $object $kind }}
rules:
{{ trim $.rules }}
{{- if and (empty $.namespace) $.root.Values.rbac.extraRules }}
{{ toYaml $.root.Values.rbac.extraRules }}
{{- end }}
{{- else }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $name | quote }}}
subjects:
- {kind: ServiceAccount, name: {{ include "tideway.name" $.root }}, namespace: {{ $.root.Release.Namespace | quote }}}
{{- end }}
{{- end }}
{{- end }}

{{/* The rules for electing a leader by the Lease of this name. RBAC cannot limit a plain create to a name. */}}
{{- define "tideway.leaseRules" -}}
- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
- {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [{{ . }}], verbs: [get, update]}
{{- end }}

{{/* The rules for what a FederatedHPA reads, and with .drains for a drain's POST and its cancellation's DELETE. */}}
{{- define "tideway.podRules" -}}
- {apiGroups: [""], resources: [pods], verbs: [list]}
- {apiGroups: [metrics.k8s.io], resources: [pods], verbs: [list]}
- {apiGroups: [custom.metrics.k8s.io, external.metrics.k8s.io], resources: ["*"], verbs: [get, list]}
{{- if .drains }}
- {apiGroups: [""], resources: [pods], verbs: [get]}
- {apiGroups: [""], resources: [pods/proxy], verbs: [create, delete]}
{{- end }}
{{- end }}

{{/* Takes the name of a pair of policies. */}}
{{- define "tideway.downscaleRules" -}}
# Two policies refuse a decrease that would skip the last-moment call, unless a webhook makes that call.
- {apiGroups: [admissionregistration.k8s.io], resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations], verbs: [list, watch]}
- apiGroups: [admissionregistration.k8s.io]
  resources: [validatingadmissionpolicies, validatingadmissionpolicybindings]
  resourceNames: [{{ . }}.tideway.io, {{ . }}-scale.tideway.io]
  verbs: [create, patch]
{{- end }}

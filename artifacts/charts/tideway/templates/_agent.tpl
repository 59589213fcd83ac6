{{- define "tideway.agent.args" -}}
- --namespace={{ .Release.Namespace }}
{{- with .Values.agent.tokenLifetime }}
- --token-lifetime={{ . }}
{{- end }}
{{- end }}

{{- define "tideway.agent.clusterRules" -}}
{{- $values := .Values.agent -}}
{{- $apply := "[get, list, watch, create, patch, delete]" -}}
# What the hub propagates.
- {apiGroups: [""], resources: [namespaces{{ if $values.secrets }}, secrets{{ end }}], verbs: {{ $apply }}}
{{- range concat ($values.kinds | default list) ($values.extraKinds | default list) }}
- {apiGroups: [{{ quote .group }}], resources: [{{ quote .resource }}], verbs: {{ $apply }}}
- {apiGroups: [{{ quote .group }}], resources: [{{ .resource }}/scale], verbs: [get]}
{{- end }}
# Capacity is summed from nodes and pods.
- {apiGroups: [""], resources: [nodes, pods], verbs: [list, watch]}
# An Event says why a pod was refused.
- {apiGroups: [""], resources: [events], verbs: [list]}
{{ include "tideway.podRules" $values }}
{{- if $values.drains }}
{{ include "tideway.downscaleRules" "prepare-downscale-copies" }}
{{- end }}
{{- include "tideway.agent.impersonationRules" ($values.impersonate | default dict) }}
{{- end }}

{{/* For the hub's proxy. An empty list gives no rule, since one without names would be for everybody. */}}
{{- define "tideway.agent.impersonationRules" -}}
{{- if .all }}
- {apiGroups: [""], resources: [users, groups, serviceaccounts], verbs: [impersonate]}
{{- end }}
{{- with .users }}
- {apiGroups: [""], resources: [users], resourceNames: {{ toJson . }}, verbs: [impersonate]}
{{- end }}
{{- $groups := .groups | default list }}
{{- range .serviceAccountNamespaces }}
{{- $groups = concat $groups (list "system:serviceaccounts" (print "system:serviceaccounts:" .)) }}
{{- end }}
{{- with uniq $groups }}
- {apiGroups: [""], resources: [groups], resourceNames: {{ toJson . }}, verbs: [impersonate]}
{{- end }}
{{- end }}

{{- define "tideway.agent.serviceAccountRules" -}}
- {apiGroups: [""], resources: [serviceaccounts], verbs: [impersonate]}
{{- end }}

{{- define "tideway.agent.ownRules" -}}
{{ include "tideway.leaseRules" "tideway-agent" }}
- {apiGroups: [""], resources: [events], verbs: [create, patch]}
- {apiGroups: [""], resources: [secrets], resourceNames: [tideway-agent], verbs: [get, update]}
{{- end }}

{{/* For Watchdogs. */}}
{{- define "tideway.agent.nodeLeaseRules" -}}
- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [list]}
{{- end }}

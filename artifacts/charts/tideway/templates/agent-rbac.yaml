{{- if and (eq .Values.mode "agent") .Values.rbac.create }}
{{- include "tideway.grant" (dict "root" . "rules" (include "tideway.agent.clusterRules" .)) }}
{{- include "tideway.grant" (dict "root" . "namespace" .Release.Namespace "rules" (include "tideway.agent.ownRules" .)) }}
{{- include "tideway.grant" (dict "root" . "namespace" "kube-node-lease" "rules" (include "tideway.agent.nodeLeaseRules" .)) }}
{{- range (.Values.agent.impersonate | default dict).serviceAccountNamespaces }}
{{- include "tideway.grant" (dict "root" $ "namespace" . "suffix" ":impersonate" "rules" (include "tideway.agent.serviceAccountRules" $)) }}
{{- end }}
{{- end }}

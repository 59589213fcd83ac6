{{- define "tideway.standalone.args" -}}
{{- with .Values.standalone.cronHPATimeZone }}
- --cronhpa-time-zone={{ . }}
{{- end }}
{{- if .Values.standalone.takeOverFromRolloutOperator }}
- --take-over-from-rollout-operator
{{- end }}
{{- with include "tideway.webhookURL" . }}
- {{ print "--webhook-url=" . | quote }}
{{- end }}
{{- end }}

{{- define "tideway.standalone.clusterRules" -}}
{{- $values := .Values.standalone -}}
# It installs its own kinds and admission policies. Server-side apply lets RBAC limit even their creation by name.
- {apiGroups: [""], resources: [namespaces], resourceNames: [tideway-system], verbs: [get]}
- {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [get, list, watch]}
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  resourceNames:
  - calendars.scaling.tideway.io
  - clusterscalingfreezes.scaling.tideway.io
  - clusterscalingplans.scaling.tideway.io
  - cronfederatedhpas.autoscaling.karmada.io
  - cronhpas.extensions.tkestack.io
  - federatedhpas.autoscaling.karmada.io
  - replicatemplates.rollout-operator.grafana.com
  - scalingfreezes.scaling.tideway.io
  - scalingpins.scaling.tideway.io
  - scalingplans.scaling.tideway.io
  - watchdogs.scaling.tideway.io
  verbs: [create, patch]
- apiGroups: [admissionregistration.k8s.io]
  resources: [validatingadmissionpolicies, validatingadmissionpolicybindings]
  resourceNames:
  - cluster-plan-namespaces.tideway.io
  - cluster-plan-rights.tideway.io
  - federated-hpas.tideway.io
  - freeze-cronfederatedhpas.tideway.io
  - freeze-cronhpas.tideway.io
  - freeze-federatedhpas.tideway.io
  - freeze-scalingplans.tideway.io
  - freeze-watchdogs.tideway.io
  - no-downscale.tideway.io
  - no-downscale-deployments.tideway.io
  - no-downscale-replicasets.tideway.io
  - no-downscale-statefulsets.tideway.io
  - one-off-windows.tideway.io
  - pin-freeze-rights.tideway.io
  - scaling-rights.tideway.io
  - watchdog-probes.tideway.io
  - watchdog-secrets.tideway.io
  verbs: [get, create, patch]
{{ include "tideway.downscaleRules" "prepare-downscale" }}
# It fills in its webhook's registration, or without a webhook removes an earlier one.
- apiGroups: [admissionregistration.k8s.io]
  resources: [validatingwebhookconfigurations]
  resourceNames: [cron-rules.tideway.io]
  verbs: [get, {{ if include "tideway.webhookURL" . }}update{{ else }}delete{{ end }}]
{{- if include "tideway.webhookURL" . }}
# The webhook's warnings replace those of an admission policy.
- {apiGroups: [admissionregistration.k8s.io], resources: [validatingadmissionpolicybindings], resourceNames: [one-off-windows.tideway.io], verbs: [delete]}
{{- end }}
# The sources of a count. A patch writes their annotations and finalizers.
- {apiGroups: [autoscaling.karmada.io], resources: [cronfederatedhpas], verbs: [get, list, watch, patch]}
- {apiGroups: [autoscaling.karmada.io], resources: [cronfederatedhpas/status], verbs: [update]}
- {apiGroups: [autoscaling.karmada.io], resources: [federatedhpas], verbs: [get, list, watch, patch]}
- {apiGroups: [autoscaling.karmada.io], resources: [federatedhpas/status], verbs: [patch]}
- {apiGroups: [extensions.tkestack.io], resources: [cronhpas], verbs: [get, list, watch, patch]}
- {apiGroups: [extensions.tkestack.io], resources: [cronhpas/status], verbs: [update]}
- {apiGroups: [rollout-operator.grafana.com], resources: [replicatemplates], verbs: [get, list, watch, patch]}
- {apiGroups: [rollout-operator.grafana.com], resources: [replicatemplates/status], verbs: [patch]}
- {apiGroups: [scaling.tideway.io], resources: [scalingplans, watchdogs], verbs: [list, watch, patch]}
# Only those who may get a kind can make it an admission policy's parameter.
- {apiGroups: [scaling.tideway.io], resources: [scalingplans, watchdogs], verbs: [get]}
- {apiGroups: [scaling.tideway.io], resources: [calendars], verbs: [list, watch]}
- {apiGroups: [scaling.tideway.io], resources: [scalingplans/status, watchdogs/status, calendars/status], verbs: [update]}
- {apiGroups: [scaling.tideway.io], resources: [scalingpins], verbs: [list, watch, patch]}
- {apiGroups: [scaling.tideway.io], resources: [scalingfreezes, clusterscalingfreezes], verbs: [list, watch]}
- {apiGroups: [scaling.tideway.io], resources: [scalingpins/status, scalingfreezes/status, clusterscalingfreezes/status], verbs: [update]}
# A ClusterScalingPlan keeps a ScalingPlan in each namespace that it selects.
- {apiGroups: [""], resources: [namespaces], verbs: [list, watch]}
- {apiGroups: [scaling.tideway.io], resources: [clusterscalingplans], verbs: [list, watch, patch]}
- {apiGroups: [scaling.tideway.io], resources: [clusterscalingplans/status], verbs: [update]}
- {apiGroups: [scaling.tideway.io], resources: [scalingplans], verbs: [create, delete]}
# The targets. A count and its record are one patch, so /scale would not do.
- {apiGroups: [apps], resources: [deployments, statefulsets, replicasets], verbs: [get, list, watch, patch]}
- {apiGroups: [""], resources: [replicationcontrollers], verbs: [get, list, watch, patch]}
- {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [get, list, watch, patch]}
- {apiGroups: [batch], resources: [cronjobs], verbs: [get, list, watch, patch]}
{{- range $values.extraKinds }}
- {apiGroups: [{{ quote .group }}], resources: [{{ quote .resource }}], verbs: [get, list, watch, patch]}
- {apiGroups: [{{ quote .group }}], resources: [{{ .resource }}/scale], verbs: [get, patch]}
- {apiGroups: [{{ quote .group }}], resources: [{{ .resource }}/status], verbs: [patch]}
{{- end }}
- {apiGroups: [""], resources: [events], verbs: [create, patch]}
# A FederatedHPA finds its pods by the selector in /scale.
- {apiGroups: [apps], resources: [deployments/scale, statefulsets/scale, replicasets/scale], verbs: [get]}
- {apiGroups: [""], resources: [replicationcontrollers/scale], verbs: [get]}
- {apiGroups: [rollout-operator.grafana.com], resources: [replicatemplates/scale], verbs: [get]}
{{ include "tideway.podRules" $values }}
{{- if $values.probeSecrets }}
# It records the server that a Watchdog's kubeconfig may lead to.
- {apiGroups: [scaling.tideway.io], resources: [watchdogs/probe], verbs: [create]}
# A Watchdog that probes another cluster consults Gardener's kinds where they are served.
- {apiGroups: [machine.sapcloud.io], resources: [machines], verbs: [list, watch]}
- {apiGroups: [extensions.gardener.cloud], resources: [clusters], verbs: [list, watch]}
{{- end }}
{{- range $values.probeSecrets }}
{{- if not .namespace }}
{{ include "tideway.standalone.secretRule" .name }}
{{- end }}
{{- end }}
{{- end }}

{{- define "tideway.standalone.secretRule" -}}
- {apiGroups: [""], resources: [secrets], resourceNames: [{{ quote . }}], verbs: [get]}
{{- end }}

{{- define "tideway.standalone.systemRules" -}}
{{ include "tideway.leaseRules" "tideway-hub" }}
{{- if include "tideway.webhookURL" . }}
- {apiGroups: [""], resources: [secrets], resourceNames: [tideway-webhook], verbs: [get, update]}
{{- end }}
{{- end }}

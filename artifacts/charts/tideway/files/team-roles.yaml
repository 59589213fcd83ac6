# What a team may do with the kinds that scale workloads. Kubernetes adds view's rules to edit, and edit's to admin.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tideway:scaling-view
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
- {apiGroups: [autoscaling.karmada.io], resources: [cronfederatedhpas, federatedhpas], verbs: [get, list, watch]}
- {apiGroups: [extensions.tkestack.io], resources: [cronhpas], verbs: [get, list, watch]}
- {apiGroups: [rollout-operator.grafana.com], resources: [replicatemplates, replicatemplates/scale], verbs: [get, list, watch]}
# Calendars have no namespace, so only a ClusterRoleBinding gives them.
- {apiGroups: [scaling.tideway.io], resources: [calendars, scalingplans, watchdogs], verbs: [get, list, watch]}
- {apiGroups: [scaling.tideway.io], resources: [clusterscalingplans], verbs: [get, list, watch]}
- {apiGroups: [scaling.tideway.io], resources: [clusterscalingfreezes, scalingfreezes, scalingpins], verbs: [get, list, watch]}
---
# No status, since Tideway acts on those of plans and Watchdogs, and not watchdogs/probe. The admission policies
# scaling-rights.tideway.io and pin-freeze-rights.tideway.io keep these kinds from scaling what their author may not.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tideway:scaling-edit
  labels:
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
- {apiGroups: [autoscaling.karmada.io], resources: [cronfederatedhpas, federatedhpas], verbs: [create, update, patch, delete, deletecollection]}
- {apiGroups: [extensions.tkestack.io], resources: [cronhpas], verbs: [create, update, patch, delete, deletecollection]}
- {apiGroups: [rollout-operator.grafana.com], resources: [replicatemplates], verbs: [create, update, patch, delete, deletecollection]}
- {apiGroups: [rollout-operator.grafana.com], resources: [replicatemplates/scale], verbs: [update, patch]}
- {apiGroups: [scaling.tideway.io], resources: [scalingplans, watchdogs], verbs: [create, update, patch, delete, deletecollection]}
- {apiGroups: [scaling.tideway.io], resources: [scalingfreezes, scalingpins], verbs: [create, update, patch, delete, deletecollection]}

# Refuses to lower the count of a workload that is labelled grafana.com/no-downscale=true.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: no-downscale.tideway.io
spec:
  failurePolicy: Ignore
  matchConstraints:
    objectSelector:
      matchLabels: {grafana.com/no-downscale: "true"}
    resourceRules:
    - {apiGroups: [apps], apiVersions: [v1], operations: [UPDATE], resources: [statefulsets, deployments, replicasets]}
  validations:
  - expression: "oldObject.metadata.?labels[?'grafana.com/no-downscale'].orValue('') != 'true' || object.spec.replicas >= oldObject.spec.replicas"
    message: the label grafana.com/no-downscale forbids lowering spec.replicas; remove the label first
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: no-downscale.tideway.io
spec:
  policyName: no-downscale.tideway.io
  validationActions: [Deny]
---
# A Scale has no labels, so for each kind the labelled workloads of the namespace come in as parameters.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: no-downscale-statefulsets.tideway.io
spec:
  failurePolicy: Ignore
  paramKind: {apiVersion: apps/v1, kind: StatefulSet}
  matchConstraints:
    resourceRules:
    - {apiGroups: [apps], apiVersions: [v1], operations: [UPDATE], resources: [statefulsets/scale]}
  validations:
  - expression: "params.metadata.name != request.name || object.spec.?replicas.orValue(0) >= oldObject.spec.?replicas.orValue(0)"
    message: the label grafana.com/no-downscale forbids lowering spec.replicas; remove the label first
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: no-downscale-statefulsets.tideway.io
spec:
  policyName: no-downscale-statefulsets.tideway.io
  validationActions: [Deny]
  paramRef:
    parameterNotFoundAction: Allow
    selector:
      matchLabels: {grafana.com/no-downscale: "true"}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: no-downscale-deployments.tideway.io
spec:
  failurePolicy: Ignore
  paramKind: {apiVersion: apps/v1, kind: Deployment}
  matchConstraints:
    resourceRules:
    - {apiGroups: [apps], apiVersions: [v1], operations: [UPDATE], resources: [deployments/scale]}
  validations:
  - expression: "params.metadata.name != request.name || object.spec.?replicas.orValue(0) >= oldObject.spec.?replicas.orValue(0)"
    message: the label grafana.com/no-downscale forbids lowering spec.replicas; remove the label first
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: no-downscale-deployments.tideway.io
spec:
  policyName: no-downscale-deployments.tideway.io
  validationActions: [Deny]
  paramRef:
    parameterNotFoundAction: Allow
    selector:
      matchLabels: {grafana.com/no-downscale: "true"}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: no-downscale-replicasets.tideway.io
spec:
  failurePolicy: Ignore
  paramKind: {apiVersion: apps/v1, kind: ReplicaSet}
  matchConstraints:
    resourceRules:
    - {apiGroups: [apps], apiVersions: [v1], operations: [UPDATE], resources: [replicasets/scale]}
  validations:
  - expression: "params.metadata.name != request.name || object.spec.?replicas.orValue(0) >= oldObject.spec.?replicas.orValue(0)"
    message: the label grafana.com/no-downscale forbids lowering spec.replicas; remove the label first
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: no-downscale-replicasets.tideway.io
spec:
  policyName: no-downscale-replicasets.tideway.io
  validationActions: [Deny]
  paramRef:
    parameterNotFoundAction: Allow
    selector:
      matchLabels: {grafana.com/no-downscale: "true"}

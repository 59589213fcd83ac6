# What a CRD's own rules cannot see: an object's namespace and labels.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: propagation-policies.tideway.io
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: [policy.karmada.io]
      apiVersions: ["*"]
      operations: [CREATE, UPDATE]
      resources: [propagationpolicies, clusterpropagationpolicies]
  variables:
  - name: idLabel
    expression: "request.kind.kind.lowerAscii() + '.karmada.io/permanent-id'"
  validations:
  - expression: >-
      request.kind.kind != 'PropagationPolicy' ||
      (oldObject != null && object.spec.resourceSelectors == oldObject.spec.resourceSelectors) ||
      object.spec.resourceSelectors.all(s, s.?namespace.orValue('') in ['', request.namespace])
    message: >-
      spec.resourceSelectors: a PropagationPolicy selects only in its own namespace; remove the selector's
      namespace, or use a ClusterPropagationPolicy
  # Dropping the label is allowed, as a replacement by a manifest does: the hub puts it back.
  - expression: >-
      oldObject == null || !oldObject.metadata.?labels[?variables.idLabel].hasValue() ||
      !object.metadata.?labels[?variables.idLabel].hasValue() ||
      object.metadata.labels[variables.idLabel] == oldObject.metadata.labels[variables.idLabel]
    messageExpression: "'metadata.labels: ' + variables.idLabel + ' cannot change; leave it out of the manifest'"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: propagation-policies.tideway.io
spec:
  policyName: propagation-policies.tideway.io
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: deletion-protection.tideway.io
spec:
  matchConstraints:
    objectSelector:
      matchLabels:
        resourcetemplate.karmada.io/deletion-protected: Always
    resourceRules:
    - apiGroups: ["*"]
      apiVersions: ["*"]
      operations: [DELETE]
      resources: ["*"]
  validations:
  - expression: "false"
    reason: Forbidden
    message: This resource is protected; to delete it, first remove its label resourcetemplate.karmada.io/deletion-protected
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: deletion-protection.tideway.io
spec:
  policyName: deletion-protection.tideway.io
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: enforced-policies.tideway.io
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: [policy.karmada.io]
      apiVersions: ["*"]
      operations: [CREATE, UPDATE]
      resources: [propagationpolicies, clusterpropagationpolicies, overridepolicies, clusteroverridepolicies]
  matchConditions:
  - name: mark-changed
    expression: >-
      object.metadata.?annotations[?'tideway.io/enforced'].hasValue() && (oldObject == null ||
      object.metadata.?annotations[?'tideway.io/enforced'] != oldObject.metadata.?annotations[?'tideway.io/enforced'])
  validations:
  - expression: "request.kind.kind.startsWith('Cluster')"
    message: "metadata.annotations: only a ClusterPropagationPolicy or a ClusterOverridePolicy can have tideway.io/enforced; remove it"
  - expression: "object.metadata.annotations['tideway.io/enforced'] in ['true', 'false']"
    message: 'metadata.annotations: tideway.io/enforced must be "true" or "false"'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: enforced-policies.tideway.io
spec:
  policyName: enforced-policies.tideway.io
  validationActions: [Deny]

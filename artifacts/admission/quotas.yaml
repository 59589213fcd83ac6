# That the assignments add up to no more than the whole is checked by the webhook, and shown in a condition.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: federated-quotas.tideway.io
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: [policy.karmada.io]
      apiVersions: ["*"]
      operations: [CREATE, UPDATE]
      resources: [federatedresourcequotas]
  matchConditions:
  - name: spec-changed
    expression: "oldObject == null || object.spec != oldObject.spec"
  validations:
  - expression: "object.spec.overall.all(r, !quantity(string(object.spec.overall[r])).isLessThan(quantity('0')))"
    message: "spec.overall: no amount may be negative"
  - expression: >-
      object.spec.?staticAssignments.orValue([]).all(a, a.hard.all(r, r in object.spec.overall &&
      !quantity(string(a.hard[r])).isGreaterThan(quantity(string(object.spec.overall[r])))))
    message: "spec.staticAssignments: every resource must be in spec.overall, and may not exceed it"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: federated-quotas.tideway.io
spec:
  policyName: federated-quotas.tideway.io
  validationActions: [Deny]

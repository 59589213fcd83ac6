# Nothing is ignored silently.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: federated-hpas.tideway.io
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: [autoscaling.karmada.io]
      apiVersions: ["*"]
      operations: [CREATE]
      resources: [federatedhpas]
  validations:
  - expression: "false"
    message: cron rules can set a FederatedHPA's bounds, but this version does not scale its workload
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: federated-hpas.tideway.io
spec:
  policyName: federated-hpas.tideway.io
  validationActions: [Warn]

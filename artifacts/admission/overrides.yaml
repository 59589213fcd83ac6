# What the schema of an override policy cannot say.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: override-policies.tideway.io
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: [policy.karmada.io]
      apiVersions: ["*"]
      operations: [CREATE, UPDATE]
      resources: [overridepolicies, clusteroverridepolicies]
  matchConditions:
  - name: spec-changed
    expression: "oldObject == null || object.spec != oldObject.spec"
  variables:
  - name: overriders
    expression: "object.spec.?overrideRules.orValue([]).map(r, r.overriders) + [?object.spec.?overriders]"
  validations:
  - expression: "request.kind.kind != 'OverridePolicy' || object.spec.?resourceSelectors.orValue([]).all(s, s.?namespace.orValue('') in ['', request.namespace])"
    message: "spec.resourceSelectors: an OverridePolicy selects only in its own namespace; remove the selector's namespace, or use a ClusterOverridePolicy"
  - expression: >-
      variables.overriders.all(o, o.?labelsOverrider.orValue([]).all(l, l.value.all(k,
      !format.qualifiedName().validate(k).hasValue() && !format.labelValue().validate(l.value[k]).hasValue())))
    message: "labelsOverrider: every key and value must be valid for a label"
  - expression: >-
      variables.overriders.all(o, o.?annotationsOverrider.orValue([]).all(a, a.value.all(k,
      !format.qualifiedName().validate(k.lowerAscii()).hasValue())))
    message: "annotationsOverrider: every key must be valid for an annotation"
  - expression: "variables.overriders.all(o, o.?fieldOverrider.orValue([]).all(f, (size(f.?json.orValue([])) > 0) != (size(f.?yaml.orValue([])) > 0)))"
    message: "fieldOverrider: set exactly one of json and yaml"
  - expression: >-
      variables.overriders.all(o, o.?fieldOverrider.orValue([]).all(f, (f.?json.orValue([]) + f.?yaml.orValue([])).all(p,
      has(p.value) == (p.operator != 'remove'))))
    message: "fieldOverrider: add and replace need a value, and remove takes none"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: override-policies.tideway.io
spec:
  policyName: override-policies.tideway.io
  validationActions: [Deny]

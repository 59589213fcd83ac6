# The metrics and the behaviour are Kubernetes' own types, whose schemas carry no rules.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: federated-hpas.tideway.io
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: [autoscaling.karmada.io]
      apiVersions: ["*"]
      operations: [CREATE, UPDATE]
      resources: [federatedhpas]
  # An invalid object that got in earlier can still be annotated, and have its bounds set.
  matchConditions:
  - name: metrics-or-behavior-changed
    expression: "oldObject == null || object.spec.?metrics != oldObject.spec.?metrics || object.spec.?behavior != oldObject.spec.?behavior"
  variables:
  - name: sources
    expression: "{'Resource': 'resource', 'ContainerResource': 'containerResource', 'Pods': 'pods', 'Object': 'object', 'External': 'external'}"
  - name: metrics
    expression: "object.spec.?metrics.orValue([])"
  - name: targets
    expression: >-
      variables.metrics.filter(m, m.type in variables.sources && variables.sources[m.type] in m).map(m,
      {'of': dyn(m.type), 'target': dyn(m[variables.sources[m.type]].target)})
  - name: directions
    expression: "[?object.spec.?behavior.scaleUp, ?object.spec.?behavior.scaleDown]"
  validations:
  - expression: "variables.metrics.all(m, m.type in variables.sources && variables.sources[m.type] in m && size(m) == 2)"
    message: "spec.metrics: type must be Resource, ContainerResource, Pods, Object or External, and only the source of that name may be set"
  - expression: "variables.targets.all(t, !t.of.endsWith('Resource') || has(t.target.averageUtilization) != has(t.target.averageValue))"
    message: "spec.metrics: the target of a resource needs exactly one of averageUtilization and averageValue"
  - expression: "variables.targets.all(t, t.of != 'Pods' || has(t.target.averageValue))"
    message: "spec.metrics: the target of a Pods metric needs averageValue"
  - expression: "variables.targets.all(t, !(t.of in ['Object', 'External']) || has(t.target.value) || has(t.target.averageValue))"
    message: "spec.metrics: the target of an Object or External metric needs value or averageValue"
  - expression: >-
      variables.targets.all(t, [?t.target.?averageUtilization, ?t.target.?averageValue, ?t.target.?value].all(v,
      quantity(string(v)).isGreaterThan(quantity('0'))))
    message: "spec.metrics: every target must be above zero"
  - expression: "variables.directions.all(d, d.?stabilizationWindowSeconds.orValue(0) >= 0 && d.?stabilizationWindowSeconds.orValue(0) <= 3600)"
    message: "spec.behavior: stabilizationWindowSeconds must be from 0 to 3600"
  - expression: "variables.directions.all(d, d.?selectPolicy.orValue('Max') in ['Max', 'Min', 'Disabled'])"
    message: "spec.behavior: selectPolicy must be Max, Min or Disabled"
  - expression: >-
      variables.directions.all(d, !has(d.policies) || size(d.policies) > 0 &&
      d.policies.all(p, p.type in ['Pods', 'Percent'] && p.value > 0 && p.periodSeconds >= 1 && p.periodSeconds <= 1800))
    message: "spec.behavior: policies must not be empty, and each needs the type Pods or Percent, a value above zero, and periodSeconds from 1 to 1800"
  - expression: "variables.directions.all(d, !quantity(string(d.?tolerance.orValue('0'))).isLessThan(quantity('0')))"
    message: "spec.behavior: tolerance must not be negative"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: federated-hpas.tideway.io
spec:
  policyName: federated-hpas.tideway.io
  validationActions: [Deny]

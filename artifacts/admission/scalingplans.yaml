# CEL cannot read a cron expression, so this warns whether or not the two windows are ever open together. The webhook can tell, so
# the policy is bound only while there is none: see pkg/internal/setup/webhook.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: one-off-windows.tideway.io
spec:
  failurePolicy: Ignore
  matchConstraints:
    resourceRules:
    - apiGroups: [scaling.tideway.io]
      apiVersions: ["*"]
      operations: [CREATE, UPDATE]
      resources: [scalingplans, clusterscalingplans]
  matchConditions:
  - name: windows-changed
    expression: "oldObject == null || object.spec.windows != oldObject.spec.windows"
  - name: written-by-a-user
    expression: "!has(dyn(object.spec).clusterPlan)"
  variables:
  - name: names
    expression: "object.spec.windows.map(w, string(w.name))"
  - name: windows
    expression: >-
      object.spec.windows.map(w, {
      'name': dyn(w.name), 'index': dyn(variables.names.indexOf(string(w.name))), 'recurs': dyn(has(w.start)), 'local': dyn(has(w.perCluster)),
      'sleep': dyn(w.?sleep.orValue(false) || w.?maxReplicas.orValue(1) == 0), 'min': dyn(w.?minReplicas.orValue(0)), 'max': dyn(w.?maxReplicas.orValue(0))})
  # A one-off, then a recurring window that bounds the same count, and whose bounds do not give what the one-off's ask for.
  - name: pairs
    expression: >-
      variables.windows.filter(o, !o.recurs).map(o, [dyn(o.name)] + variables.windows.filter(r, r.recurs && r.index > o.index &&
      (o.local == r.local || (o.local ? r.sleep : o.sleep)) &&
      !(o.sleep ? r.sleep : r.sleep ? o.min == 0 && o.max > 0 : o.min == 0 && o.max == 0 ? r.min == 0 && r.max == 0 :
      r.min >= o.min && (o.max == 0 || r.max == o.max))).map(r, dyn(r.name))).filter(names, size(names) > 1)
  validations:
  - expression: "size(variables.pairs) == 0"
    message: "a one-off window is overridden whenever a recurring window that is listed later is open; list the one-off last"
    messageExpression: >-
      variables.pairs.map(names, 'the one-off window ' + string(names[0]) + ' is overridden whenever the recurring window ' +
      string(names[size(names) - 1]) + ' is open too, since the last listed wins; list ' + string(names[0]) + ' after ' +
      string(names[size(names) - 1])).join('; ')

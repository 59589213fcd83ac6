# Generated from hack/rights by make generate. Do not edit.
# Tideway scales with its own rights. The role edit has every built-in workload, but a custom kind only if that is
# aggregated to it. So whoever creates, changes or deletes what scales a custom kind must have the right to scale it.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: scaling-rights.tideway.io
spec:
  matchConstraints:
    resourceRules:
    - {apiGroups: [autoscaling.karmada.io], apiVersions: ["*"], operations: [CREATE, UPDATE, DELETE], resources: [cronfederatedhpas, federatedhpas]}
    - {apiGroups: [extensions.tkestack.io], apiVersions: ["*"], operations: [CREATE, UPDATE, DELETE], resources: [cronhpas]}
    - {apiGroups: [scaling.tideway.io], apiVersions: ["*"], operations: [CREATE, UPDATE, DELETE], resources: [scalingplans, watchdogs]}
  matchConditions:
  # An owner has the garbage collector delete the object.
  - name: changed
    expression: >-
      request.operation != 'UPDATE' || object.?spec != oldObject.?spec ||
      object.metadata.?ownerReferences != oldObject.metadata.?ownerReferences
  # The author of a ClusterScalingPlan has been checked, and cluster-plan-namespaces.tideway.io guards the plans that are kept for it.
  - name: not-kept-for-a-cluster-plan
    expression: "request.resource.resource != 'scalingplans' || !has(dyn(oldObject == null ? object : oldObject).spec.clusterPlan)"
  - name: lacks-some-right
    expression: "!authorizer.group('*').resource('*').namespace(request.namespace).check('*').allowed()"
  # The namespace controller and the garbage collector delete these objects and take off their owners.
  - name: no-housekeeping
    expression: >-
      request.operation == 'CREATE' || request.operation == 'UPDATE' && object.?spec != oldObject.?spec ||
      !authorizer.group('*').resource('*').namespace(request.namespace).check('delete').allowed()
  # Tideway writes a FederatedHPA's bounds for cron rules and windows. It is known by its right to the status, which no team has.
  - name: not-tideway
    expression: >-
      request.operation != 'UPDATE' || request.resource.resource != 'federatedhpas' ||
      !authorizer.requestResource.subresource('status').check('patch').allowed()
  variables:
  # Each is a list of the references in the new or the old object.
  - name: references
    expression: >-
      [object, oldObject].filter(o, o != null && has(o.spec)).map(o,
      ([?o.spec.?scaleTargetRef] + o.spec.?targets.orValue([]) + o.spec.?dependentResourceInfos.orValue([]).map(d, d.ref)))
  - name: all
    expression: "variables.references[?0].orValue([]) + variables.references[?1].orValue([])"
  # Each is a group, a slash and a kind in lower case. The group of a custom kind has a dot.
  - name: kinds0
    expression: >-
      variables.all.filter(r, r.?apiVersion.orValue('').matches('[.].*/')).map(r, r.apiVersion.split('/')[0] + '/' + r.kind.lowerAscii())
      .filter(k, !(k in ['autoscaling.karmada.io/federatedhpa', 'rollout-operator.grafana.com/replicatemplate']))
  # Each list is the one before it without its first kind, however often that is named.
  - name: kinds1
    expression: "variables.kinds0.filter(k, k != variables.kinds0[0])"
  - name: kinds2
    expression: "variables.kinds1.filter(k, k != variables.kinds1[0])"
  - name: kinds3
    expression: "variables.kinds2.filter(k, k != variables.kinds2[0])"
  - name: kinds4
    expression: "variables.kinds3.filter(k, k != variables.kinds3[0])"
  - name: kinds5
    expression: "variables.kinds4.filter(k, k != variables.kinds4[0])"
  - name: kinds6
    expression: "variables.kinds5.filter(k, k != variables.kinds5[0])"
  - name: kinds7
    expression: "variables.kinds6.filter(k, k != variables.kinds6[0])"
  - name: kinds8
    expression: "variables.kinds7.filter(k, k != variables.kinds7[0])"
  - name: distinct
    expression: "[?variables.kinds0[?0], ?variables.kinds1[?0], ?variables.kinds2[?0], ?variables.kinds3[?0], ?variables.kinds4[?0], ?variables.kinds5[?0], ?variables.kinds6[?0], ?variables.kinds7[?0]].map(k, k.split('/'))"
  # Admission cannot look a kind up, so this is its regular plural. No role grants one that is wrong by accident.
  - name: resources
    expression: >-
      variables.distinct.map(k, {'group': string(k[0]), 'name':
      k == ['', 'endpoints'] ? 'endpoints' :
      k[1].matches('(s|x|z|ch|sh)$') ? k[1] + 'es' :
      k[1].matches('[^aeiou]y$') ? k[1].substring(0, size(k[1]) - 1) + 'ies' : k[1] + 's'})
  - name: titles
    expression: "variables.resources.map(r, r.group == '' ? r.name : r.name + '.' + r.group)"
  validations:
  - expression: "size(variables.kinds8) == 0"
    reason: Forbidden
    message: "your rights can be checked for at most 8 custom kinds, old and new together; use several objects"
  - expression: >-
      size(variables.resources) <= 0 || ['', 'scale'].exists(part, authorizer.group(variables.resources[0].group)
      .resource(variables.resources[0].name).subresource(part).namespace(request.namespace).check('update').allowed())
    reason: Forbidden
    messageExpression: >-
      size(variables.resources) <= 0 ? '' : 'this scales ' + variables.resources[0].name + '.' + variables.resources[0].group +
      ', which you may neither update nor scale in this namespace; leave that kind out, or ask an administrator'
  - expression: >-
      size(variables.resources) <= 1 || ['', 'scale'].exists(part, authorizer.group(variables.resources[1].group)
      .resource(variables.resources[1].name).subresource(part).namespace(request.namespace).check('update').allowed())
    reason: Forbidden
    messageExpression: >-
      size(variables.resources) <= 1 ? '' : 'this scales ' + variables.resources[1].name + '.' + variables.resources[1].group +
      ', which you may neither update nor scale in this namespace; leave that kind out, or ask an administrator'
  - expression: >-
      size(variables.resources) <= 2 || ['', 'scale'].exists(part, authorizer.group(variables.resources[2].group)
      .resource(variables.resources[2].name).subresource(part).namespace(request.namespace).check('update').allowed())
    reason: Forbidden
    messageExpression: >-
      size(variables.resources) <= 2 ? '' : 'this scales ' + variables.resources[2].name + '.' + variables.resources[2].group +
      ', which you may neither update nor scale in this namespace; leave that kind out, or ask an administrator'
  - expression: >-
      size(variables.resources) <= 3 || ['', 'scale'].exists(part, authorizer.group(variables.resources[3].group)
      .resource(variables.resources[3].name).subresource(part).namespace(request.namespace).check('update').allowed())
    reason: Forbidden
    messageExpression: >-
      size(variables.resources) <= 3 ? '' : 'this scales ' + variables.resources[3].name + '.' + variables.resources[3].group +
      ', which you may neither update nor scale in this namespace; leave that kind out, or ask an administrator'
  - expression: >-
      size(variables.resources) <= 4 || ['', 'scale'].exists(part, authorizer.group(variables.resources[4].group)
      .resource(variables.resources[4].name).subresource(part).namespace(request.namespace).check('update').allowed())
    reason: Forbidden
    messageExpression: >-
      size(variables.resources) <= 4 ? '' : 'this scales ' + variables.resources[4].name + '.' + variables.resources[4].group +
      ', which you may neither update nor scale in this namespace; leave that kind out, or ask an administrator'
  - expression: >-
      size(variables.resources) <= 5 || ['', 'scale'].exists(part, authorizer.group(variables.resources[5].group)
      .resource(variables.resources[5].name).subresource(part).namespace(request.namespace).check('update').allowed())
    reason: Forbidden
    messageExpression: >-
      size(variables.resources) <= 5 ? '' : 'this scales ' + variables.resources[5].name + '.' + variables.resources[5].group +
      ', which you may neither update nor scale in this namespace; leave that kind out, or ask an administrator'
  - expression: >-
      size(variables.resources) <= 6 || ['', 'scale'].exists(part, authorizer.group(variables.resources[6].group)
      .resource(variables.resources[6].name).subresource(part).namespace(request.namespace).check('update').allowed())
    reason: Forbidden
    messageExpression: >-
      size(variables.resources) <= 6 ? '' : 'this scales ' + variables.resources[6].name + '.' + variables.resources[6].group +
      ', which you may neither update nor scale in this namespace; leave that kind out, or ask an administrator'
  - expression: >-
      size(variables.resources) <= 7 || ['', 'scale'].exists(part, authorizer.group(variables.resources[7].group)
      .resource(variables.resources[7].name).subresource(part).namespace(request.namespace).check('update').allowed())
    reason: Forbidden
    messageExpression: >-
      size(variables.resources) <= 7 ? '' : 'this scales ' + variables.resources[7].name + '.' + variables.resources[7].group +
      ', which you may neither update nor scale in this namespace; leave that kind out, or ask an administrator'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: scaling-rights.tideway.io
spec:
  policyName: scaling-rights.tideway.io
  validationActions: [Deny]

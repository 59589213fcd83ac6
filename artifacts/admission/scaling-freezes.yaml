# Generated from hack/rights by make generate. Do not edit.
# A ScalingFreeze also stops whatever scales a custom kind in its namespace. So whoever creates, changes or deletes one must have the
# right to scale each custom kind that a rule, an autoscaler, a plan or a Watchdog names there. Those come in as parameters, which
# takes a policy for each of their kinds. Were these to fail closed, nobody could freeze while the API server is loading one.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: freeze-cronfederatedhpas.tideway.io
spec:
  failurePolicy: Ignore
  paramKind: {apiVersion: autoscaling.karmada.io/v1alpha1, kind: CronFederatedHPA}
  matchConstraints:
    resourceRules:
    - {apiGroups: [scaling.tideway.io], apiVersions: ["*"], operations: [CREATE, UPDATE, DELETE], resources: [scalingfreezes]}
  matchConditions:
  # A tenant may pause the plan that is kept for a ClusterScalingPlan in any case.
  - name: names-a-custom-kind
    expression: >-
      !has(params.spec.clusterPlan) && ([?params.spec.?scaleTargetRef] + params.spec.?targets.orValue([]) + params.spec.?dependentResourceInfos.orValue([]).map(d, d.ref))
      .exists(r, r.?apiVersion.orValue('').matches('[.].*/'))
  # An owner has the garbage collector delete the object.
  - name: changed
    expression: >-
      request.operation != 'UPDATE' || object.spec != oldObject.spec || object.metadata.?ownerReferences != oldObject.metadata.?ownerReferences
  # The namespace controller and the garbage collector delete these objects and take off their owners.
  - name: no-housekeeping
    expression: >-
      request.operation == 'CREATE' || request.operation == 'UPDATE' && object.spec != oldObject.spec ||
      !authorizer.group('*').resource('*').namespace(request.namespace).check('delete').allowed()
  variables:
  - name: all
    expression: >-
      ([?params.spec.?scaleTargetRef] + params.spec.?targets.orValue([]) + params.spec.?dependentResourceInfos.orValue([]).map(d, d.ref))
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
  - expression: >-
      size(variables.kinds8) == 0 ||
      authorizer.group('*').resource('*').subresource('scale').namespace(request.namespace).check('update').allowed()
    reason: Forbidden
    messageExpression: "'your rights can be checked for at most 8 custom kinds, and CronFederatedHPA ' + params.metadata.name + ' names more; ask an administrator'"
  - expression: >-
      size(variables.resources) <= 0 || ['', 'scale'].exists(part, authorizer.group(variables.resources[0].group)
      .resource(variables.resources[0].name).subresource(part).namespace(request.namespace).check('update').allowed())
    reason: Forbidden
    messageExpression: >-
      size(variables.resources) <= 0 ? '' : 'a freeze here acts on CronFederatedHPA ' + params.metadata.name + ', which scales ' +
      variables.titles[0] + '; you may not scale those, so pin your own workloads or ask an administrator'
  - expression: >-
      size(variables.resources) <= 1 || ['', 'scale'].exists(part, authorizer.group(variables.resources[1].group)
      .resource(variables.resources[1].name).subresource(part).namespace(request.namespace).check('update').allowed())
    reason: Forbidden
    messageExpression: >-
      size(variables.resources) <= 1 ? '' : 'a freeze here acts on CronFederatedHPA ' + params.metadata.name + ', which scales ' +
      variables.titles[1] + '; you may not scale those, so pin your own workloads or ask an administrator'
  - expression: >-
      size(variables.resources) <= 2 || ['', 'scale'].exists(part, authorizer.group(variables.resources[2].group)
      .resource(variables.resources[2].name).subresource(part).namespace(request.namespace).check('update').allowed())
    reason: Forbidden
    messageExpression: >-
      size(variables.resources) <= 2 ? '' : 'a freeze here acts on CronFederatedHPA ' + params.metadata.name + ', which scales ' +
      variables.titles[2] + '; you may not scale those, so pin your own workloads or ask an administrator'
  - expression: >-
      size(variables.resources) <= 3 || ['', 'scale'].exists(part, authorizer.group(variables.resources[3].group)
      .resource(variables.resources[3].name).subresource(part).namespace(request.namespace).check('update').allowed())
    reason: Forbidden
    messageExpression: >-
      size(variables.resources) <= 3 ? '' : 'a freeze here acts on CronFederatedHPA ' + params.metadata.name + ', which scales ' +
      variables.titles[3] + '; you may not scale those, so pin your own workloads or ask an administrator'
  - expression: >-
      size(variables.resources) <= 4 || ['', 'scale'].exists(part, authorizer.group(variables.resources[4].group)
      .resource(variables.resources[4].name).subresource(part).namespace(request.namespace).check('update').allowed())
    reason: Forbidden
    messageExpression: >-
      size(variables.resources) <= 4 ? '' : 'a freeze here acts on CronFederatedHPA ' + params.metadata.name + ', which scales ' +
      variables.titles[4] + '; you may not scale those, so pin your own workloads or ask an administrator'
  - expression: >-
      size(variables.resources) <= 5 || ['', 'scale'].exists(part, authorizer.group(variables.resources[5].group)
      .resource(variables.resources[5].name).subresource(part).namespace(request.namespace).check('update').allowed())
    reason: Forbidden
    messageExpression: >-
      size(variables.resources) <= 5 ? '' : 'a freeze here acts on CronFederatedHPA ' + params.metadata.name + ', which scales ' +
      variables.titles[5] + '; you may not scale those, so pin your own workloads or ask an administrator'
  - expression: >-
      size(variables.resources) <= 6 || ['', 'scale'].exists(part, authorizer.group(variables.resources[6].group)
      .resource(variables.resources[6].name).subresource(part).namespace(request.namespace).check('update').allowed())
    reason: Forbidden
    messageExpression: >-
      size(variables.resources) <= 6 ? '' : 'a freeze here acts on CronFederatedHPA ' + params.metadata.name + ', which scales ' +
      variables.titles[6] + '; you may not scale those, so pin your own workloads or ask an administrator'
  - expression: >-
      size(variables.resources) <= 7 || ['', 'scale'].exists(part, authorizer.group(variables.resources[7].group)
      .resource(variables.resources[7].name).subresource(part).namespace(request.namespace).check('update').allowed())
    reason: Forbidden
    messageExpression: >-
      size(variables.resources) <= 7 ? '' : 'a freeze here acts on CronFederatedHPA ' + params.metadata.name + ', which scales ' +
      variables.titles[7] + '; you may not scale those, so pin your own workloads or ask an administrator'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: freeze-cronfederatedhpas.tideway.io
spec:
  policyName: freeze-cronfederatedhpas.tideway.io
  validationActions: [Deny]
  paramRef:
    parameterNotFoundAction: Allow
    selector: {}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: freeze-federatedhpas.tideway.io
spec:
  failurePolicy: Ignore
  paramKind: {apiVersion: autoscaling.karmada.io/v1alpha1, kind: FederatedHPA}
  matchConstraints:
    resourceRules:
    - {apiGroups: [scaling.tideway.io], apiVersions: ["*"], operations: [CREATE, UPDATE, DELETE], resources: [scalingfreezes]}
  matchConditions:
  # A tenant may pause the plan that is kept for a ClusterScalingPlan in any case.
  - name: names-a-custom-kind
    expression: >-
      !has(params.spec.clusterPlan) && ([?params.spec.?scaleTargetRef] + params.spec.?targets.orValue([]) + params.spec.?dependentResourceInfos.orValue([]).map(d, d.ref))
      .exists(r, r.?apiVersion.orValue('').matches('[.].*/'))
  # An owner has the garbage collector delete the object.
  - name: changed
    expression: >-
      request.operation != 'UPDATE' || object.spec != oldObject.spec || object.metadata.?ownerReferences != oldObject.metadata.?ownerReferences
  # The namespace controller and the garbage collector delete these objects and take off their owners.
  - name: no-housekeeping
    expression: >-
      request.operation == 'CREATE' || request.operation == 'UPDATE' && object.spec != oldObject.spec ||
      !authorizer.group('*').resource('*').namespace(request.namespace).check('delete').allowed()
  variables:
  - name: all
    expression: >-
      ([?params.spec.?scaleTargetRef] + params.spec.?targets.orValue([]) + params.spec.?dependentResourceInfos.orValue([]).map(d, d.ref))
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
  - expression: >-
      size(variables.kinds8) == 0 ||
      authorizer.group('*').resource('*').subresource('scale').namespace(request.namespace).check('update').allowed()
    reason: Forbidden
    messageExpression: "'your rights can be checked for at most 8 custom kinds, and FederatedHPA ' + params.metadata.name + ' names more; ask an administrator'"
  - expression: >-
      size(variables.resources) <= 0 || ['', 'scale'].exists(part, authorizer.group(variables.resources[0].group)
      .resource(variables.resources[0].name).subresource(part).namespace(request.namespace).check('update').allowed())
    reason: Forbidden
    messageExpression: >-
      size(variables.resources) <= 0 ? '' : 'a freeze here acts on FederatedHPA ' + params.metadata.name + ', which scales ' +
      variables.titles[0] + '; you may not scale those, so pin your own workloads or ask an administrator'
  - expression: >-
      size(variables.resources) <= 1 || ['', 'scale'].exists(part, authorizer.group(variables.resources[1].group)
      .resource(variables.resources[1].name).subresource(part).namespace(request.namespace).check('update').allowed())
    reason: Forbidden
    messageExpression: >-
      size(variables.resources) <= 1 ? '' : 'a freeze here acts on FederatedHPA ' + params.metadata.name + ', which scales ' +
      variables.titles[1] + '; you may not scale those, so pin your own workloads or ask an administrator'
  - expression: >-
      size(variables.resources) <= 2 || ['', 'scale'].exists(part, authorizer.group(variables.resources[2].group)
      .resource(variables.resources[2].name).subresource(part).namespace(request.namespace).check('update').allowed())
    reason: Forbidden
    messageExpression: >-
      size(variables.resources) <= 2 ? '' : 'a freeze here acts on FederatedHPA ' + params.metadata.name + ', which scales ' +
      variables.titles[2] + '; you may not scale those, so pin your own workloads or ask an administrator'
  - expression: >-
      size(variables.resources) <= 3 || ['', 'scale'].exists(part, authorizer.group(variables.resources[3].group)
      .resource(variables.resources[3].name).subresource(part).namespace(request.namespace).check('update').allowed())
    reason: Forbidden
    messageExpression: >-
      size(variables.resources) <= 3 ? '' : 'a freeze here acts on FederatedHPA ' + params.metadata.name + ', which scales ' +
      variables.titles[3] + '; you may not scale those, so pin your own workloads or ask an administrator'
  - expression: >-
      size(variables.resources) <= 4 || ['', 'scale'].exists(part, authorizer.group(variables.resources[4].group)
      .resource(variables.resources[4].name).subresource(part).namespace(request.namespace).check('update').allowed())
    reason: Forbidden
    messageExpression: >-
      size(variables.resources) <= 4 ? '' : 'a freeze here acts on FederatedHPA ' + params.metadata.name + ', which scales ' +
      variables.titles[4] + '; you may not scale those, so pin your own workloads or ask an administrator'
  - expression: >-
      size(variables.resources) <= 5 || ['', 'scale'].exists(part, authorizer.group(variables.resources[5].group)
      .resource(variables.resources[5].name).subresource(part).namespace(request.namespace).check('update').allowed())
    reason: Forbidden
    messageExpression: >-
      size(variables.resources) <= 5 ? '' : 'a freeze here acts on FederatedHPA ' + params.metadata.name + ', which scales ' +
      variables.titles[5] + '; you may not scale those, so pin your own workloads or ask an administrator'
  - expression: >-
      size(variables.resources) <= 6 || ['', 'scale'].exists(part, authorizer.group(variables.resources[6].group)
      .resource(variables.resources[6].name).subresource(part).namespace(request.namespace).check('update').allowed())
    reason: Forbidden
    messageExpression: >-
      size(variables.resources) <= 6 ? '' : 'a freeze here acts on FederatedHPA ' + params.metadata.name + ', which scales ' +
      variables.titles[6] + '; you may not scale those, so pin your own workloads or ask an administrator'
  - expression: >-
      size(variables.resources) <= 7 || ['', 'scale'].exists(part, authorizer.group(variables.resources[7].group)
      .resource(variables.resources[7].name).subresource(part).namespace(request.namespace).check('update').allowed())
    reason: Forbidden
    messageExpression: >-
      size(variables.resources) <= 7 ? '' : 'a freeze here acts on FederatedHPA ' + params.metadata.name + ', which scales ' +
      variables.titles[7] + '; you may not scale those, so pin your own workloads or ask an administrator'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: freeze-federatedhpas.tideway.io
spec:
  policyName: freeze-federatedhpas.tideway.io
  validationActions: [Deny]
  paramRef:
    parameterNotFoundAction: Allow
    selector: {}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: freeze-cronhpas.tideway.io
spec:
  failurePolicy: Ignore
  paramKind: {apiVersion: extensions.tkestack.io/v1, kind: CronHPA}
  matchConstraints:
    resourceRules:
    - {apiGroups: [scaling.tideway.io], apiVersions: ["*"], operations: [CREATE, UPDATE, DELETE], resources: [scalingfreezes]}
  matchConditions:
  # A tenant may pause the plan that is kept for a ClusterScalingPlan in any case.
  - name: names-a-custom-kind
    expression: >-
      !has(params.spec.clusterPlan) && ([?params.spec.?scaleTargetRef] + params.spec.?targets.orValue([]) + params.spec.?dependentResourceInfos.orValue([]).map(d, d.ref))
      .exists(r, r.?apiVersion.orValue('').matches('[.].*/'))
  # An owner has the garbage collector delete the object.
  - name: changed
    expression: >-
      request.operation != 'UPDATE' || object.spec != oldObject.spec || object.metadata.?ownerReferences != oldObject.metadata.?ownerReferences
  # The namespace controller and the garbage collector delete these objects and take off their owners.
  - name: no-housekeeping
    expression: >-
      request.operation == 'CREATE' || request.operation == 'UPDATE' && object.spec != oldObject.spec ||
      !authorizer.group('*').resource('*').namespace(request.namespace).check('delete').allowed()
  variables:
  - name: all
    expression: >-
      ([?params.spec.?scaleTargetRef] + params.spec.?targets.orValue([]) + params.spec.?dependentResourceInfos.orValue([]).map(d, d.ref))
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
  - expression: >-
      size(variables.kinds8) == 0 ||
      authorizer.group('*').resource('*').subresource('scale').namespace(request.namespace).check('update').allowed()
    reason: Forbidden
    messageExpression: "'your rights can be checked for at most 8 custom kinds, and CronHPA ' + params.metadata.name + ' names more; ask an administrator'"
  - expression: >-
      size(variables.resources) <= 0 || ['', 'scale'].exists(part, authorizer.group(variables.resources[0].group)
      .resource(variables.resources[0].name).subresource(part).namespace(request.namespace).check('update').allowed())
    reason: Forbidden
    messageExpression: >-
      size(variables.resources) <= 0 ? '' : 'a freeze here acts on CronHPA ' + params.metadata.name + ', which scales ' +
      variables.titles[0] + '; you may not scale those, so pin your own workloads or ask an administrator'
  - expression: >-
      size(variables.resources) <= 1 || ['', 'scale'].exists(part, authorizer.group(variables.resources[1].group)
      .resource(variables.resources[1].name).subresource(part).namespace(request.namespace).check('update').allowed())
    reason: Forbidden
    messageExpression: >-
      size(variables.resources) <= 1 ? '' : 'a freeze here acts on CronHPA ' + params.metadata.name + ', which scales ' +
      variables.titles[1] + '; you may not scale those, so pin your own workloads or ask an administrator'
  - expression: >-
      size(variables.resources) <= 2 || ['', 'scale'].exists(part, authorizer.group(variables.resources[2].group)
      .resource(variables.resources[2].name).subresource(part).namespace(request.namespace).check('update').allowed())
    reason: Forbidden
    messageExpression: >-
      size(variables.resources) <= 2 ? '' : 'a freeze here acts on CronHPA ' + params.metadata.name + ', which scales ' +
      variables.titles[2] + '; you may not scale those, so pin your own workloads or ask an administrator'
  - expression: >-
      size(variables.resources) <= 3 || ['', 'scale'].exists(part, authorizer.group(variables.resources[3].group)
      .resource(variables.resources[3].name).subresource(part).namespace(request.namespace).check('update').allowed())
    reason: Forbidden
    messageExpression: >-
      size(variables.resources) <= 3 ? '' : 'a freeze here acts on CronHPA ' + params.metadata.name + ', which scales ' +
      variables.titles[3] + '; you may not scale those, so pin your own workloads or ask an administrator'
  - expression: >-
      size(variables.resources) <= 4 || ['', 'scale'].exists(part, authorizer.group(variables.resources[4].group)
      .resource(variables.resources[4].name).subresource(part).namespace(request.namespace).check('update').allowed())
    reason: Forbidden
    messageExpression: >-
      size(variables.resources) <= 4 ? '' : 'a freeze here acts on CronHPA ' + params.metadata.name + ', which scales ' +
      variables.titles[4] + '; you may not scale those, so pin your own workloads or ask an administrator'
  - expression: >-
      size(variables.resources) <= 5 || ['', 'scale'].exists(part, authorizer.group(variables.resources[5].group)
      .resource(variables.resources[5].name).subresource(part).namespace(request.namespace).check('update').allowed())
    reason: Forbidden
    messageExpression: >-
      size(variables.resources) <= 5 ? '' : 'a freeze here acts on CronHPA ' + params.metadata.name + ', which scales ' +
      variables.titles[5] + '; you may not scale those, so pin your own workloads or ask an administrator'
  - expression: >-
      size(variables.resources) <= 6 || ['', 'scale'].exists(part, authorizer.group(variables.resources[6].group)
      .resource(variables.resources[6].name).subresource(part).namespace(request.namespace).check('update').allowed())
    reason: Forbidden
    messageExpression: >-
      size(variables.resources) <= 6 ? '' : 'a freeze here acts on CronHPA ' + params.metadata.name + ', which scales ' +
      variables.titles[6] + '; you may not scale those, so pin your own workloads or ask an administrator'
  - expression: >-
      size(variables.resources) <= 7 || ['', 'scale'].exists(part, authorizer.group(variables.resources[7].group)
      .resource(variables.resources[7].name).subresource(part).namespace(request.namespace).check('update').allowed())
    reason: Forbidden
    messageExpression: >-
      size(variables.resources) <= 7 ? '' : 'a freeze here acts on CronHPA ' + params.metadata.name + ', which scales ' +
      variables.titles[7] + '; you may not scale those, so pin your own workloads or ask an administrator'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: freeze-cronhpas.tideway.io
spec:
  policyName: freeze-cronhpas.tideway.io
  validationActions: [Deny]
  paramRef:
    parameterNotFoundAction: Allow
    selector: {}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: freeze-scalingplans.tideway.io
spec:
  failurePolicy: Ignore
  paramKind: {apiVersion: scaling.tideway.io/v1alpha1, kind: ScalingPlan}
  matchConstraints:
    resourceRules:
    - {apiGroups: [scaling.tideway.io], apiVersions: ["*"], operations: [CREATE, UPDATE, DELETE], resources: [scalingfreezes]}
  matchConditions:
  # A tenant may pause the plan that is kept for a ClusterScalingPlan in any case.
  - name: names-a-custom-kind
    expression: >-
      !has(params.spec.clusterPlan) && ([?params.spec.?scaleTargetRef] + params.spec.?targets.orValue([]) + params.spec.?dependentResourceInfos.orValue([]).map(d, d.ref))
      .exists(r, r.?apiVersion.orValue('').matches('[.].*/'))
  # An owner has the garbage collector delete the object.
  - name: changed
    expression: >-
      request.operation != 'UPDATE' || object.spec != oldObject.spec || object.metadata.?ownerReferences != oldObject.metadata.?ownerReferences
  # The namespace controller and the garbage collector delete these objects and take off their owners.
  - name: no-housekeeping
    expression: >-
      request.operation == 'CREATE' || request.operation == 'UPDATE' && object.spec != oldObject.spec ||
      !authorizer.group('*').resource('*').namespace(request.namespace).check('delete').allowed()
  variables:
  - name: all
    expression: >-
      ([?params.spec.?scaleTargetRef] + params.spec.?targets.orValue([]) + params.spec.?dependentResourceInfos.orValue([]).map(d, d.ref))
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
  - expression: >-
      size(variables.kinds8) == 0 ||
      authorizer.group('*').resource('*').subresource('scale').namespace(request.namespace).check('update').allowed()
    reason: Forbidden
    messageExpression: "'your rights can be checked for at most 8 custom kinds, and ScalingPlan ' + params.metadata.name + ' names more; ask an administrator'"
  - expression: >-
      size(variables.resources) <= 0 || ['', 'scale'].exists(part, authorizer.group(variables.resources[0].group)
      .resource(variables.resources[0].name).subresource(part).namespace(request.namespace).check('update').allowed())
    reason: Forbidden
    messageExpression: >-
      size(variables.resources) <= 0 ? '' : 'a freeze here acts on ScalingPlan ' + params.metadata.name + ', which scales ' +
      variables.titles[0] + '; you may not scale those, so pin your own workloads or ask an administrator'
  - expression: >-
      size(variables.resources) <= 1 || ['', 'scale'].exists(part, authorizer.group(variables.resources[1].group)
      .resource(variables.resources[1].name).subresource(part).namespace(request.namespace).check('update').allowed())
    reason: Forbidden
    messageExpression: >-
      size(variables.resources) <= 1 ? '' : 'a freeze here acts on ScalingPlan ' + params.metadata.name + ', which scales ' +
      variables.titles[1] + '; you may not scale those, so pin your own workloads or ask an administrator'
  - expression: >-
      size(variables.resources) <= 2 || ['', 'scale'].exists(part, authorizer.group(variables.resources[2].group)
      .resource(variables.resources[2].name).subresource(part).namespace(request.namespace).check('update').allowed())
    reason: Forbidden
    messageExpression: >-
      size(variables.resources) <= 2 ? '' : 'a freeze here acts on ScalingPlan ' + params.metadata.name + ', which scales ' +
      variables.titles[2] + '; you may not scale those, so pin your own workloads or ask an administrator'
  - expression: >-
      size(variables.resources) <= 3 || ['', 'scale'].exists(part, authorizer.group(variables.resources[3].group)
      .resource(variables.resources[3].name).subresource(part).namespace(request.namespace).check('update').allowed())
    reason: Forbidden
    messageExpression: >-
      size(variables.resources) <= 3 ? '' : 'a freeze here acts on ScalingPlan ' + params.metadata.name + ', which scales ' +
      variables.titles[3] + '; you may not scale those, so pin your own workloads or ask an administrator'
  - expression: >-
      size(variables.resources) <= 4 || ['', 'scale'].exists(part, authorizer.group(variables.resources[4].group)
      .resource(variables.resources[4].name).subresource(part).namespace(request.namespace).check('update').allowed())
    reason: Forbidden
    messageExpression: >-
      size(variables.resources) <= 4 ? '' : 'a freeze here acts on ScalingPlan ' + params.metadata.name + ', which scales ' +
      variables.titles[4] + '; you may not scale those, so pin your own workloads or ask an administrator'
  - expression: >-
      size(variables.resources) <= 5 || ['', 'scale'].exists(part, authorizer.group(variables.resources[5].group)
      .resource(variables.resources[5].name).subresource(part).namespace(request.namespace).check('update').allowed())
    reason: Forbidden
    messageExpression: >-
      size(variables.resources) <= 5 ? '' : 'a freeze here acts on ScalingPlan ' + params.metadata.name + ', which scales ' +
      variables.titles[5] + '; you may not scale those, so pin your own workloads or ask an administrator'
  - expression: >-
      size(variables.resources) <= 6 || ['', 'scale'].exists(part, authorizer.group(variables.resources[6].group)
      .resource(variables.resources[6].name).subresource(part).namespace(request.namespace).check('update').allowed())
    reason: Forbidden
    messageExpression: >-
      size(variables.resources) <= 6 ? '' : 'a freeze here acts on ScalingPlan ' + params.metadata.name + ', which scales ' +
      variables.titles[6] + '; you may not scale those, so pin your own workloads or ask an administrator'
  - expression: >-
      size(variables.resources) <= 7 || ['', 'scale'].exists(part, authorizer.group(variables.resources[7].group)
      .resource(variables.resources[7].name).subresource(part).namespace(request.namespace).check('update').allowed())
    reason: Forbidden
    messageExpression: >-
      size(variables.resources) <= 7 ? '' : 'a freeze here acts on ScalingPlan ' + params.metadata.name + ', which scales ' +
      variables.titles[7] + '; you may not scale those, so pin your own workloads or ask an administrator'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: freeze-scalingplans.tideway.io
spec:
  policyName: freeze-scalingplans.tideway.io
  validationActions: [Deny]
  paramRef:
    parameterNotFoundAction: Allow
    selector: {}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: freeze-watchdogs.tideway.io
spec:
  failurePolicy: Ignore
  paramKind: {apiVersion: scaling.tideway.io/v1alpha1, kind: Watchdog}
  matchConstraints:
    resourceRules:
    - {apiGroups: [scaling.tideway.io], apiVersions: ["*"], operations: [CREATE, UPDATE, DELETE], resources: [scalingfreezes]}
  matchConditions:
  # A tenant may pause the plan that is kept for a ClusterScalingPlan in any case.
  - name: names-a-custom-kind
    expression: >-
      !has(params.spec.clusterPlan) && ([?params.spec.?scaleTargetRef] + params.spec.?targets.orValue([]) + params.spec.?dependentResourceInfos.orValue([]).map(d, d.ref))
      .exists(r, r.?apiVersion.orValue('').matches('[.].*/'))
  # An owner has the garbage collector delete the object.
  - name: changed
    expression: >-
      request.operation != 'UPDATE' || object.spec != oldObject.spec || object.metadata.?ownerReferences != oldObject.metadata.?ownerReferences
  # The namespace controller and the garbage collector delete these objects and take off their owners.
  - name: no-housekeeping
    expression: >-
      request.operation == 'CREATE' || request.operation == 'UPDATE' && object.spec != oldObject.spec ||
      !authorizer.group('*').resource('*').namespace(request.namespace).check('delete').allowed()
  variables:
  - name: all
    expression: >-
      ([?params.spec.?scaleTargetRef] + params.spec.?targets.orValue([]) + params.spec.?dependentResourceInfos.orValue([]).map(d, d.ref))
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
  - expression: >-
      size(variables.kinds8) == 0 ||
      authorizer.group('*').resource('*').subresource('scale').namespace(request.namespace).check('update').allowed()
    reason: Forbidden
    messageExpression: "'your rights can be checked for at most 8 custom kinds, and Watchdog ' + params.metadata.name + ' names more; ask an administrator'"
  - expression: >-
      size(variables.resources) <= 0 || ['', 'scale'].exists(part, authorizer.group(variables.resources[0].group)
      .resource(variables.resources[0].name).subresource(part).namespace(request.namespace).check('update').allowed())
    reason: Forbidden
    messageExpression: >-
      size(variables.resources) <= 0 ? '' : 'a freeze here acts on Watchdog ' + params.metadata.name + ', which scales ' +
      variables.titles[0] + '; you may not scale those, so pin your own workloads or ask an administrator'
  - expression: >-
      size(variables.resources) <= 1 || ['', 'scale'].exists(part, authorizer.group(variables.resources[1].group)
      .resource(variables.resources[1].name).subresource(part).namespace(request.namespace).check('update').allowed())
    reason: Forbidden
    messageExpression: >-
      size(variables.resources) <= 1 ? '' : 'a freeze here acts on Watchdog ' + params.metadata.name + ', which scales ' +
      variables.titles[1] + '; you may not scale those, so pin your own workloads or ask an administrator'
  - expression: >-
      size(variables.resources) <= 2 || ['', 'scale'].exists(part, authorizer.group(variables.resources[2].group)
      .resource(variables.resources[2].name).subresource(part).namespace(request.namespace).check('update').allowed())
    reason: Forbidden
    messageExpression: >-
      size(variables.resources) <= 2 ? '' : 'a freeze here acts on Watchdog ' + params.metadata.name + ', which scales ' +
      variables.titles[2] + '; you may not scale those, so pin your own workloads or ask an administrator'
  - expression: >-
      size(variables.resources) <= 3 || ['', 'scale'].exists(part, authorizer.group(variables.resources[3].group)
      .resource(variables.resources[3].name).subresource(part).namespace(request.namespace).check('update').allowed())
    reason: Forbidden
    messageExpression: >-
      size(variables.resources) <= 3 ? '' : 'a freeze here acts on Watchdog ' + params.metadata.name + ', which scales ' +
      variables.titles[3] + '; you may not scale those, so pin your own workloads or ask an administrator'
  - expression: >-
      size(variables.resources) <= 4 || ['', 'scale'].exists(part, authorizer.group(variables.resources[4].group)
      .resource(variables.resources[4].name).subresource(part).namespace(request.namespace).check('update').allowed())
    reason: Forbidden
    messageExpression: >-
      size(variables.resources) <= 4 ? '' : 'a freeze here acts on Watchdog ' + params.metadata.name + ', which scales ' +
      variables.titles[4] + '; you may not scale those, so pin your own workloads or ask an administrator'
  - expression: >-
      size(variables.resources) <= 5 || ['', 'scale'].exists(part, authorizer.group(variables.resources[5].group)
      .resource(variables.resources[5].name).subresource(part).namespace(request.namespace).check('update').allowed())
    reason: Forbidden
    messageExpression: >-
      size(variables.resources) <= 5 ? '' : 'a freeze here acts on Watchdog ' + params.metadata.name + ', which scales ' +
      variables.titles[5] + '; you may not scale those, so pin your own workloads or ask an administrator'
  - expression: >-
      size(variables.resources) <= 6 || ['', 'scale'].exists(part, authorizer.group(variables.resources[6].group)
      .resource(variables.resources[6].name).subresource(part).namespace(request.namespace).check('update').allowed())
    reason: Forbidden
    messageExpression: >-
      size(variables.resources) <= 6 ? '' : 'a freeze here acts on Watchdog ' + params.metadata.name + ', which scales ' +
      variables.titles[6] + '; you may not scale those, so pin your own workloads or ask an administrator'
  - expression: >-
      size(variables.resources) <= 7 || ['', 'scale'].exists(part, authorizer.group(variables.resources[7].group)
      .resource(variables.resources[7].name).subresource(part).namespace(request.namespace).check('update').allowed())
    reason: Forbidden
    messageExpression: >-
      size(variables.resources) <= 7 ? '' : 'a freeze here acts on Watchdog ' + params.metadata.name + ', which scales ' +
      variables.titles[7] + '; you may not scale those, so pin your own workloads or ask an administrator'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: freeze-watchdogs.tideway.io
spec:
  policyName: freeze-watchdogs.tideway.io
  validationActions: [Deny]
  paramRef:
    parameterNotFoundAction: Allow
    selector: {}

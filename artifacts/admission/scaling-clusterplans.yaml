# Generated from hack/rights by make generate. Do not edit.
# A ClusterScalingPlan scales with Tideway's rights, in namespaces that may not exist yet. So whoever creates, changes or deletes
# one must have the right to scale each of its kinds in all namespaces.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: cluster-plan-rights.tideway.io
spec:
  matchConstraints:
    resourceRules:
    - {apiGroups: [scaling.tideway.io], apiVersions: ["*"], operations: [CREATE, UPDATE, DELETE], resources: [clusterscalingplans]}
  matchConditions:
  # An owner has the garbage collector delete the object.
  - name: changed
    expression: >-
      request.operation != 'UPDATE' || object.spec != oldObject.spec ||
      object.metadata.?ownerReferences != oldObject.metadata.?ownerReferences
  - name: lacks-some-right
    expression: "!authorizer.group('*').resource('*').check('*').allowed()"
  # The garbage collector deletes these objects and takes off their owners.
  - name: no-housekeeping
    expression: >-
      request.operation == 'CREATE' || request.operation == 'UPDATE' && object.spec != oldObject.spec ||
      !authorizer.group('*').resource('*').check('delete').allowed()
  variables:
  - name: targets
    expression: "(object == null ? [] : object.spec.targets) + (oldObject == null ? [] : oldObject.spec.targets)"
  # Each is a group, a slash and a kind in lower case.
  - name: kinds0
    expression: >-
      variables.targets.map(t, (size(t.?apiVersion.orValue('').split('/')) == 2 ? t.apiVersion.split('/')[0] : '') + '/' + t.kind.lowerAscii())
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
  # Admission cannot look a kind up, so this is its regular plural.
  - name: resources
    expression: >-
      variables.distinct.map(k, {'group': string(k[0]), 'name':
      k[1].matches('(s|x|z|ch|sh)$') ? k[1] + 'es' :
      k[1].matches('[^aeiou]y$') ? k[1].substring(0, size(k[1]) - 1) + 'ies' : k[1] + 's'})
  validations:
  - expression: "size(variables.kinds8) == 0"
    reason: Forbidden
    message: "your rights can be checked for at most 8 kinds, old and new together; use several plans"
  - expression: >-
      size(variables.resources) <= 0 || ['', 'scale'].exists(part, authorizer.group(variables.resources[0].group)
      .resource(variables.resources[0].name).subresource(part).check('update').allowed())
    reason: Forbidden
    messageExpression: >-
      size(variables.resources) <= 0 ? '' : 'this scales ' + variables.resources[0].name +
      (variables.resources[0].group == '' ? '' : '.' + variables.resources[0].group) +
      ', which you may neither update nor scale in all namespaces; use a ScalingPlan in a namespace of yours, or ask an administrator'
  - expression: >-
      size(variables.resources) <= 1 || ['', 'scale'].exists(part, authorizer.group(variables.resources[1].group)
      .resource(variables.resources[1].name).subresource(part).check('update').allowed())
    reason: Forbidden
    messageExpression: >-
      size(variables.resources) <= 1 ? '' : 'this scales ' + variables.resources[1].name +
      (variables.resources[1].group == '' ? '' : '.' + variables.resources[1].group) +
      ', which you may neither update nor scale in all namespaces; use a ScalingPlan in a namespace of yours, or ask an administrator'
  - expression: >-
      size(variables.resources) <= 2 || ['', 'scale'].exists(part, authorizer.group(variables.resources[2].group)
      .resource(variables.resources[2].name).subresource(part).check('update').allowed())
    reason: Forbidden
    messageExpression: >-
      size(variables.resources) <= 2 ? '' : 'this scales ' + variables.resources[2].name +
      (variables.resources[2].group == '' ? '' : '.' + variables.resources[2].group) +
      ', which you may neither update nor scale in all namespaces; use a ScalingPlan in a namespace of yours, or ask an administrator'
  - expression: >-
      size(variables.resources) <= 3 || ['', 'scale'].exists(part, authorizer.group(variables.resources[3].group)
      .resource(variables.resources[3].name).subresource(part).check('update').allowed())
    reason: Forbidden
    messageExpression: >-
      size(variables.resources) <= 3 ? '' : 'this scales ' + variables.resources[3].name +
      (variables.resources[3].group == '' ? '' : '.' + variables.resources[3].group) +
      ', which you may neither update nor scale in all namespaces; use a ScalingPlan in a namespace of yours, or ask an administrator'
  - expression: >-
      size(variables.resources) <= 4 || ['', 'scale'].exists(part, authorizer.group(variables.resources[4].group)
      .resource(variables.resources[4].name).subresource(part).check('update').allowed())
    reason: Forbidden
    messageExpression: >-
      size(variables.resources) <= 4 ? '' : 'this scales ' + variables.resources[4].name +
      (variables.resources[4].group == '' ? '' : '.' + variables.resources[4].group) +
      ', which you may neither update nor scale in all namespaces; use a ScalingPlan in a namespace of yours, or ask an administrator'
  - expression: >-
      size(variables.resources) <= 5 || ['', 'scale'].exists(part, authorizer.group(variables.resources[5].group)
      .resource(variables.resources[5].name).subresource(part).check('update').allowed())
    reason: Forbidden
    messageExpression: >-
      size(variables.resources) <= 5 ? '' : 'this scales ' + variables.resources[5].name +
      (variables.resources[5].group == '' ? '' : '.' + variables.resources[5].group) +
      ', which you may neither update nor scale in all namespaces; use a ScalingPlan in a namespace of yours, or ask an administrator'
  - expression: >-
      size(variables.resources) <= 6 || ['', 'scale'].exists(part, authorizer.group(variables.resources[6].group)
      .resource(variables.resources[6].name).subresource(part).check('update').allowed())
    reason: Forbidden
    messageExpression: >-
      size(variables.resources) <= 6 ? '' : 'this scales ' + variables.resources[6].name +
      (variables.resources[6].group == '' ? '' : '.' + variables.resources[6].group) +
      ', which you may neither update nor scale in all namespaces; use a ScalingPlan in a namespace of yours, or ask an administrator'
  - expression: >-
      size(variables.resources) <= 7 || ['', 'scale'].exists(part, authorizer.group(variables.resources[7].group)
      .resource(variables.resources[7].name).subresource(part).check('update').allowed())
    reason: Forbidden
    messageExpression: >-
      size(variables.resources) <= 7 ? '' : 'this scales ' + variables.resources[7].name +
      (variables.resources[7].group == '' ? '' : '.' + variables.resources[7].group) +
      ', which you may neither update nor scale in all namespaces; use a ScalingPlan in a namespace of yours, or ask an administrator'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: cluster-plan-rights.tideway.io
spec:
  policyName: cluster-plan-rights.tideway.io
  validationActions: [Deny]
---
# Tideway would undo any other change than a pause to the plan that it keeps in a namespace, so this says what to do instead.
# Nobody else may create such a plan, since scaling-rights.tideway.io leaves those to this policy.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: cluster-plan-namespaces.tideway.io
spec:
  matchConstraints:
    resourceRules:
    - {apiGroups: [scaling.tideway.io], apiVersions: ["*"], operations: [CREATE, UPDATE, DELETE], resources: [scalingplans]}
  matchConditions:
  # The schema lets no update add or remove the field.
  - name: kept-for-a-cluster-plan
    expression: "has((oldObject == null ? object : oldObject).spec.clusterPlan)"
  variables:
  # Tideway is known by its right to the status, which administrators have too.
  - name: privileged
    expression: "authorizer.group('scaling.tideway.io').resource('clusterscalingplans').subresource('status').check('update').allowed()"
  # These are the namespace controller and the garbage collector.
  - name: housekeeping
    expression: "authorizer.group('*').resource('*').check('delete').allowed()"
  - name: onlyPaused
    expression: >-
      [dyn(object.spec), dyn(oldObject.spec)].all(spec, spec.all(field, field == 'pausedUntil' ||
      dyn(object.spec)[?field] == dyn(oldObject.spec)[?field]))
  - name: advice
    expression: >-
      'this plan is kept for ClusterScalingPlan ' + oldObject.spec.clusterPlan.name + ', and only its spec.pausedUntil may be changed. ' +
      'To wake the namespace, run: tidectl wake ' + oldObject.spec.clusterPlan.name + ' -n ' + request.namespace + ' --for 2h. ' +
      'For other windows, create a ScalingPlan of your own under another name, or have the ClusterScalingPlan changed'
  validations:
  - expression: "request.operation != 'CREATE' || variables.privileged"
    reason: Forbidden
    message: "only Tideway sets spec.clusterPlan; for a plan of your own, remove that and metadata.ownerReferences"
  - expression: >-
      request.operation != 'UPDATE' || variables.onlyPaused ||
      dyn(request.options).?fieldManager.orValue('') == 'tideway' && variables.privileged
    reason: Forbidden
    messageExpression: "oldObject == null ? '' : variables.advice"
  - expression: >-
      request.operation == 'CREATE' || request.operation == 'UPDATE' &&
      object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences && object.metadata.?finalizers == oldObject.metadata.?finalizers ||
      variables.privileged || variables.housekeeping
    reason: Forbidden
    messageExpression: "oldObject == null ? '' : variables.advice"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: cluster-plan-namespaces.tideway.io
spec:
  policyName: cluster-plan-namespaces.tideway.io
  validationActions: [Deny]

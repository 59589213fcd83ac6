# Generated from hack/rights by make generate. Do not edit.
# A StagedRollout's spec decides what the members get, and the hub carries that out with its own rights. So whoever changes
# one needs a verb on its strategy, and the right to change its workload. The status names both, and only the hub writes that.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: rollout-rights.tideway.io
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: [rollout.tideway.io]
      apiVersions: ["*"]
      operations: [CREATE, UPDATE, DELETE]
      resources: [stagedrollouts]
  matchConditions:
  # Metadata counts too: with another owner the object is deleted, and a pause with it.
  - name: changed
    expression: >-
      request.operation != 'UPDATE' || object.spec != oldObject.spec ||
      ['labels', 'ownerReferences', 'finalizers'].exists(f, object.metadata[?f] != oldObject.metadata[?f])
  - name: lacks-some-right
    expression: "!authorizer.group('*').resource('*').namespace(request.namespace).check('*').allowed()"
  # The namespace controller and the garbage collector delete objects and take off their owners and finalizers.
  - name: no-housekeeping
    expression: >-
      request.operation == 'CREATE' || request.operation == 'UPDATE' && object.spec != oldObject.spec ||
      !authorizer.group('*').resource('*').namespace(request.namespace).check('delete').allowed()
  variables:
  - name: isKnown
    expression: "oldObject != null && oldObject.?status.workload.hasValue() && oldObject.?status.strategy.hasValue()"
  - name: workload
    expression: "oldObject.status.workload"
  - name: strategy
    expression: "oldObject.status.strategy"
  - name: strategies
    expression: "variables.strategy.kind == 'RolloutStrategy' ? 'rolloutstrategies' : 'clusterrolloutstrategies'"
  - name: approves
    expression: "object != null && object.spec.?approved.orValue([]) != oldObject.spec.?approved.orValue([])"
  - name: undoes
    expression: "object != null && has(object.spec.undo) && object.spec.?undo != oldObject.spec.?undo"
  # Any change but to the approvals.
  - name: steers
    expression: >-
      object == null || object.spec.?paused.orValue(false) != oldObject.spec.?paused.orValue(false) ||
      object.spec.?abort != oldObject.spec.?abort || object.spec.?retry != oldObject.spec.?retry || object.spec.?undo != oldObject.spec.?undo ||
      ['labels', 'ownerReferences', 'finalizers'].exists(f, object.metadata[?f] != oldObject.metadata[?f])
  - name: distinct
    expression: "[variables.workload].map(w, [w.apiVersion.contains('/') ? w.apiVersion.split('/')[0] : '', w.kind.lowerAscii()])"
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
  - expression: "variables.isKnown"
    reason: Forbidden
    message: >-
      your rights cannot be checked until the hub has made this StagedRollout, and has named its workload and strategy in the
      status; wait for that
  - expression: >-
      !variables.isKnown || !variables.approves ||
      authorizer.group('rollout.tideway.io').resource(variables.strategies)
      .namespace(request.namespace).name(variables.strategy.name).check('approve').allowed()
    reason: Forbidden
    messageExpression: >-
      !variables.isKnown ? '' : 'this rollout follows ' + variables.strategy.kind + ' ' + variables.strategy.name +
      ', so you need the verb approve on ' + variables.strategies + '/' + variables.strategy.name + ' in this namespace; ask an administrator'
  - expression: >-
      !variables.isKnown || !variables.steers ||
      authorizer.group('rollout.tideway.io').resource(variables.strategies)
      .namespace(request.namespace).name(variables.strategy.name).check('steer').allowed()
    reason: Forbidden
    messageExpression: >-
      !variables.isKnown ? '' : 'this rollout follows ' + variables.strategy.kind + ' ' + variables.strategy.name +
      ', so you need the verb steer on ' + variables.strategies + '/' + variables.strategy.name + ' in this namespace; ask an administrator'
  # Only an administrator grants approve on a ClusterRolloutStrategy, and an approval sends nothing but what is on the hub.
  - expression: >-
      !variables.isKnown || !variables.steers && variables.strategies == 'clusterrolloutstrategies' ||
      authorizer.group(variables.resources[0].group).resource(variables.resources[0].name)
      .namespace(variables.workload.?namespace.orValue('')).name(variables.workload.name).check('update').allowed()
    reason: Forbidden
    messageExpression: >-
      !variables.isKnown ? '' :
      'this is the rollout of ' + variables.titles[0] + '/' + variables.workload.name + ', which you may not update; ask an administrator'
  - expression: >-
      !variables.isKnown || !variables.undoes || !(variables.titles[0] in ['roles.rbac.authorization.k8s.io', 'clusterroles.rbac.authorization.k8s.io']) ||
      authorizer.group('rbac.authorization.k8s.io').resource(variables.resources[0].name)
      .namespace(variables.workload.?namespace.orValue('')).name(variables.workload.name).check('escalate').allowed()
    reason: Forbidden
    message: "spec.undo: an earlier revision of a role can have any right, so this needs the verb escalate on it; ask an administrator"
  - expression: >-
      !variables.isKnown || !variables.undoes ||
      !(variables.titles[0] in ['rolebindings.rbac.authorization.k8s.io', 'clusterrolebindings.rbac.authorization.k8s.io']) ||
      ['roles', 'clusterroles'].all(r,
      authorizer.group('rbac.authorization.k8s.io').resource(r).namespace(variables.workload.?namespace.orValue('')).check('bind').allowed())
    reason: Forbidden
    message: >-
      spec.undo: an earlier revision of a binding can give its role to anybody, so this needs the verb bind on roles and
      clusterroles; ask an administrator
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: rollout-rights.tideway.io
spec:
  policyName: rollout-rights.tideway.io
  validationActions: [Deny]
---
# A RolloutStrategy can hold back whatever its policies select, and so can the lack of it. So whoever creates, changes or deletes
# one needs the rights that those policies need. The namespace's policies come in as parameters. Were this to fail closed,
# nobody could write a strategy until the API server has noticed the CRD of those, up to 30 s after a new hub's start.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: strategy-rights.tideway.io
spec:
  failurePolicy: Ignore
  paramKind: {apiVersion: policy.karmada.io/v1alpha1, kind: PropagationPolicy}
  matchConstraints:
    resourceRules:
    - apiGroups: [rollout.tideway.io]
      apiVersions: ["*"]
      operations: [CREATE, UPDATE, DELETE]
      resources: [rolloutstrategies]
  matchConditions:
  - name: named-by-the-policy
    expression: "params.metadata.?annotations[?'tideway.io/rollout'].orValue('') == (object == null ? oldObject.metadata.name : object.metadata.name)"
  - name: changed
    expression: >-
      request.operation != 'UPDATE' || object.spec != oldObject.spec ||
      ['labels', 'ownerReferences', 'finalizers'].exists(f, object.metadata[?f] != oldObject.metadata[?f])
  - name: lacks-some-right
    expression: "!authorizer.group('*').resource('*').namespace(request.namespace).check('*').allowed()"
  - name: no-housekeeping
    expression: >-
      request.operation == 'CREATE' || request.operation == 'UPDATE' && object.spec != oldObject.spec ||
      !authorizer.group('*').resource('*').namespace(request.namespace).check('delete').allowed()
  variables:
  - name: selectors
    expression: "params.spec.resourceSelectors"
  # Each is a group, a slash and a kind in lower case.
  - name: kinds0
    expression: "variables.selectors.map(s, (s.apiVersion.contains('/') ? s.apiVersion.split('/')[0] : '') + '/' + s.kind.lowerAscii())"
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
  - name: kinds9
    expression: "variables.kinds8.filter(k, k != variables.kinds8[0])"
  - name: kinds10
    expression: "variables.kinds9.filter(k, k != variables.kinds9[0])"
  - name: kinds11
    expression: "variables.kinds10.filter(k, k != variables.kinds10[0])"
  - name: kinds12
    expression: "variables.kinds11.filter(k, k != variables.kinds11[0])"
  - name: kinds13
    expression: "variables.kinds12.filter(k, k != variables.kinds12[0])"
  - name: kinds14
    expression: "variables.kinds13.filter(k, k != variables.kinds13[0])"
  - name: kinds15
    expression: "variables.kinds14.filter(k, k != variables.kinds14[0])"
  - name: kinds16
    expression: "variables.kinds15.filter(k, k != variables.kinds15[0])"
  - name: kinds17
    expression: "variables.kinds16.filter(k, k != variables.kinds16[0])"
  - name: kinds18
    expression: "variables.kinds17.filter(k, k != variables.kinds17[0])"
  - name: kinds19
    expression: "variables.kinds18.filter(k, k != variables.kinds18[0])"
  - name: kinds20
    expression: "variables.kinds19.filter(k, k != variables.kinds19[0])"
  - name: distinct
    expression: "[?variables.kinds0[?0], ?variables.kinds1[?0], ?variables.kinds2[?0], ?variables.kinds3[?0], ?variables.kinds4[?0], ?variables.kinds5[?0], ?variables.kinds6[?0], ?variables.kinds7[?0], ?variables.kinds8[?0], ?variables.kinds9[?0], ?variables.kinds10[?0], ?variables.kinds11[?0], ?variables.kinds12[?0], ?variables.kinds13[?0], ?variables.kinds14[?0], ?variables.kinds15[?0], ?variables.kinds16[?0], ?variables.kinds17[?0], ?variables.kinds18[?0], ?variables.kinds19[?0]].map(k, k.split('/'))"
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
  - expression: "size(variables.kinds20) == 0"
    reason: Forbidden
    messageExpression: >-
      'PropagationPolicy ' + params.metadata.name + ' names this strategy, and your rights can be checked for at most 20 of its
      kinds; use a strategy of another name, or ask an administrator'
  - expression: >-
      size(variables.resources) <= 0 || authorizer.group(variables.resources[0].group)
      .resource(variables.resources[0].name).namespace(request.namespace).check('update').allowed()
    reason: Forbidden
    messageExpression: >-
      size(variables.titles) <= 0 ? '' : 'PropagationPolicy ' + params.metadata.name + ' names this strategy and selects ' +
      variables.titles[0] + ', which you may not update in this namespace; use a strategy of another name, or ask an administrator'
  - expression: >-
      size(variables.resources) <= 1 || authorizer.group(variables.resources[1].group)
      .resource(variables.resources[1].name).namespace(request.namespace).check('update').allowed()
    reason: Forbidden
    messageExpression: >-
      size(variables.titles) <= 1 ? '' : 'PropagationPolicy ' + params.metadata.name + ' names this strategy and selects ' +
      variables.titles[1] + ', which you may not update in this namespace; use a strategy of another name, or ask an administrator'
  - expression: >-
      size(variables.resources) <= 2 || authorizer.group(variables.resources[2].group)
      .resource(variables.resources[2].name).namespace(request.namespace).check('update').allowed()
    reason: Forbidden
    messageExpression: >-
      size(variables.titles) <= 2 ? '' : 'PropagationPolicy ' + params.metadata.name + ' names this strategy and selects ' +
      variables.titles[2] + ', which you may not update in this namespace; use a strategy of another name, or ask an administrator'
  - expression: >-
      size(variables.resources) <= 3 || authorizer.group(variables.resources[3].group)
      .resource(variables.resources[3].name).namespace(request.namespace).check('update').allowed()
    reason: Forbidden
    messageExpression: >-
      size(variables.titles) <= 3 ? '' : 'PropagationPolicy ' + params.metadata.name + ' names this strategy and selects ' +
      variables.titles[3] + ', which you may not update in this namespace; use a strategy of another name, or ask an administrator'
  - expression: >-
      size(variables.resources) <= 4 || authorizer.group(variables.resources[4].group)
      .resource(variables.resources[4].name).namespace(request.namespace).check('update').allowed()
    reason: Forbidden
    messageExpression: >-
      size(variables.titles) <= 4 ? '' : 'PropagationPolicy ' + params.metadata.name + ' names this strategy and selects ' +
      variables.titles[4] + ', which you may not update in this namespace; use a strategy of another name, or ask an administrator'
  - expression: >-
      size(variables.resources) <= 5 || authorizer.group(variables.resources[5].group)
      .resource(variables.resources[5].name).namespace(request.namespace).check('update').allowed()
    reason: Forbidden
    messageExpression: >-
      size(variables.titles) <= 5 ? '' : 'PropagationPolicy ' + params.metadata.name + ' names this strategy and selects ' +
      variables.titles[5] + ', which you may not update in this namespace; use a strategy of another name, or ask an administrator'
  - expression: >-
      size(variables.resources) <= 6 || authorizer.group(variables.resources[6].group)
      .resource(variables.resources[6].name).namespace(request.namespace).check('update').allowed()
    reason: Forbidden
    messageExpression: >-
      size(variables.titles) <= 6 ? '' : 'PropagationPolicy ' + params.metadata.name + ' names this strategy and selects ' +
      variables.titles[6] + ', which you may not update in this namespace; use a strategy of another name, or ask an administrator'
  - expression: >-
      size(variables.resources) <= 7 || authorizer.group(variables.resources[7].group)
      .resource(variables.resources[7].name).namespace(request.namespace).check('update').allowed()
    reason: Forbidden
    messageExpression: >-
      size(variables.titles) <= 7 ? '' : 'PropagationPolicy ' + params.metadata.name + ' names this strategy and selects ' +
      variables.titles[7] + ', which you may not update in this namespace; use a strategy of another name, or ask an administrator'
  - expression: >-
      size(variables.resources) <= 8 || authorizer.group(variables.resources[8].group)
      .resource(variables.resources[8].name).namespace(request.namespace).check('update').allowed()
    reason: Forbidden
    messageExpression: >-
      size(variables.titles) <= 8 ? '' : 'PropagationPolicy ' + params.metadata.name + ' names this strategy and selects ' +
      variables.titles[8] + ', which you may not update in this namespace; use a strategy of another name, or ask an administrator'
  - expression: >-
      size(variables.resources) <= 9 || authorizer.group(variables.resources[9].group)
      .resource(variables.resources[9].name).namespace(request.namespace).check('update').allowed()
    reason: Forbidden
    messageExpression: >-
      size(variables.titles) <= 9 ? '' : 'PropagationPolicy ' + params.metadata.name + ' names this strategy and selects ' +
      variables.titles[9] + ', which you may not update in this namespace; use a strategy of another name, or ask an administrator'
  - expression: >-
      size(variables.resources) <= 10 || authorizer.group(variables.resources[10].group)
      .resource(variables.resources[10].name).namespace(request.namespace).check('update').allowed()
    reason: Forbidden
    messageExpression: >-
      size(variables.titles) <= 10 ? '' : 'PropagationPolicy ' + params.metadata.name + ' names this strategy and selects ' +
      variables.titles[10] + ', which you may not update in this namespace; use a strategy of another name, or ask an administrator'
  - expression: >-
      size(variables.resources) <= 11 || authorizer.group(variables.resources[11].group)
      .resource(variables.resources[11].name).namespace(request.namespace).check('update').allowed()
    reason: Forbidden
    messageExpression: >-
      size(variables.titles) <= 11 ? '' : 'PropagationPolicy ' + params.metadata.name + ' names this strategy and selects ' +
      variables.titles[11] + ', which you may not update in this namespace; use a strategy of another name, or ask an administrator'
  - expression: >-
      size(variables.resources) <= 12 || authorizer.group(variables.resources[12].group)
      .resource(variables.resources[12].name).namespace(request.namespace).check('update').allowed()
    reason: Forbidden
    messageExpression: >-
      size(variables.titles) <= 12 ? '' : 'PropagationPolicy ' + params.metadata.name + ' names this strategy and selects ' +
      variables.titles[12] + ', which you may not update in this namespace; use a strategy of another name, or ask an administrator'
  - expression: >-
      size(variables.resources) <= 13 || authorizer.group(variables.resources[13].group)
      .resource(variables.resources[13].name).namespace(request.namespace).check('update').allowed()
    reason: Forbidden
    messageExpression: >-
      size(variables.titles) <= 13 ? '' : 'PropagationPolicy ' + params.metadata.name + ' names this strategy and selects ' +
      variables.titles[13] + ', which you may not update in this namespace; use a strategy of another name, or ask an administrator'
  - expression: >-
      size(variables.resources) <= 14 || authorizer.group(variables.resources[14].group)
      .resource(variables.resources[14].name).namespace(request.namespace).check('update').allowed()
    reason: Forbidden
    messageExpression: >-
      size(variables.titles) <= 14 ? '' : 'PropagationPolicy ' + params.metadata.name + ' names this strategy and selects ' +
      variables.titles[14] + ', which you may not update in this namespace; use a strategy of another name, or ask an administrator'
  - expression: >-
      size(variables.resources) <= 15 || authorizer.group(variables.resources[15].group)
      .resource(variables.resources[15].name).namespace(request.namespace).check('update').allowed()
    reason: Forbidden
    messageExpression: >-
      size(variables.titles) <= 15 ? '' : 'PropagationPolicy ' + params.metadata.name + ' names this strategy and selects ' +
      variables.titles[15] + ', which you may not update in this namespace; use a strategy of another name, or ask an administrator'
  - expression: >-
      size(variables.resources) <= 16 || authorizer.group(variables.resources[16].group)
      .resource(variables.resources[16].name).namespace(request.namespace).check('update').allowed()
    reason: Forbidden
    messageExpression: >-
      size(variables.titles) <= 16 ? '' : 'PropagationPolicy ' + params.metadata.name + ' names this strategy and selects ' +
      variables.titles[16] + ', which you may not update in this namespace; use a strategy of another name, or ask an administrator'
  - expression: >-
      size(variables.resources) <= 17 || authorizer.group(variables.resources[17].group)
      .resource(variables.resources[17].name).namespace(request.namespace).check('update').allowed()
    reason: Forbidden
    messageExpression: >-
      size(variables.titles) <= 17 ? '' : 'PropagationPolicy ' + params.metadata.name + ' names this strategy and selects ' +
      variables.titles[17] + ', which you may not update in this namespace; use a strategy of another name, or ask an administrator'
  - expression: >-
      size(variables.resources) <= 18 || authorizer.group(variables.resources[18].group)
      .resource(variables.resources[18].name).namespace(request.namespace).check('update').allowed()
    reason: Forbidden
    messageExpression: >-
      size(variables.titles) <= 18 ? '' : 'PropagationPolicy ' + params.metadata.name + ' names this strategy and selects ' +
      variables.titles[18] + ', which you may not update in this namespace; use a strategy of another name, or ask an administrator'
  - expression: >-
      size(variables.resources) <= 19 || authorizer.group(variables.resources[19].group)
      .resource(variables.resources[19].name).namespace(request.namespace).check('update').allowed()
    reason: Forbidden
    messageExpression: >-
      size(variables.titles) <= 19 ? '' : 'PropagationPolicy ' + params.metadata.name + ' names this strategy and selects ' +
      variables.titles[19] + ', which you may not update in this namespace; use a strategy of another name, or ask an administrator'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: strategy-rights.tideway.io
spec:
  policyName: strategy-rights.tideway.io
  validationActions: [Deny]
  paramRef:
    parameterNotFoundAction: Allow
    selector: {}

# Generated from hack/rights by make generate. Do not edit.
# The hub writes copies with its own rights. So whoever creates, changes or deletes a namespaced policy must have the
# right to change, on the hub, every kind that it selects, before the change and after it.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: policy-rights.tideway.io
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: [policy.karmada.io]
      apiVersions: ["*"]
      operations: [CREATE, UPDATE, DELETE]
      resources: [propagationpolicies, overridepolicies]
  matchConditions:
  # Metadata counts too: an owner, for one, has the garbage collector delete the policy.
  - name: changed
    expression: >-
      request.operation != 'UPDATE' || object.spec != oldObject.spec ||
      ['labels', 'annotations', 'ownerReferences', 'finalizers'].exists(f, object.metadata[?f] != oldObject.metadata[?f])
  - name: lacks-some-right
    expression: "!authorizer.group('*').resource('*').namespace(request.namespace).check('*').allowed()"
  # The namespace controller and the garbage collector delete policies and take off their owners and finalizers.
  - name: no-housekeeping
    expression: >-
      request.operation == 'CREATE' || request.operation == 'UPDATE' && object.spec != oldObject.spec ||
      !authorizer.group('*').resource('*').namespace(request.namespace).check('delete').allowed()
  variables:
  - name: specs
    expression: "(object == null ? [] : [object.spec]) + (oldObject == null ? [] : [oldObject.spec])"
  - name: selectors
    expression: >-
      (object == null ? [] : object.spec.?resourceSelectors.orValue([])) +
      (oldObject == null || object != null && object.spec == oldObject.spec ? [] : oldObject.spec.?resourceSelectors.orValue([]))
  # Only an override can be without selectors.
  - name: changesEveryKind
    expression: "variables.specs.exists(s, size(s.?resourceSelectors.orValue([])) == 0)"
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
  - name: overridesRoles
    expression: >-
      request.kind.kind == 'OverridePolicy' && (variables.changesEveryKind || 'roles.rbac.authorization.k8s.io' in variables.titles)
  - name: overridesRoleBindings
    expression: >-
      request.kind.kind == 'OverridePolicy' && (variables.changesEveryKind || 'rolebindings.rbac.authorization.k8s.io' in variables.titles)
  validations:
  - expression: "!variables.changesEveryKind || authorizer.group('*').resource('*').namespace(request.namespace).check('update').allowed()"
    reason: Forbidden
    message: >-
      without spec.resourceSelectors this policy changes every kind, quotas and RBAC included, and you may not update them
      all; name the kinds that you mean, or ask an administrator
  - expression: "size(variables.kinds20) == 0"
    reason: Forbidden
    message: "spec.resourceSelectors: your rights can be checked for at most 20 kinds, old and new together; use several policies"
  - expression: >-
      size(variables.resources) <= 0 || authorizer.group(variables.resources[0].group)
      .resource(variables.resources[0].name).namespace(request.namespace).check('update').allowed()
    reason: Forbidden
    messageExpression: >-
      size(variables.titles) <= 0 ? '' : 'this policy selects ' + variables.titles[0] +
      ', which you may not update in this namespace; leave that kind out, or ask an administrator'
  - expression: >-
      size(variables.resources) <= 1 || authorizer.group(variables.resources[1].group)
      .resource(variables.resources[1].name).namespace(request.namespace).check('update').allowed()
    reason: Forbidden
    messageExpression: >-
      size(variables.titles) <= 1 ? '' : 'this policy selects ' + variables.titles[1] +
      ', which you may not update in this namespace; leave that kind out, or ask an administrator'
  - expression: >-
      size(variables.resources) <= 2 || authorizer.group(variables.resources[2].group)
      .resource(variables.resources[2].name).namespace(request.namespace).check('update').allowed()
    reason: Forbidden
    messageExpression: >-
      size(variables.titles) <= 2 ? '' : 'this policy selects ' + variables.titles[2] +
      ', which you may not update in this namespace; leave that kind out, or ask an administrator'
  - expression: >-
      size(variables.resources) <= 3 || authorizer.group(variables.resources[3].group)
      .resource(variables.resources[3].name).namespace(request.namespace).check('update').allowed()
    reason: Forbidden
    messageExpression: >-
      size(variables.titles) <= 3 ? '' : 'this policy selects ' + variables.titles[3] +
      ', which you may not update in this namespace; leave that kind out, or ask an administrator'
  - expression: >-
      size(variables.resources) <= 4 || authorizer.group(variables.resources[4].group)
      .resource(variables.resources[4].name).namespace(request.namespace).check('update').allowed()
    reason: Forbidden
    messageExpression: >-
      size(variables.titles) <= 4 ? '' : 'this policy selects ' + variables.titles[4] +
      ', which you may not update in this namespace; leave that kind out, or ask an administrator'
  - expression: >-
      size(variables.resources) <= 5 || authorizer.group(variables.resources[5].group)
      .resource(variables.resources[5].name).namespace(request.namespace).check('update').allowed()
    reason: Forbidden
    messageExpression: >-
      size(variables.titles) <= 5 ? '' : 'this policy selects ' + variables.titles[5] +
      ', which you may not update in this namespace; leave that kind out, or ask an administrator'
  - expression: >-
      size(variables.resources) <= 6 || authorizer.group(variables.resources[6].group)
      .resource(variables.resources[6].name).namespace(request.namespace).check('update').allowed()
    reason: Forbidden
    messageExpression: >-
      size(variables.titles) <= 6 ? '' : 'this policy selects ' + variables.titles[6] +
      ', which you may not update in this namespace; leave that kind out, or ask an administrator'
  - expression: >-
      size(variables.resources) <= 7 || authorizer.group(variables.resources[7].group)
      .resource(variables.resources[7].name).namespace(request.namespace).check('update').allowed()
    reason: Forbidden
    messageExpression: >-
      size(variables.titles) <= 7 ? '' : 'this policy selects ' + variables.titles[7] +
      ', which you may not update in this namespace; leave that kind out, or ask an administrator'
  - expression: >-
      size(variables.resources) <= 8 || authorizer.group(variables.resources[8].group)
      .resource(variables.resources[8].name).namespace(request.namespace).check('update').allowed()
    reason: Forbidden
    messageExpression: >-
      size(variables.titles) <= 8 ? '' : 'this policy selects ' + variables.titles[8] +
      ', which you may not update in this namespace; leave that kind out, or ask an administrator'
  - expression: >-
      size(variables.resources) <= 9 || authorizer.group(variables.resources[9].group)
      .resource(variables.resources[9].name).namespace(request.namespace).check('update').allowed()
    reason: Forbidden
    messageExpression: >-
      size(variables.titles) <= 9 ? '' : 'this policy selects ' + variables.titles[9] +
      ', which you may not update in this namespace; leave that kind out, or ask an administrator'
  - expression: >-
      size(variables.resources) <= 10 || authorizer.group(variables.resources[10].group)
      .resource(variables.resources[10].name).namespace(request.namespace).check('update').allowed()
    reason: Forbidden
    messageExpression: >-
      size(variables.titles) <= 10 ? '' : 'this policy selects ' + variables.titles[10] +
      ', which you may not update in this namespace; leave that kind out, or ask an administrator'
  - expression: >-
      size(variables.resources) <= 11 || authorizer.group(variables.resources[11].group)
      .resource(variables.resources[11].name).namespace(request.namespace).check('update').allowed()
    reason: Forbidden
    messageExpression: >-
      size(variables.titles) <= 11 ? '' : 'this policy selects ' + variables.titles[11] +
      ', which you may not update in this namespace; leave that kind out, or ask an administrator'
  - expression: >-
      size(variables.resources) <= 12 || authorizer.group(variables.resources[12].group)
      .resource(variables.resources[12].name).namespace(request.namespace).check('update').allowed()
    reason: Forbidden
    messageExpression: >-
      size(variables.titles) <= 12 ? '' : 'this policy selects ' + variables.titles[12] +
      ', which you may not update in this namespace; leave that kind out, or ask an administrator'
  - expression: >-
      size(variables.resources) <= 13 || authorizer.group(variables.resources[13].group)
      .resource(variables.resources[13].name).namespace(request.namespace).check('update').allowed()
    reason: Forbidden
    messageExpression: >-
      size(variables.titles) <= 13 ? '' : 'this policy selects ' + variables.titles[13] +
      ', which you may not update in this namespace; leave that kind out, or ask an administrator'
  - expression: >-
      size(variables.resources) <= 14 || authorizer.group(variables.resources[14].group)
      .resource(variables.resources[14].name).namespace(request.namespace).check('update').allowed()
    reason: Forbidden
    messageExpression: >-
      size(variables.titles) <= 14 ? '' : 'this policy selects ' + variables.titles[14] +
      ', which you may not update in this namespace; leave that kind out, or ask an administrator'
  - expression: >-
      size(variables.resources) <= 15 || authorizer.group(variables.resources[15].group)
      .resource(variables.resources[15].name).namespace(request.namespace).check('update').allowed()
    reason: Forbidden
    messageExpression: >-
      size(variables.titles) <= 15 ? '' : 'this policy selects ' + variables.titles[15] +
      ', which you may not update in this namespace; leave that kind out, or ask an administrator'
  - expression: >-
      size(variables.resources) <= 16 || authorizer.group(variables.resources[16].group)
      .resource(variables.resources[16].name).namespace(request.namespace).check('update').allowed()
    reason: Forbidden
    messageExpression: >-
      size(variables.titles) <= 16 ? '' : 'this policy selects ' + variables.titles[16] +
      ', which you may not update in this namespace; leave that kind out, or ask an administrator'
  - expression: >-
      size(variables.resources) <= 17 || authorizer.group(variables.resources[17].group)
      .resource(variables.resources[17].name).namespace(request.namespace).check('update').allowed()
    reason: Forbidden
    messageExpression: >-
      size(variables.titles) <= 17 ? '' : 'this policy selects ' + variables.titles[17] +
      ', which you may not update in this namespace; leave that kind out, or ask an administrator'
  - expression: >-
      size(variables.resources) <= 18 || authorizer.group(variables.resources[18].group)
      .resource(variables.resources[18].name).namespace(request.namespace).check('update').allowed()
    reason: Forbidden
    messageExpression: >-
      size(variables.titles) <= 18 ? '' : 'this policy selects ' + variables.titles[18] +
      ', which you may not update in this namespace; leave that kind out, or ask an administrator'
  - expression: >-
      size(variables.resources) <= 19 || authorizer.group(variables.resources[19].group)
      .resource(variables.resources[19].name).namespace(request.namespace).check('update').allowed()
    reason: Forbidden
    messageExpression: >-
      size(variables.titles) <= 19 ? '' : 'this policy selects ' + variables.titles[19] +
      ', which you may not update in this namespace; leave that kind out, or ask an administrator'
  - expression: >-
      !variables.overridesRoles ||
      authorizer.group('rbac.authorization.k8s.io').resource('roles').namespace(request.namespace).check('escalate').allowed()
    reason: Forbidden
    message: an override of Roles can grant any right, so it needs the verb escalate on roles; leave that kind out, or ask an administrator
  - expression: >-
      !variables.overridesRoleBindings || ['roles', 'clusterroles'].all(r,
      authorizer.group('rbac.authorization.k8s.io').resource(r).namespace(request.namespace).check('bind').allowed())
    reason: Forbidden
    message: >-
      an override of RoleBindings can grant any role, so it needs the verb bind on roles and clusterroles; leave that kind
      out, or ask an administrator
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: policy-rights.tideway.io
spec:
  policyName: policy-rights.tideway.io
  validationActions: [Deny]

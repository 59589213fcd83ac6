# Generated from hack/rights by make generate. Do not edit.
# Pins and freezes act with Tideway's rights, and ending one moves counts just as making one does. So whoever creates, changes or
# deletes a pin must have the right to scale its workload. A freeze names no workload, so it needs the right to scale all
# Deployments and StatefulSets of its namespace, and the policies freeze-*.tideway.io add the custom kinds that are scaled there.
# A ClusterScalingFreeze needs the right to scale every kind in every namespace.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: pin-freeze-rights.tideway.io
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: [scaling.tideway.io]
      apiVersions: ["*"]
      operations: [CREATE, UPDATE, DELETE]
      resources: [scalingpins, scalingfreezes, clusterscalingfreezes]
  matchConditions:
  # An owner has the garbage collector delete the object. A pin's finalizer keeps it until the count is restored.
  - name: changed
    expression: >-
      request.operation != 'UPDATE' || object.spec != oldObject.spec ||
      object.metadata.?ownerReferences != oldObject.metadata.?ownerReferences || object.metadata.?finalizers != oldObject.metadata.?finalizers
  # The namespace controller and the garbage collector delete these objects, and take off their owners and finalizers.
  - name: no-housekeeping
    expression: >-
      request.operation == 'CREATE' || request.operation == 'UPDATE' && object.spec != oldObject.spec ||
      !authorizer.group('*').resource('*').namespace(request.?namespace.orValue('')).check('delete').allowed()
  # Tideway writes a pin's finalizer, also for a kind that it may not scale. It is known by its right to the status, which no team has.
  - name: not-tideway
    expression: >-
      request.operation != 'UPDATE' || object.spec != oldObject.spec || object.metadata.?ownerReferences != oldObject.metadata.?ownerReferences ||
      !authorizer.requestResource.subresource('status').check('update').allowed()
  variables:
  - name: scope
    expression: "request.?namespace.orValue('')"
  # It has one item for a pin, whose target the schema lets no update change, and none for a freeze.
  - name: targets
    expression: "[?dyn(oldObject == null ? object : oldObject).spec.?scaleTargetRef]"
  - name: name
    expression: "size(variables.targets) == 0 ? '' : string(variables.targets[0].name)"
  # Each is a group and a kind in lower case.
  - name: distinct
    expression: >-
      size(variables.targets) == 0 ? [['apps', 'deployment'], ['apps', 'statefulset']] :
      variables.targets.map(t, [size(t.?apiVersion.orValue('').split('/')) == 2 ? t.apiVersion.split('/')[0] : '', t.kind.lowerAscii()])
  # Admission cannot look a kind up, so this is its regular plural. No role grants one that is wrong by accident.
  - name: resources
    expression: >-
      variables.distinct.map(k, {'group': string(k[0]), 'name':
      k == ['', 'endpoints'] ? 'endpoints' :
      k[1].matches('(s|x|z|ch|sh)$') ? k[1] + 'es' :
      k[1].matches('[^aeiou]y$') ? k[1].substring(0, size(k[1]) - 1) + 'ies' : k[1] + 's'})
  - name: titles
    expression: "variables.resources.map(r, r.group == '' ? r.name : r.name + '.' + r.group)"
  # One expression can afford only two checks.
  - name: mayUpdate0
    expression: >-
      ['', 'scale'].exists(part, authorizer.group(variables.resources[0].group).resource(variables.resources[0].name)
      .subresource(part).namespace(variables.scope).name(variables.name).check('update').allowed())
  - name: mayPatch0
    expression: >-
      ['', 'scale'].exists(part, authorizer.group(variables.resources[0].group).resource(variables.resources[0].name)
      .subresource(part).namespace(variables.scope).name(variables.name).check('patch').allowed())
  - name: mayUpdate1
    expression: >-
      ['', 'scale'].exists(part, authorizer.group(variables.resources[1].group).resource(variables.resources[1].name)
      .subresource(part).namespace(variables.scope).name(variables.name).check('update').allowed())
  - name: mayPatch1
    expression: >-
      ['', 'scale'].exists(part, authorizer.group(variables.resources[1].group).resource(variables.resources[1].name)
      .subresource(part).namespace(variables.scope).name(variables.name).check('patch').allowed())
  validations:
  - expression: "size(variables.resources) <= 0 || variables.mayUpdate0 || variables.mayPatch0"
    reason: Forbidden
    messageExpression: >-
      size(variables.resources) <= 0 ? '' :
      (variables.name == '' ? 'a freeze acts on all ' + variables.titles[0] : 'this pins ' + variables.titles[0] + '/' + variables.name) +
      ', which you may not scale in ' + (variables.scope == '' ? 'every namespace' : 'this namespace') + '; ask an administrator'
  - expression: "size(variables.resources) <= 1 || variables.mayUpdate1 || variables.mayPatch1"
    reason: Forbidden
    messageExpression: >-
      size(variables.resources) <= 1 ? '' :
      (variables.name == '' ? 'a freeze acts on all ' + variables.titles[1] : 'this pins ' + variables.titles[1] + '/' + variables.name) +
      ', which you may not scale in ' + (variables.scope == '' ? 'every namespace' : 'this namespace') + '; ask an administrator'
  - expression: >-
      variables.scope != '' || ['update', 'patch'].exists(verb, authorizer.group('*').resource('*').subresource('scale').check(verb).allowed())
    reason: Forbidden
    message: "a freeze of the fleet acts on every kind, which you may not scale; ask an administrator for update on */scale in all API groups"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: pin-freeze-rights.tideway.io
spec:
  policyName: pin-freeze-rights.tideway.io
  validationActions: [Deny]

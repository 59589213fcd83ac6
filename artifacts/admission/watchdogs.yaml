# A Watchdog's kubeconfig has Tideway call an address, so choosing that address is a right of its own. It is checked
# without a namespace, because the call is made from Tideway's place in the network and not from the namespace's.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: watchdog-probes.tideway.io
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: [scaling.tideway.io]
      apiVersions: ["*"]
      operations: [CREATE, UPDATE]
      resources: [watchdogs, watchdogs/status]
  matchConditions:
  - name: secret-named-or-server-changed
    expression: >-
      oldObject == null ? has(object.spec.kubeConfigSecretName) :
      has(object.spec.kubeConfigSecretName) && object.spec.?kubeConfigSecretName != oldObject.spec.?kubeConfigSecretName ||
      object.?status.server != oldObject.?status.server
  validations:
  - expression: "authorizer.group('scaling.tideway.io').resource('watchdogs').subresource('probe').check('create').allowed()"
    reason: Forbidden
    message: >-
      spec.kubeConfigSecretName and status.server choose an address for Tideway to call, which needs the right to create
      watchdogs/probe in a ClusterRoleBinding; ask an administrator, or use spec.clusters or spec.dependsOn
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: watchdog-probes.tideway.io
spec:
  policyName: watchdog-probes.tideway.io
  validationActions: [Deny]
---
# Until a Watchdog's status has its server, whoever writes its Secret chooses the address. The namespace's Watchdogs come
# in as parameters. Were this to fail closed, no Secret could be written while their CRD is missing.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: watchdog-secrets.tideway.io
spec:
  failurePolicy: Ignore
  paramKind: {apiVersion: scaling.tideway.io/v1alpha1, kind: Watchdog}
  matchConstraints:
    resourceRules:
    - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [secrets]}
  matchConditions:
  - name: kubeconfig-changed
    expression: "object.?data.kubeconfig.hasValue() && (oldObject == null || object.?data.kubeconfig != oldObject.?data.kubeconfig)"
  validations:
  - expression: >-
      params.spec.?kubeConfigSecretName.orValue('') != object.metadata.name ||
      params.?status.server.secretName.orValue('') == object.metadata.name ||
      authorizer.group('scaling.tideway.io').resource('watchdogs').subresource('probe').check('create').allowed()
    reason: Forbidden
    messageExpression: >-
      'Watchdog ' + params.metadata.name + ' would have Tideway call the address in this kubeconfig, which needs the right to create
      watchdogs/probe in a ClusterRoleBinding; ask an administrator to write the Secret the first time'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: watchdog-secrets.tideway.io
spec:
  policyName: watchdog-secrets.tideway.io
  validationActions: [Deny]
  paramRef:
    parameterNotFoundAction: Allow
    selector: {}

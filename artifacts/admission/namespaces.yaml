# CEL has no parser of label selectors, so this spells their grammar out. It refuses nothing that kubectl would take, but for an
# empty value. The hub judges whatever passes, or was stored before, and places nothing under a value that it cannot read.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: allowed-clusters.tideway.io
spec:
  matchConstraints:
    resourceRules:
    - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [namespaces]}
  matchConditions:
  - name: annotation-set-or-changed
    expression: >-
      object.metadata.?annotations[?'tideway.io/allowed-clusters'].hasValue() && (oldObject == null ||
      object.metadata.?annotations[?'tideway.io/allowed-clusters'] != oldObject.metadata.?annotations[?'tideway.io/allowed-clusters'])
  variables:
  - name: selector
    expression: "string(object.metadata.annotations['tideway.io/allowed-clusters'])"
  - name: word
    expression: "'[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?'"
  - name: key
    expression: "'([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?' + variables.word"
  - name: value
    expression: "r'\\s*(' + variables.word + r')?\\s*'"
  - name: comparison
    expression: >-
      r'\s*(==?|!=)' + variables.value + r'|\s*[<>]\s*[0-9]+|\s+(in|notin)\s*\(' + variables.value + '(,' + variables.value + r')*\)'
  - name: requirement
    expression: "r'\\s*(!\\s*' + variables.key + '|' + variables.key + '(' + variables.comparison + r')?)\\s*'"
  validations:
  - expression: "variables.selector.matches('^' + variables.requirement + '(,' + variables.requirement + ')*$')"
    message: >-
      metadata.annotations[tideway.io/allowed-clusters] must be a label selector as kubectl -l takes it, such as
      "env=prod,region in (eu,us)"; to allow every cluster, remove the annotation
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: allowed-clusters.tideway.io
spec:
  policyName: allowed-clusters.tideway.io
  validationActions: [Deny]

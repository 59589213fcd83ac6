---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.22.0
  name: registrations.agent.tideway.io
spec:
  group: agent.tideway.io
  names:
    kind: Registration
    listKind: RegistrationList
    plural: registrations
    singular: registration
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.cluster
      name: Cluster
      type: string
    - jsonPath: .status.refusal
      name: Refusal
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          Registration asks the hub to take a pull member in. `tidectl register` creates one in the namespace karmada-cluster
          with a bootstrap token, and the hub deletes it after two minutes.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: Spec describes the member.
            properties:
              cluster:
                description: Cluster is the name that the member asks for.
                maxLength: 48
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                type: string
              id:
                description: ID is the UID of the member's kube-system namespace.
                maxLength: 253
                minLength: 1
                type: string
              key:
                description: Key is an X25519 public key in hexadecimal, whose private
                  half stays in the member.
                pattern: ^[0-9a-f]{64}$
                type: string
              provider:
                description: Provider is who runs the member.
                maxLength: 253
                type: string
              region:
                description: Region is where the member runs.
                maxLength: 253
                type: string
              zones:
                description: Zones are the availability zones that the member spans.
                items:
                  maxLength: 253
                  type: string
                maxItems: 128
                type: array
            required:
            - cluster
            - id
            - key
            type: object
          status:
            description: Status is the hub's answer.
            properties:
              grant:
                description: Grant is the agent's first token, encrypted so that only
                  the holder of the private key can read it.
                format: byte
                type: string
              refusal:
                description: Refusal says why the member was not taken in, and what
                  to do.
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}

---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.22.0
  name: calls.agent.tideway.io
spec:
  group: agent.tideway.io
  names:
    kind: Call
    listKind: CallList
    plural: calls
    singular: call
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.method
      name: Method
      type: string
    - jsonPath: .spec.path
      name: Path
      type: string
    - jsonPath: .status.code
      name: Code
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          Call is one request from the hub to a pull member's API server. The member's agent makes it and stores the answer,
          and the hub then deletes the Call. A hub writes Calls only while the agent has no tunnel to it.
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
            description: Spec is the request.
            properties:
              body:
                description: Body is a patch.
                type: string
              header:
                additionalProperties:
                  type: string
                description: Header holds Accept, Content-Type and X-Cluster. The
                  agent sends no others.
                type: object
              method:
                description: Method is the request's.
                enum:
                - GET
                - POST
                - PATCH
                - DELETE
                type: string
              path:
                description: Path is the URL's, not escaped.
                type: string
              query:
                description: Query is the URL's, escaped.
                type: string
            required:
            - method
            - path
            type: object
          status:
            description: Status is the answer.
            properties:
              body:
                description: Body is compressed with gzip.
                format: byte
                type: string
              code:
                description: Code is the response's status code.
                format: int32
                maximum: 2147483647
                minimum: -2147483648
                type: integer
              failure:
                description: Failure says why there is no response.
                type: string
              header:
                additionalProperties:
                  type: string
                description: Header holds Content-Type and Date.
                type: object
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}

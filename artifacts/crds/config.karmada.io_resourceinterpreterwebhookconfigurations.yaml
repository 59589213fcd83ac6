---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.22.0
  name: resourceinterpreterwebhookconfigurations.config.karmada.io
spec:
  group: config.karmada.io
  names:
    categories:
    - karmada-io
    kind: ResourceInterpreterWebhookConfiguration
    listKind: ResourceInterpreterWebhookConfigurationList
    plural: resourceinterpreterwebhookconfigurations
    singular: resourceinterpreterwebhookconfiguration
  scope: Cluster
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          ResourceInterpreterWebhookConfiguration would have the hub ask HTTPS servers about a kind. Tideway calls no such server,
          so it refuses every object of this kind; write a ResourceInterpreterCustomization. The kind is served so that clients
          which list and watch it, such as karmadactl, work.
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
          webhooks:
            description: Webhooks are the servers, and what each is asked.
            items:
              description: InterpreterWebhook is one server, and what it is asked.
              properties:
                clientConfig:
                  description: ClientConfig says how to reach it.
                  properties:
                    caBundle:
                      description: CABundle has the authorities that sign its certificate,
                        in PEM.
                      format: byte
                      type: string
                    service:
                      description: Service leads to it.
                      properties:
                        name:
                          description: Name is the Service's name.
                          type: string
                        namespace:
                          description: Namespace is the Service's namespace.
                          type: string
                        path:
                          description: Path is the path of each request.
                          type: string
                        port:
                          description: Port is one of the Service's ports.
                          format: int32
                          maximum: 2147483647
                          minimum: -2147483648
                          type: integer
                      required:
                      - name
                      - namespace
                      type: object
                    url:
                      description: URL is its HTTPS address.
                      type: string
                  type: object
                interpreterContextVersions:
                  description: InterpreterContextVersions are the versions of the
                    request's format that it understands, such as v1alpha1.
                  items:
                    type: string
                  type: array
                name:
                  description: Name tells it from the others in the list.
                  type: string
                rules:
                  description: Rules say which questions it answers, and about which
                    kinds.
                  items:
                    description: WebhookRule matches a question if each of its lists
                      does. A list that has only * matches everything.
                    properties:
                      apiGroups:
                        description: APIGroups are such as example.com.
                        items:
                          type: string
                        type: array
                      apiVersions:
                        description: APIVersions are such as v1.
                        items:
                          type: string
                        type: array
                      kinds:
                        description: Kinds are such as Widget.
                        items:
                          type: string
                        type: array
                      operations:
                        description: Operations are such as InterpretHealth.
                        items:
                          type: string
                        type: array
                    required:
                    - apiGroups
                    - apiVersions
                    - kinds
                    - operations
                    type: object
                  type: array
                timeoutSeconds:
                  description: TimeoutSeconds is how long it has to answer.
                  format: int32
                  maximum: 2147483647
                  minimum: -2147483648
                  type: integer
              required:
              - clientConfig
              - interpreterContextVersions
              - name
              type: object
            type: array
            x-kubernetes-validations:
            - message: Tideway does not call interpreter webhooks; write these rules
                in Lua, as a ResourceInterpreterCustomization
              reason: FieldValueForbidden
              rule: "false"
        required:
        - webhooks
        type: object
    served: true
    storage: true

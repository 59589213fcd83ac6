---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.22.0
  name: replicatemplates.rollout-operator.grafana.com
spec:
  group: rollout-operator.grafana.com
  names:
    categories:
    - all
    kind: ReplicaTemplate
    listKind: ReplicaTemplateList
    plural: replicatemplates
    singular: replicatemplate
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.replicas
      name: StatusReplicas
      type: integer
    - jsonPath: .spec.replicas
      name: SpecReplicas
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: ReplicaTemplate holds a count for an autoscaler or a cron rule
          to set, and for workloads to mirror. It has no pods.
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
            default: {}
            description: Spec holds the count that is wanted.
            properties:
              labelSelector:
                description: LabelSelector, such as "app=ledger", tells a HorizontalPodAutoscaler
                  which pods to measure.
                type: string
              replicas:
                default: 1
                description: Replicas is the count that the mirroring workloads move
                  to.
                format: int32
                maximum: 2147483647
                minimum: 0
                type: integer
            type: object
          status:
            description: Status holds the count that is in force.
            properties:
              replicas:
                description: Replicas is written back from a mirroring workload. It
                  stays high while that workload's pods drain.
                format: int32
                maximum: 2147483647
                minimum: -2147483648
                type: integer
            type: object
        type: object
    served: true
    storage: true
    subresources:
      scale:
        labelSelectorPath: .spec.labelSelector
        specReplicasPath: .spec.replicas
        statusReplicasPath: .status.replicas
      status: {}

---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.22.0
  name: clusterpropagationpolicies.policy.karmada.io
spec:
  group: policy.karmada.io
  names:
    categories:
    - karmada-io
    kind: ClusterPropagationPolicy
    listKind: ClusterPropagationPolicyList
    plural: clusterpropagationpolicies
    shortNames:
    - cpp
    singular: clusterpropagationpolicy
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.conflictResolution
      name: Conflict-Resolution
      type: string
    - jsonPath: .spec.priority
      name: Priority
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          ClusterPropagationPolicy sends objects of any namespace, and cluster-scoped ones, to member clusters. A
          PropagationPolicy that selects the same object comes first, unless this one has the annotation tideway.io/enforced: "true".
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
            description: Spec says which objects go where.
            properties:
              activationPreference:
                description: ActivationPreference Lazy delays the effect of a policy
                  change until each object is next edited.
                enum:
                - Lazy
                type: string
              association:
                description: Association is the former name of propagateDeps and has
                  no effect.
                type: boolean
              conflictResolution:
                default: Abort
                description: |-
                  ConflictResolution says what happens when a member already has an object of the same name that this hub does
                  not manage: Abort leaves it alone, Overwrite adopts it.
                enum:
                - Abort
                - Overwrite
                type: string
              dependentOverrides:
                description: DependentOverrides names override policies that must
                  exist before this policy takes effect.
                items:
                  type: string
                type: array
              failover:
                description: Failover says how workloads leave a cluster that fails
                  them.
                properties:
                  application:
                    description: Application moves a workload that stays unhealthy
                      in a cluster.
                    properties:
                      decisionConditions:
                        description: DecisionConditions say when to move.
                        properties:
                          tolerationSeconds:
                            default: 300
                            description: TolerationSeconds is how long it may stay
                              unhealthy.
                            format: int32
                            maximum: 2147483647
                            minimum: 0
                            type: integer
                        type: object
                      gracePeriodSeconds:
                        description: GracePeriodSeconds is the longest that a graceful
                          purge waits. When absent it is 600.
                        format: int32
                        maximum: 2147483647
                        minimum: 1
                        type: integer
                      purgeMode:
                        default: Gracefully
                        description: PurgeMode says when the old copy goes.
                        enum:
                        - Directly
                        - Gracefully
                        - Never
                        type: string
                      statePreservation:
                        description: StatePreservation carries values from the old
                          copy's status to the new one.
                        properties:
                          rules:
                            description: Rules name the values.
                            items:
                              description: StatePreservationRule turns one status
                                value of the old copy into a label on the new.
                              properties:
                                aliasLabelName:
                                  description: AliasLabelName is the label's key.
                                  maxLength: 317
                                  type: string
                                  x-kubernetes-validations:
                                  - message: must be a valid label key
                                    rule: '!format.qualifiedName().validate(self).hasValue()'
                                jsonPath:
                                  description: JSONPath finds the value in the status.
                                  type: string
                              required:
                              - aliasLabelName
                              - jsonPath
                              type: object
                            maxItems: 128
                            type: array
                        required:
                        - rules
                        type: object
                    required:
                    - decisionConditions
                    type: object
                    x-kubernetes-validations:
                    - message: gracePeriodSeconds needs purgeMode Gracefully
                      rule: '!has(self.gracePeriodSeconds) || self.?purgeMode.orValue(''Gracefully'')
                        == ''Gracefully'''
                  cluster:
                    description: Cluster says how a workload leaves a cluster with
                      a NoExecute taint.
                    properties:
                      purgeMode:
                        default: Gracefully
                        description: PurgeMode says when the old copy goes.
                        enum:
                        - Directly
                        - Gracefully
                        type: string
                      statePreservation:
                        description: StatePreservation carries values from the old
                          copy's status to the new one.
                        properties:
                          rules:
                            description: Rules name the values.
                            items:
                              description: StatePreservationRule turns one status
                                value of the old copy into a label on the new.
                              properties:
                                aliasLabelName:
                                  description: AliasLabelName is the label's key.
                                  maxLength: 317
                                  type: string
                                  x-kubernetes-validations:
                                  - message: must be a valid label key
                                    rule: '!format.qualifiedName().validate(self).hasValue()'
                                jsonPath:
                                  description: JSONPath finds the value in the status.
                                  type: string
                              required:
                              - aliasLabelName
                              - jsonPath
                              type: object
                            maxItems: 128
                            type: array
                        required:
                        - rules
                        type: object
                    type: object
                type: object
              placement:
                description: Placement chooses the clusters and divides replicas among
                  them. When empty, every cluster gets a full copy.
                properties:
                  clusterAffinities:
                    description: ClusterAffinities are alternatives, tried in order
                      from the one last used until one succeeds.
                    items:
                      description: ClusterAffinityTerm is one named alternative set
                        of clusters.
                      properties:
                        affinityName:
                          description: AffinityName identifies the set in a binding's
                            status.
                          maxLength: 32
                          minLength: 1
                          type: string
                        clusterNames:
                          description: ClusterNames lists the clusters that may match.
                          items:
                            type: string
                          type: array
                        exclude:
                          description: Exclude lists clusters that never match.
                          items:
                            type: string
                          type: array
                        fieldSelector:
                          description: FieldSelector matches the Cluster's provider,
                            region and zones.
                          properties:
                            matchExpressions:
                              description: MatchExpressions are the requirements.
                              items:
                                description: FieldRequirement compares one field of
                                  a Cluster's spec with a set of values.
                                properties:
                                  key:
                                    description: Key is the field.
                                    enum:
                                    - provider
                                    - region
                                    - zone
                                    type: string
                                  operator:
                                    description: Operator is In or NotIn. For zones,
                                      In needs one of the cluster's zones among the
                                      values and NotIn needs none.
                                    enum:
                                    - In
                                    - NotIn
                                    type: string
                                  values:
                                    description: Values are what the field is compared
                                      with.
                                    items:
                                      type: string
                                    type: array
                                required:
                                - key
                                - operator
                                type: object
                              type: array
                          type: object
                        labelSelector:
                          description: LabelSelector matches the Cluster's labels.
                          properties:
                            matchExpressions:
                              description: matchExpressions is a list of label selector
                                requirements. The requirements are ANDed.
                              items:
                                description: |-
                                  A label selector requirement is a selector that contains values, a key, and an operator that
                                  relates the key and values.
                                properties:
                                  key:
                                    description: key is the label key that the selector
                                      applies to.
                                    type: string
                                  operator:
                                    description: |-
                                      operator represents a key's relationship to a set of values.
                                      Valid operators are In, NotIn, Exists and DoesNotExist.
                                    type: string
                                  values:
                                    description: |-
                                      values is an array of string values. If the operator is In or NotIn,
                                      the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                      the values array must be empty. This array is replaced during a strategic
                                      merge patch.
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: atomic
                                required:
                                - key
                                - operator
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            matchLabels:
                              additionalProperties:
                                type: string
                              description: |-
                                matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                map is equivalent to an element of matchExpressions, whose key field is "key", the
                                operator is "In", and the values array contains only "value". The requirements are ANDed.
                              type: object
                          type: object
                          x-kubernetes-map-type: atomic
                        overflowAffinities:
                          description: OverflowAffinities are further tiers of clusters
                            that take what the term's own have no room for.
                          items:
                            description: NamedAffinity is a set of clusters with a
                              name.
                            properties:
                              affinityName:
                                description: AffinityName identifies the set in a
                                  binding's status.
                                maxLength: 32
                                minLength: 1
                                type: string
                              clusterNames:
                                description: ClusterNames lists the clusters that
                                  may match.
                                items:
                                  type: string
                                type: array
                              exclude:
                                description: Exclude lists clusters that never match.
                                items:
                                  type: string
                                type: array
                              fieldSelector:
                                description: FieldSelector matches the Cluster's provider,
                                  region and zones.
                                properties:
                                  matchExpressions:
                                    description: MatchExpressions are the requirements.
                                    items:
                                      description: FieldRequirement compares one field
                                        of a Cluster's spec with a set of values.
                                      properties:
                                        key:
                                          description: Key is the field.
                                          enum:
                                          - provider
                                          - region
                                          - zone
                                          type: string
                                        operator:
                                          description: Operator is In or NotIn. For
                                            zones, In needs one of the cluster's zones
                                            among the values and NotIn needs none.
                                          enum:
                                          - In
                                          - NotIn
                                          type: string
                                        values:
                                          description: Values are what the field is
                                            compared with.
                                          items:
                                            type: string
                                          type: array
                                      required:
                                      - key
                                      - operator
                                      type: object
                                    type: array
                                type: object
                              labelSelector:
                                description: LabelSelector matches the Cluster's labels.
                                properties:
                                  matchExpressions:
                                    description: matchExpressions is a list of label
                                      selector requirements. The requirements are
                                      ANDed.
                                    items:
                                      description: |-
                                        A label selector requirement is a selector that contains values, a key, and an operator that
                                        relates the key and values.
                                      properties:
                                        key:
                                          description: key is the label key that the
                                            selector applies to.
                                          type: string
                                        operator:
                                          description: |-
                                            operator represents a key's relationship to a set of values.
                                            Valid operators are In, NotIn, Exists and DoesNotExist.
                                          type: string
                                        values:
                                          description: |-
                                            values is an array of string values. If the operator is In or NotIn,
                                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                            the values array must be empty. This array is replaced during a strategic
                                            merge patch.
                                          items:
                                            type: string
                                          type: array
                                          x-kubernetes-list-type: atomic
                                      required:
                                      - key
                                      - operator
                                      type: object
                                    type: array
                                    x-kubernetes-list-type: atomic
                                  matchLabels:
                                    additionalProperties:
                                      type: string
                                    description: |-
                                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                                    type: object
                                type: object
                                x-kubernetes-map-type: atomic
                            required:
                            - affinityName
                            type: object
                          type: array
                      required:
                      - affinityName
                      type: object
                    maxItems: 128
                    type: array
                  clusterAffinity:
                    description: ClusterAffinity limits the choice of clusters. When
                      absent, all are candidates.
                    properties:
                      clusterNames:
                        description: ClusterNames lists the clusters that may match.
                        items:
                          type: string
                        type: array
                      exclude:
                        description: Exclude lists clusters that never match.
                        items:
                          type: string
                        type: array
                      fieldSelector:
                        description: FieldSelector matches the Cluster's provider,
                          region and zones.
                        properties:
                          matchExpressions:
                            description: MatchExpressions are the requirements.
                            items:
                              description: FieldRequirement compares one field of
                                a Cluster's spec with a set of values.
                              properties:
                                key:
                                  description: Key is the field.
                                  enum:
                                  - provider
                                  - region
                                  - zone
                                  type: string
                                operator:
                                  description: Operator is In or NotIn. For zones,
                                    In needs one of the cluster's zones among the
                                    values and NotIn needs none.
                                  enum:
                                  - In
                                  - NotIn
                                  type: string
                                values:
                                  description: Values are what the field is compared
                                    with.
                                  items:
                                    type: string
                                  type: array
                              required:
                              - key
                              - operator
                              type: object
                            type: array
                        type: object
                      labelSelector:
                        description: LabelSelector matches the Cluster's labels.
                        properties:
                          matchExpressions:
                            description: matchExpressions is a list of label selector
                              requirements. The requirements are ANDed.
                            items:
                              description: |-
                                A label selector requirement is a selector that contains values, a key, and an operator that
                                relates the key and values.
                              properties:
                                key:
                                  description: key is the label key that the selector
                                    applies to.
                                  type: string
                                operator:
                                  description: |-
                                    operator represents a key's relationship to a set of values.
                                    Valid operators are In, NotIn, Exists and DoesNotExist.
                                  type: string
                                values:
                                  description: |-
                                    values is an array of string values. If the operator is In or NotIn,
                                    the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                    the values array must be empty. This array is replaced during a strategic
                                    merge patch.
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                              required:
                              - key
                              - operator
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                          matchLabels:
                            additionalProperties:
                              type: string
                            description: |-
                              matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                              map is equivalent to an element of matchExpressions, whose key field is "key", the
                              operator is "In", and the values array contains only "value". The requirements are ANDed.
                            type: object
                        type: object
                        x-kubernetes-map-type: atomic
                    type: object
                  clusterTolerations:
                    description: ClusterTolerations let a tainted cluster be chosen.
                    items:
                      description: |-
                        The pod this Toleration is attached to tolerates any taint that matches
                        the triple <key,value,effect> using the matching operator <operator>.
                      properties:
                        effect:
                          description: |-
                            Effect indicates the taint effect to match. Empty means match all taint effects.
                            When specified, allowed values are NoSchedule, PreferNoSchedule and NoExecute.
                          type: string
                        key:
                          description: |-
                            Key is the taint key that the toleration applies to. Empty means match all taint keys.
                            If the key is empty, operator must be Exists; this combination means to match all values and all keys.
                          type: string
                        operator:
                          description: |-
                            Operator represents a key's relationship to the value.
                            Valid operators are Exists, Equal, Lt, and Gt. Defaults to Equal.
                            Exists is equivalent to wildcard for value, so that a pod can
                            tolerate all taints of a particular category.
                            Lt and Gt perform numeric comparisons (requires feature gate TaintTolerationComparisonOperators).
                          type: string
                        tolerationSeconds:
                          description: |-
                            TolerationSeconds represents the period of time the toleration (which must be
                            of effect NoExecute, otherwise this field is ignored) tolerates the taint. By default,
                            it is not set, which means tolerate the taint forever (do not evict). Zero and
                            negative values will be treated as 0 (evict immediately) by the system.
                          format: int64
                          type: integer
                        value:
                          description: |-
                            Value is the taint value the toleration matches to.
                            If the operator is Exists, the value should be empty, otherwise just a regular string.
                          type: string
                      type: object
                    maxItems: 256
                    type: array
                  replicaScheduling:
                    description: ReplicaScheduling says how replicas are shared. When
                      absent, every cluster runs the full count.
                    properties:
                      maxReplicasPerCluster:
                        description: MaxReplicasPerCluster is the greatest share of
                          any cluster.
                        format: int32
                        maximum: 2147483647
                        minimum: 0
                        type: integer
                      minReplicasPerCluster:
                        description: MinReplicasPerCluster is the least share of every
                          selected cluster, as far as the total allows.
                        format: int32
                        maximum: 2147483647
                        minimum: 0
                        type: integer
                      replicaDivisionPreference:
                        description: ReplicaDivisionPreference is Weighted, the default,
                          or Aggregated, for as few clusters as have room.
                        enum:
                        - Aggregated
                        - Weighted
                        type: string
                      replicaSchedulingType:
                        default: Divided
                        description: ReplicaSchedulingType is Duplicated, for the
                          full count in every cluster, or Divided, for a share in
                          each.
                        enum:
                        - Duplicated
                        - Divided
                        type: string
                      returnAfterSeconds:
                        description: ReturnAfterSeconds is how long a cluster must
                          be well, after a spill or a failover, before its replicas
                          return.
                        format: int32
                        maximum: 2147483647
                        minimum: 0
                        type: integer
                      spillAfterSeconds:
                        description: SpillAfterSeconds is how long pods may be unschedulable
                          before their replicas move to clusters with room.
                        format: int32
                        maximum: 2147483647
                        minimum: 0
                        type: integer
                      weightPreference:
                        description: WeightPreference gives the weights. When absent,
                          they are equal.
                        properties:
                          dynamicWeight:
                            description: DynamicWeight weighs clusters by their free
                              capacity, in place of the static list.
                            enum:
                            - AvailableReplicas
                            type: string
                          staticWeightList:
                            description: |-
                              StaticWeightList gives fixed weights. A cluster takes the largest that matches it, and no replicas if none
                              does. If no cluster is matched, all weigh the same.
                            items:
                              description: StaticClusterWeight is the weight of each
                                cluster in a set.
                              properties:
                                maxReplicas:
                                  description: MaxReplicas replaces maxReplicasPerCluster
                                    for these clusters.
                                  format: int32
                                  maximum: 2147483647
                                  minimum: 0
                                  type: integer
                                minReplicas:
                                  description: MinReplicas replaces minReplicasPerCluster
                                    for these clusters.
                                  format: int32
                                  maximum: 2147483647
                                  minimum: 0
                                  type: integer
                                targetCluster:
                                  description: TargetCluster selects the clusters.
                                  properties:
                                    clusterNames:
                                      description: ClusterNames lists the clusters
                                        that may match.
                                      items:
                                        type: string
                                      type: array
                                    exclude:
                                      description: Exclude lists clusters that never
                                        match.
                                      items:
                                        type: string
                                      type: array
                                    fieldSelector:
                                      description: FieldSelector matches the Cluster's
                                        provider, region and zones.
                                      properties:
                                        matchExpressions:
                                          description: MatchExpressions are the requirements.
                                          items:
                                            description: FieldRequirement compares
                                              one field of a Cluster's spec with a
                                              set of values.
                                            properties:
                                              key:
                                                description: Key is the field.
                                                enum:
                                                - provider
                                                - region
                                                - zone
                                                type: string
                                              operator:
                                                description: Operator is In or NotIn.
                                                  For zones, In needs one of the cluster's
                                                  zones among the values and NotIn
                                                  needs none.
                                                enum:
                                                - In
                                                - NotIn
                                                type: string
                                              values:
                                                description: Values are what the field
                                                  is compared with.
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                      type: object
                                    labelSelector:
                                      description: LabelSelector matches the Cluster's
                                        labels.
                                      properties:
                                        matchExpressions:
                                          description: matchExpressions is a list
                                            of label selector requirements. The requirements
                                            are ANDed.
                                          items:
                                            description: |-
                                              A label selector requirement is a selector that contains values, a key, and an operator that
                                              relates the key and values.
                                            properties:
                                              key:
                                                description: key is the label key
                                                  that the selector applies to.
                                                type: string
                                              operator:
                                                description: |-
                                                  operator represents a key's relationship to a set of values.
                                                  Valid operators are In, NotIn, Exists and DoesNotExist.
                                                type: string
                                              values:
                                                description: |-
                                                  values is an array of string values. If the operator is In or NotIn,
                                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                                  the values array must be empty. This array is replaced during a strategic
                                                  merge patch.
                                                items:
                                                  type: string
                                                type: array
                                                x-kubernetes-list-type: atomic
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          description: |-
                                            matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                            map is equivalent to an element of matchExpressions, whose key field is "key", the
                                            operator is "In", and the values array contains only "value". The requirements are ANDed.
                                          type: object
                                      type: object
                                      x-kubernetes-map-type: atomic
                                  type: object
                                weight:
                                  description: Weight is relative to the other clusters'
                                    weights.
                                  format: int64
                                  minimum: 1
                                  type: integer
                              required:
                              - targetCluster
                              - weight
                              type: object
                              x-kubernetes-validations:
                              - message: maxReplicas must be at least minReplicas
                                rule: '!has(self.minReplicas) || !has(self.maxReplicas)
                                  || self.minReplicas <= self.maxReplicas'
                            maxItems: 4096
                            type: array
                        type: object
                    type: object
                    x-kubernetes-validations:
                    - message: maxReplicasPerCluster must be at least minReplicasPerCluster
                      rule: '!has(self.minReplicasPerCluster) || !has(self.maxReplicasPerCluster)
                        || self.minReplicasPerCluster <= self.maxReplicasPerCluster'
                    - message: limits per cluster and spillAfterSeconds need replicaSchedulingType
                        Divided
                      rule: self.?replicaSchedulingType.orValue('Divided') == 'Divided'
                        || !has(self.minReplicasPerCluster) && !has(self.maxReplicasPerCluster)
                        && !has(self.spillAfterSeconds)
                  spreadConstraints:
                    description: SpreadConstraints bound the number of clusters, regions,
                      zones or providers.
                    items:
                      description: SpreadConstraint bounds how many groups of clusters
                        a workload uses.
                      properties:
                        maxGroups:
                          description: MaxGroups is the greatest number of groups.
                            Zero means no limit.
                          minimum: 0
                          type: integer
                        minGroups:
                          description: MinGroups is the least number of groups. Zero
                            means one.
                          minimum: 0
                          type: integer
                        spreadByField:
                          description: SpreadByField groups clusters by a field. It
                            is cluster when spreadByLabel is absent too.
                          enum:
                          - cluster
                          - region
                          - zone
                          - provider
                          type: string
                        spreadByLabel:
                          description: SpreadByLabel groups clusters by the value
                            of a label.
                          type: string
                      type: object
                      x-kubernetes-validations:
                      - message: set spreadByField or spreadByLabel, not both
                        rule: '!has(self.spreadByField) || !has(self.spreadByLabel)'
                      - message: maxGroups must be at least minGroups
                        rule: self.?maxGroups.orValue(0) == 0 || self.maxGroups >=
                          self.?minGroups.orValue(0)
                    maxItems: 64
                    type: array
                  workloadAffinity:
                    description: WorkloadAffinity keeps groups of workloads together
                      or apart.
                    properties:
                      affinity:
                        description: Affinity places a group's workloads in the same
                          clusters.
                        properties:
                          groupByLabelKey:
                            description: GroupByLabelKey is the label whose value
                              names a workload's group.
                            maxLength: 317
                            type: string
                            x-kubernetes-validations:
                            - message: must be a valid label key
                              rule: '!format.qualifiedName().validate(self).hasValue()'
                        required:
                        - groupByLabelKey
                        type: object
                      antiAffinity:
                        description: AntiAffinity places a group's workloads in different
                          clusters.
                        properties:
                          groupByLabelKey:
                            description: GroupByLabelKey is the label whose value
                              names a workload's group.
                            maxLength: 317
                            type: string
                            x-kubernetes-validations:
                            - message: must be a valid label key
                              rule: '!format.qualifiedName().validate(self).hasValue()'
                        required:
                        - groupByLabelKey
                        type: object
                    type: object
                    x-kubernetes-validations:
                    - message: affinity and antiAffinity need different label keys
                      rule: '!has(self.affinity) || !has(self.antiAffinity) || self.affinity.groupByLabelKey
                        != self.antiAffinity.groupByLabelKey'
                type: object
                x-kubernetes-validations:
                - message: set clusterAffinity or clusterAffinities, not both
                  rule: '!has(self.clusterAffinity) || !has(self.clusterAffinities)
                    || size(self.clusterAffinities) == 0'
                - fieldPath: .clusterAffinities
                  message: give each term its own affinityName
                  rule: '!has(self.clusterAffinities) || self.clusterAffinities.all(a,
                    self.clusterAffinities.exists_one(b, a.affinityName == b.affinityName))'
                - fieldPath: .clusterAffinities
                  message: an affinityName must be a valid label key, such as primary
                  rule: '!has(self.clusterAffinities) || self.clusterAffinities.all(a,
                    !format.qualifiedName().validate(a.affinityName).hasValue())'
                - fieldPath: .clusterAffinities
                  message: a term with overflowAffinities must select clusters of
                    its own
                  rule: '!has(self.clusterAffinities) || self.clusterAffinities.all(a,
                    !has(a.overflowAffinities) || size(a.overflowAffinities) == 0
                    || has(a.clusterNames) || has(a.labelSelector) || has(a.fieldSelector)
                    || has(a.exclude))'
                - fieldPath: .replicaScheduling
                  message: overflowAffinities need dynamicWeight or the Aggregated
                    division
                  rule: '!has(self.clusterAffinities) || self.clusterAffinities.all(a,
                    !has(a.overflowAffinities) || size(a.overflowAffinities) == 0)
                    || self.?replicaScheduling.?replicaDivisionPreference.orValue(''none'')
                    == ''Aggregated'' || self.?replicaScheduling.?weightPreference.?dynamicWeight.hasValue()'
                - fieldPath: .clusterTolerations
                  message: a toleration's operator must be Equal or Exists
                  rule: '!has(self.clusterTolerations) || self.clusterTolerations.all(t,
                    !has(t.operator) || size(t.operator) == 0 || t.operator in [''Equal'',
                    ''Exists''])'
                - fieldPath: .spreadConstraints
                  message: constrain each field at most once
                  rule: '!has(self.spreadConstraints) || [''cluster'', ''region'',
                    ''zone'', ''provider''].all(f, self.spreadConstraints.filter(c,
                    has(c.spreadByField) ? c.spreadByField == f : f == ''cluster''
                    && !has(c.spreadByLabel)).size() <= 1)'
                - fieldPath: .spreadConstraints
                  message: 'spreading by region, zone or provider also needs a constraint
                    with spreadByField: cluster'
                  rule: '!has(self.spreadConstraints) || !self.spreadConstraints.exists(c,
                    has(c.spreadByField)) || self.spreadConstraints.exists(c, has(c.spreadByField)
                    ? c.spreadByField == ''cluster'' : !has(c.spreadByLabel))'
              preemption:
                default: Never
                description: Preemption lets this policy take objects that a weaker
                  policy has already claimed.
                enum:
                - Always
                - Never
                type: string
              preserveResourcesOnDeletion:
                description: PreserveResourcesOnDeletion leaves the members' copies
                  running when the object is deleted on the hub.
                type: boolean
              priority:
                default: 0
                description: 'Priority decides between policies of one kind that select
                  the same unclaimed object: the higher wins.'
                format: int32
                maximum: 2147483647
                minimum: -2147483648
                type: integer
              propagateDeps:
                description: PropagateDeps sends the ConfigMaps, Secrets and other
                  objects that a workload refers to along with it.
                type: boolean
              resourceSelectors:
                description: ResourceSelectors choose the objects. One matching selector
                  is enough.
                items:
                  description: ResourceSelector matches objects of one kind.
                  properties:
                    apiVersion:
                      description: APIVersion is any served version of the kind, such
                        as apps/v1.
                      type: string
                    kind:
                      description: Kind is the objects' kind, such as Deployment.
                      type: string
                    labelSelector:
                      description: LabelSelector selects objects by their labels.
                      properties:
                        matchExpressions:
                          description: matchExpressions is a list of label selector
                            requirements. The requirements are ANDed.
                          items:
                            description: |-
                              A label selector requirement is a selector that contains values, a key, and an operator that
                              relates the key and values.
                            properties:
                              key:
                                description: key is the label key that the selector
                                  applies to.
                                type: string
                              operator:
                                description: |-
                                  operator represents a key's relationship to a set of values.
                                  Valid operators are In, NotIn, Exists and DoesNotExist.
                                type: string
                              values:
                                description: |-
                                  values is an array of string values. If the operator is In or NotIn,
                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                  the values array must be empty. This array is replaced during a strategic
                                  merge patch.
                                items:
                                  type: string
                                type: array
                                x-kubernetes-list-type: atomic
                            required:
                            - key
                            - operator
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                        matchLabels:
                          additionalProperties:
                            type: string
                          description: |-
                            matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                            map is equivalent to an element of matchExpressions, whose key field is "key", the
                            operator is "In", and the values array contains only "value". The requirements are ANDed.
                          type: object
                      type: object
                      x-kubernetes-map-type: atomic
                    name:
                      description: Name selects one object. With it, labelSelector
                        is ignored.
                      type: string
                    namespace:
                      description: Namespace narrows a ClusterPropagationPolicy to
                        one namespace. A PropagationPolicy can name only its own.
                      type: string
                  required:
                  - apiVersion
                  - kind
                  type: object
                maxItems: 4096
                minItems: 1
                type: array
              schedulePriority:
                description: SchedulePriority orders bindings that wait to be placed.
                properties:
                  priorityClassName:
                    description: PriorityClassName is the class's name.
                    type: string
                  priorityClassSource:
                    description: PriorityClassSource is the kind of class that is
                      meant.
                    enum:
                    - KubePriorityClass
                    type: string
                required:
                - priorityClassName
                - priorityClassSource
                type: object
              schedulerName:
                default: default-scheduler
                description: SchedulerName names who fills in the bindings' clusters.
                  Tideway does for default-scheduler.
                maxLength: 253
                type: string
                x-kubernetes-validations:
                - message: schedulerName cannot change; create another policy
                  rule: self == oldSelf
              suspension:
                description: Suspension stops changes from reaching some or all members.
                  Status and deletion go on.
                properties:
                  dispatching:
                    description: Dispatching suspends every cluster.
                    type: boolean
                  dispatchingOnClusters:
                    description: DispatchingOnClusters suspends the named clusters.
                    properties:
                      clusterNames:
                        description: ClusterNames are the clusters that get no changes.
                        items:
                          type: string
                        type: array
                    type: object
                type: object
                x-kubernetes-validations:
                - message: set dispatching or dispatchingOnClusters, not both
                  rule: '!self.?dispatching.orValue(false) || size(self.?dispatchingOnClusters.?clusterNames.orValue([]))
                    == 0'
            required:
            - resourceSelectors
            type: object
            x-kubernetes-validations:
            - fieldPath: .resourceSelectors
              message: with preemption Always, give every resource selector a name
              rule: '!has(self.preemption) || self.preemption != ''Always'' || self.resourceSelectors.all(s,
                has(s.name) && size(s.name) > 0)'
            - fieldPath: .propagateDeps
              message: 'application failover needs propagateDeps: true'
              rule: '!has(self.failover) || !has(self.failover.application) || (has(self.propagateDeps)
                && self.propagateDeps)'
          status:
            description: Status says whether the policy is in effect.
            properties:
              conditions:
                description: |-
                  Conditions holds Ready, which is False for a policy that is invalid or names something that the hub lacks. A
                  propagation policy also has FullySupported, which names the fields that are accepted but not acted on.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}

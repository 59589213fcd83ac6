---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.22.0
  name: scalingplans.scaling.tideway.io
spec:
  group: scaling.tideway.io
  names:
    kind: ScalingPlan
    listKind: ScalingPlanList
    plural: scalingplans
    shortNames:
    - sp
    singular: scalingplan
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Now
      type: string
    - jsonPath: .status.nextChange.time
      name: Next-Change
      type: string
    - jsonPath: .status.nextChange.description
      name: Next
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          ScalingPlan gives workloads a floor, a ceiling or a sleep by the clock. A window holds for as long as it is open, and
          leaves nothing behind.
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
            description: Spec has the workloads and the windows.
            properties:
              clusterPlan:
                description: ClusterPlan is set by Tideway, in a plan that it keeps
                  for a ClusterScalingPlan. Only pausedUntil is then yours to change.
                properties:
                  name:
                    description: Name is the ClusterScalingPlan's.
                    maxLength: 253
                    minLength: 1
                    type: string
                  pausedUntil:
                    description: PausedUntil is the ClusterScalingPlan's own pause.
                      The later of the two pauses counts.
                    format: date-time
                    type: string
                  selectorProblem:
                    description: SelectorProblem says what is wrong with its namespaceSelector,
                      which makes this plan invalid too.
                    type: string
                required:
                - name
                type: object
              pausedUntil:
                description: PausedUntil closes every window until then.
                format: date-time
                type: string
              priority:
                description: |-
                  Priority decides between plans that have an open window for one workload: the higher wins, then a namespace's own over a
                  ClusterScalingPlan, and then the first by name.
                format: int32
                maximum: 2147483647
                minimum: -2147483648
                type: integer
              suspend:
                description: Suspend closes every window.
                type: boolean
              targets:
                description: Targets are in the plan's namespace. A workload that
                  several match has the level of the last.
                items:
                  description: Target selects workloads that have a scale subresource,
                    or CronJobs.
                  properties:
                    apiVersion:
                      description: APIVersion is such as apps/v1. Only its group counts.
                      type: string
                    kind:
                      description: Kind is such as Deployment.
                      minLength: 1
                      type: string
                    level:
                      description: 'Level orders the targets: lower ones grow first
                        and must be ready before the next, and shrink last.'
                      format: int32
                      maximum: 2147483647
                      minimum: -2147483648
                      type: integer
                    name:
                      description: Name selects one object.
                      minLength: 1
                      type: string
                    selector:
                      description: Selector selects objects by their labels.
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
                  required:
                  - kind
                  type: object
                  x-kubernetes-validations:
                  - message: 'set either name or selector; selector: {} is every object
                      of the kind'
                    rule: has(self.name) != has(self.selector)
                maxItems: 256
                minItems: 1
                type: array
              timeZone:
                description: TimeZone is an IANA name, such as Europe/Oslo. When absent
                  it is UTC.
                type: string
              windows:
                description: Windows may overlap. Of those that are open, the last
                  listed wins.
                items:
                  description: Window is a time in which bounds hold. One without
                    any frees the targets from the windows listed before it.
                  properties:
                    duration:
                      description: Duration is how long it stays open, such as 10h
                        or 2d.
                      type: string
                    end:
                      description: End is one for when it closes.
                      type: string
                    except:
                      description: Except names the dates on which it does not open.
                      properties:
                        calendars:
                          description: Calendars name Calendars. While one is missing,
                            the plan changes nothing.
                          items:
                            type: string
                          type: array
                        dates:
                          description: Dates are such as 2026-12-24, or ranges such
                            as 2026-12-24..2026-12-31.
                          items:
                            description: Dates is one date, or a range that includes
                              both ends.
                            pattern: ^\d{4}-\d\d-\d\d(\.\.\d{4}-\d\d-\d\d)?$
                            type: string
                          type: array
                      type: object
                    from:
                      description: From is when a window that opens only once does.
                      format: date-time
                      type: string
                    leadTime:
                      description: |-
                        LeadTime is how long before its start an increase begins, or for a window that sleeps, before its end. It is a
                        duration, or Auto for the time that the targets have lately taken to turn ready.
                      type: string
                    maxReplicas:
                      description: MaxReplicas is the ceiling. Zero is the same as
                        sleep.
                      format: int32
                      maximum: 2147483647
                      minimum: 0
                      type: integer
                    minReplicas:
                      description: MinReplicas is the floor.
                      format: int32
                      maximum: 2147483647
                      minimum: 0
                      type: integer
                    name:
                      description: Name identifies the window in status and Events.
                      maxLength: 63
                      minLength: 1
                      type: string
                    perCluster:
                      description: PerCluster makes the bounds those of each selected
                        cluster's share, in that cluster's own zone. {} selects all.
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
                    sleep:
                      description: Sleep keeps workloads at zero and CronJobs suspended.
                      type: boolean
                    start:
                      description: Start is a cron expression for when it opens.
                      type: string
                    until:
                      description: Until is when that closes.
                      format: date-time
                      type: string
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: a window needs start with either end or duration, or
                      else from and until
                    rule: 'has(self.start) ? has(self.end) != has(self.duration) &&
                      !has(self.from) && !has(self.until) : has(self.from) && has(self.until)
                      && !has(self.end) && !has(self.duration)'
                  - message: until must be later than from
                    rule: '!has(self.from) || !has(self.until) || self.from < self.until'
                  - message: maxReplicas must be at least minReplicas
                    rule: '!has(self.minReplicas) || !has(self.maxReplicas) || self.minReplicas
                      <= self.maxReplicas'
                  - message: a window that sleeps has no minReplicas or maxReplicas
                    rule: '!self.?sleep.orValue(false) || !has(self.minReplicas) &&
                      !has(self.maxReplicas)'
                maxItems: 64
                minItems: 1
                type: array
                x-kubernetes-list-type: atomic
                x-kubernetes-validations:
                - message: give each window its own name
                  rule: self.all(a, self.exists_one(b, a.name == b.name))
            required:
            - targets
            - windows
            type: object
            x-kubernetes-validations:
            - message: spec.clusterPlan.name cannot be added, changed or removed;
                for a plan of your own, create one with another name
              rule: has(self.clusterPlan) == has(oldSelf.clusterPlan) && (!has(self.clusterPlan)
                || self.clusterPlan.name == oldSelf.clusterPlan.name)
          status:
            description: Status says what is in force, and what comes next.
            properties:
              autoLeadTime:
                description: AutoLeadTime is what a leadTime of Auto stands for.
                type: string
              conditions:
                description: Conditions are Ready, Conflict and Overridden.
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
              levels:
                description: Levels have the bounds in force, which differ while a
                  change goes through them.
                items:
                  description: LevelStatus has the bounds of one level, for the fleet
                    or in one cluster.
                  properties:
                    cluster:
                      description: Cluster is set for the bounds of perCluster windows.
                      type: string
                    level:
                      description: Level is that of the targets.
                      format: int32
                      maximum: 2147483647
                      minimum: -2147483648
                      type: integer
                    maxReplicas:
                      description: MaxReplicas is the ceiling. Zero is the same as
                        sleep.
                      format: int32
                      maximum: 2147483647
                      minimum: 0
                      type: integer
                    minReplicas:
                      description: MinReplicas is the floor.
                      format: int32
                      maximum: 2147483647
                      minimum: 0
                      type: integer
                    raisesOnly:
                      description: |-
                        RaisesOnly is true while the bounds are in force outside their window's time, as during a lead time. They then raise
                        those of a lesser plan, and do not replace them.
                      type: boolean
                    since:
                      description: Since is when the bounds last changed.
                      format: date-time
                      type: string
                    sleep:
                      description: Sleep keeps workloads at zero and CronJobs suspended.
                      type: boolean
                    window:
                      description: Window is the one that the bounds are from. Without
                        one there are none.
                      type: string
                  required:
                  - level
                  type: object
                type: array
              nextChange:
                description: NextChange is the next change of bounds.
                properties:
                  description:
                    description: Description is for people.
                    type: string
                  time:
                    description: Time is when it begins.
                    format: date-time
                    type: string
                  window:
                    description: Window is the one that wins from then on, if any.
                    type: string
                required:
                - description
                - time
                type: object
              openWindows:
                description: OpenWindows are the names of those that are open, with
                  the cluster for a perCluster one.
                items:
                  type: string
                type: array
              targets:
                description: Targets are the workloads that the plan selects, and
                  those that it has yet to put back.
                items:
                  description: TargetStatus is how one workload is doing.
                  properties:
                    apiVersion:
                      description: APIVersion is such as apps/v1.
                      type: string
                    base:
                      description: Base is the count that it would have without windows.
                      format: int32
                      maximum: 2147483647
                      minimum: -2147483648
                      type: integer
                    kind:
                      description: Kind is such as Deployment.
                      type: string
                    level:
                      description: Level is absent for one that the plan no longer
                        selects.
                      format: int32
                      maximum: 2147483647
                      minimum: -2147483648
                      type: integer
                    name:
                      description: Name is the object's name.
                      type: string
                    replicas:
                      description: Replicas is the count in force.
                      format: int32
                      maximum: 2147483647
                      minimum: -2147483648
                      type: integer
                    timeToReady:
                      description: TimeToReady is how long it has lately taken from
                        an increase until it was ready.
                      type: string
                    uid:
                      description: UID tells it from an earlier object of the same
                        name.
                      type: string
                    waiting:
                      description: Waiting says what it waits for.
                      type: string
                  required:
                  - apiVersion
                  - kind
                  - name
                  type: object
                type: array
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}

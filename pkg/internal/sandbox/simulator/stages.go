package simulator

import (
	"errors"

	"sigs.k8s.io/kwok/pkg/apis/internalversion"
	"sigs.k8s.io/kwok/pkg/apis/v1alpha1"
	"sigs.k8s.io/yaml"

	nodestages "sigs.k8s.io/kwok/kustomize/stage/node/fast"
	podstages "sigs.k8s.io/kwok/kustomize/stage/pod/fast"
)

// StartupAnnotation on a pod is how long it takes to turn Ready, such as "20s", or is "never".
const StartupAnnotation = "sandbox.tideway.io/startup"

// podRecovers makes a pod Ready again when its node's heartbeat resumes.
const podRecovers = `
metadata: {name: pod-recovers}
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  selector:
    matchExpressions:
    - {key: .metadata.deletionTimestamp, operator: DoesNotExist}
    - {key: .status.phase, operator: In, values: [Running]}
    - {key: '.status.conditions.[] | select(.type == "Ready") | .status', operator: In, values: ["False"]}
  next:
    statusTemplate: |
      conditions:
      {{ range .status.conditions }}
      {{ if eq .type "Ready" }}
      - {type: Ready, status: "True", lastTransitionTime: {{ Now | Quote }}}
      {{ else }}
      - {type: {{ .type | Quote }}, status: {{ .status | Quote }}, lastTransitionTime: {{ .lastTransitionTime | Quote }}}
      {{ end }}
      {{ end }}
`

// podRestarts tries a pod that has failed to start again. Its template is that of a start.
const podRestarts = `
metadata: {name: pod-restarts}
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  selector:
    matchExpressions:
    - {key: .metadata.deletionTimestamp, operator: DoesNotExist}
    - {key: .status.phase, operator: In, values: [Running]}
    - {key: '` + containersReady + `', operator: In, values: ["False"]}
  delay: {durationMilliseconds: 10000}
`

const (
	containersReady = `.status.conditions.[] | select(.type == "ContainersReady") | .status`
	startup         = `.metadata.annotations["` + StartupAnnotation + `"]`
)

// stages are kwok's own, with a pod's start under the user's control.
func stages() (map[internalversion.StageResourceRef][]*internalversion.Stage, error) {
	var nodeInit, ready, complete, deleted, recovers, restarts v1alpha1.Stage
	var notNever, notFailing v1alpha1.MatchExpression
	err := errors.Join(
		yaml.Unmarshal([]byte(nodestages.DefaultNodeInit), &nodeInit),
		yaml.Unmarshal([]byte(podstages.DefaultPodReady), &ready),
		yaml.Unmarshal([]byte(podstages.DefaultPodComplete), &complete),
		yaml.Unmarshal([]byte(podstages.DefaultPodDelete), &deleted),
		yaml.Unmarshal([]byte(podRecovers), &recovers),
		yaml.Unmarshal([]byte(podRestarts), &restarts),
		yaml.UnmarshalStrict([]byte(`{key: '`+startup+`', operator: NotIn, values: [never]}`), &notNever),
		yaml.UnmarshalStrict([]byte(`{key: '`+containersReady+`', operator: NotIn, values: ["False"]}`), &notFailing),
	)
	if err != nil {
		return nil, err
	}
	ready.Spec.Delay = &v1alpha1.StageDelay{DurationMilliseconds: new(int64(0)), DurationFrom: &v1alpha1.ExpressionFrom{JQ: &v1alpha1.ExpressionJQ{Expression: startup}}}
	ready.Spec.Selector.MatchExpressions = append(ready.Spec.Selector.MatchExpressions, notNever)
	ready.Spec.Next.StatusTemplate = "{{ with " + failingStatusFunc + " . }}{{ . }}{{ else }}\n" + ready.Spec.Next.StatusTemplate + "{{ end }}" //nolint:staticcheck // kwok's own stage has this field
	restarts.Spec.Next = ready.Spec.Next                                                                                                        //nolint:staticcheck // kwok's own stage has this field
	complete.Spec.Selector.MatchExpressions = append(complete.Spec.Selector.MatchExpressions, notFailing)
	recovers.Spec.Selector.MatchExpressions = append(recovers.Spec.Selector.MatchExpressions, notFailing)

	byKind := map[internalversion.StageResourceRef][]*internalversion.Stage{}
	for _, stage := range []*v1alpha1.Stage{&nodeInit, &ready, &complete, &deleted, &recovers, &restarts} {
		v1alpha1.SetObjectDefaults_Stage(stage)
		converted, err := internalversion.ConvertToInternalStage(stage)
		if err != nil {
			return nil, err
		}
		byKind[converted.Spec.ResourceRef] = append(byKind[converted.Spec.ResourceRef], converted)
	}
	return byKind, nil
}

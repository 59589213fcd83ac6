package simulator

import (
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

// stages are kwok's own, with a pod's start under the user's control.
func stages() (map[internalversion.StageResourceRef][]*internalversion.Stage, error) {
	byKind := map[internalversion.StageResourceRef][]*internalversion.Stage{}
	for _, text := range []string{nodestages.DefaultNodeInit, podstages.DefaultPodReady, podstages.DefaultPodComplete, podstages.DefaultPodDelete, podRecovers} {
		var stage v1alpha1.Stage
		if err := yaml.Unmarshal([]byte(text), &stage); err != nil {
			return nil, err
		}
		if text == podstages.DefaultPodReady {
			startup := `.metadata.annotations["` + StartupAnnotation + `"]`
			stage.Spec.Delay = &v1alpha1.StageDelay{DurationMilliseconds: new(int64(0)), DurationFrom: &v1alpha1.ExpressionFrom{JQ: &v1alpha1.ExpressionJQ{Expression: startup}}}
			var notNever v1alpha1.MatchExpression
			if err := yaml.UnmarshalStrict([]byte(`{key: '`+startup+`', operator: NotIn, values: [never]}`), &notNever); err != nil {
				return nil, err
			}
			stage.Spec.Selector.MatchExpressions = append(stage.Spec.Selector.MatchExpressions, notNever)
		}
		v1alpha1.SetObjectDefaults_Stage(&stage)
		converted, err := internalversion.ConvertToInternalStage(&stage)
		if err != nil {
			return nil, err
		}
		byKind[converted.Spec.ResourceRef] = append(byKind[converted.Spec.ResourceRef], converted)
	}
	return byKind, nil
}

package revision

import (
	"errors"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/defaulted"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/interpreter"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// runningFields say how much of a workload runs, beside the count behind its scale subresource. Like that count they are
// no part of a revision, and reach every cluster at once.
var runningFields = map[string][][]string{
	"Deployment.apps":                     {{"spec", "paused"}},
	"Job.batch":                           {{"spec", "parallelism"}, {"spec", "suspend"}},
	"CronJob.batch":                       {{"spec", "suspend"}},
	"HorizontalPodAutoscaler.autoscaling": {{"spec", "minReplicas"}, {"spec", "maxReplicas"}},
}

func countPaths(kind model.Kind) (paths [][]string) {
	paths = append(paths, runningFields[kind.GVK.GroupKind().String()]...)
	if kind.ReplicasPath != nil {
		paths = append(paths, kind.ReplicasPath)
	}
	return paths
}

// withoutCount returns a copy that is the same at any count.
func withoutCount(template *unstructured.Unstructured, rules interpreter.Rules) (*unstructured.Unstructured, error) {
	object, err := revised(template.DeepCopy(), template, rules, func(int32) int32 { return 1 })
	if err != nil {
		return nil, err
	}
	for _, path := range countPaths(rules.Kind) {
		unstructured.RemoveNestedField(object.Object, path...)
	}
	return object, nil
}

// revised has the kind's script, if it has one, put a count into an object. That count follows from the one of source.
func revised(object, source *unstructured.Unstructured, rules interpreter.Rules, count func(int32) int32) (*unstructured.Unstructured, error) {
	revise := rules.Hooks().Revise
	if revise == nil {
		return object, nil
	}
	size, err := rules.Size(source)
	if err != nil || size.Replicas == nil {
		return object, err
	}
	// A script would not give the Note back as it is.
	note := defaulted.Of(object)
	defaulted.Note{}.PutOn(object)
	object.Object, err = revise(object.Object, count(*size.Replicas))
	note.PutOn(object)
	return object, err
}

// WithCountOf returns a copy of a revision's template that has the count of the present one, and what the hub has set on that.
func WithCountOf(earlier, present *unstructured.Unstructured, rules interpreter.Rules) (*unstructured.Unstructured, error) {
	object, err := revised(earlier.DeepCopy(), present, rules, func(count int32) int32 { return count })
	if err != nil {
		return nil, err
	}
	for _, path := range countPaths(rules.Kind) {
		value, found, _ := unstructured.NestedFieldNoCopy(present.Object, path...)
		if found {
			err = errors.Join(err, unstructured.SetNestedField(object.Object, value, path...))
		} else {
			unstructured.RemoveNestedField(object.Object, path...)
		}
	}
	render.TakeHubKeys(object, present)
	return object, err
}

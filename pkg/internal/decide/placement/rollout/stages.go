package rollout

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	rolloutv1alpha1 "github.com/tideway-io/tideway/apis/rollout/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement"
)

// The defaults of a strategy, which its schema has too.
const (
	defaultDeadline     = 15 * time.Minute
	defaultHistoryLimit = 2
)

// LabelsRead returns the keys of the clusters' labels that a strategy, which may be nil, goes by.
func LabelsRead(strategy *rolloutv1alpha1.StrategySpec) (keys []string) {
	if strategy == nil {
		return nil
	}
	for _, s := range strategy.Stages {
		keys = append(keys, placement.LabelsSelected(s.Clusters)...)
	}
	return keys
}

// stage is one of a strategy's, with the workload's copies in it.
type stage struct {
	rolloutv1alpha1.Stage
	copies []Copy
}

// stagesOf puts each copy in the first stage that selects its cluster. Any others form a last stage.
func stagesOf(strategy *rolloutv1alpha1.StrategySpec, copies []Copy) (stages []stage) {
	if strategy == nil {
		return nil
	}
	left := slices.Clone(copies)
	for _, s := range strategy.Stages {
		next := stage{Stage: s}
		left = slices.DeleteFunc(left, func(c Copy) bool {
			selected := placement.Selects(s.Clusters, c.Cluster)
			if selected {
				next.copies = append(next.copies, c)
			}
			return selected
		})
		stages = append(stages, next)
	}
	if len(left) == 0 {
		return stages
	}
	name := "rest"
	for slices.ContainsFunc(stages, func(s stage) bool { return s.Name == name }) {
		name = "last-" + name
	}
	return append(stages, stage{Stage: rolloutv1alpha1.Stage{Name: name}, copies: left})
}

// slots is how many of the stage's clusters may be updating at a time.
func (s stage) slots() int {
	// The schema allows only numbers and percentages.
	most, _ := intstr.GetScaledValueFromIntOrPercent(cmp.Or(s.MaxConcurrent, new(intstr.FromInt32(1))), len(s.copies), true)
	return max(1, most)
}

func (s stage) soak() time.Duration { return ptr.Deref(s.Soak, metav1.Duration{}).Duration }

func deadlineOf(strategy *rolloutv1alpha1.StrategySpec) time.Duration {
	return ptr.Deref(strategy.Deadline, metav1.Duration{Duration: defaultDeadline}).Duration
}

// RestartsOnConfigChange takes nil for a strategy that is missing.
func RestartsOnConfigChange(strategy *rolloutv1alpha1.StrategySpec) bool {
	return strategy == nil || ptr.Deref(strategy.RestartOnConfigChange, true)
}

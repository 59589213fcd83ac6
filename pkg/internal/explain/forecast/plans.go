package forecast

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/gates"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// timeline is one plan's bounds for the fleet, or for one cluster. It must be asked in the order of time.
type timeline interface {
	At(at time.Time) (limit replicas.Limit, early bool)
	Edge(after time.Time) time.Time
}

// anyCluster stands for the clusters when they are not known.
var anyCluster = []*clusterv1alpha1.Cluster{nil}

// IsListed says whether a plan's status has a workload among its targets. An invalid plan keeps to those.
func IsListed(plan *windows.Plan, workload model.Ref) bool {
	return slices.ContainsFunc(plan.Status.Targets, func(target scalingv1alpha1.TargetStatus) bool {
		return target.Name == workload.Name && windows.RefOf(plan, target) == workload
	})
}

// addPlans gives a simulation the timelines of the plans that bound its workload.
func (o Objects) addPlans(s *simulation) error {
	for _, plan := range o.plansOf(s.Workload) {
		invalid := o.invalid.Has(plan.Name)
		readable := plan
		if invalid {
			readable = windows.Readable(plan, o.Calendars)
		}
		evaluator := windows.NewEvaluator(readable, o.Calendars, s.budget)

		fleet := evaluator.ForFleet(o.Standalone)
		var ofFleet timeline = fleet
		if invalid {
			ofFleet = newInvalidTimeline(plan, s.Ref, "", &fleet)
		}
		s.plans = append(s.plans, o.underFreezes(s, ofFleet, plan, ""))

		for _, cluster := range o.clustersOf(s.Workload) {
			name := EachCluster
			if cluster != nil {
				name = cluster.Name
			}
			local, err := evaluator.ForCluster(cluster)
			switch {
			case invalid && hasLevelsIn(plan, name):
				s.local[name] = append(s.local[name], o.underFreezes(s, newInvalidTimeline(plan, s.Ref, name, local), plan, name))
			case invalid:
			case err != nil:
				return err
			case local != nil:
				s.local[name] = append(s.local[name], o.underFreezes(s, *local, plan, name))
			}
		}
	}
	return nil
}

// plansOf has the best first.
func (o Objects) plansOf(w Workload) []*windows.Plan {
	var plans []*windows.Plan
	for i := range o.Plans {
		plan := &o.Plans[i]
		applies := windows.Selects(plan, w.Ref, w.Labels) != nil
		if o.invalid.Has(plan.Name) {
			applies = IsListed(plan, w.Ref)
		}
		if applies && plan.DeletionTimestamp == nil {
			plans = append(plans, plan)
		}
	}
	slices.SortFunc(plans, windows.Rank)
	return plans
}

// clustersOf are those in which a perCluster window may bound a workload.
func (o Objects) clustersOf(w Workload) []*clusterv1alpha1.Cluster {
	if len(o.Clusters) == 0 && !o.Standalone {
		return anyCluster
	}
	placed, known := o.placed[w.Ref]
	if !known {
		return o.Clusters
	}
	return slices.DeleteFunc(slices.Clone(o.Clusters), func(cluster *clusterv1alpha1.Cluster) bool { return !placed.Has(cluster.Name) })
}

func hasLevelsIn(plan *windows.Plan, cluster string) bool {
	return slices.ContainsFunc(plan.Status.Levels, func(level scalingv1alpha1.LevelStatus) bool { return level.Cluster == cluster })
}

// invalidTimeline takes an invalid plan's status through time, by the steps that its controller takes.
type invalidTimeline struct {
	plan     windows.Plan
	workload *unstructured.Unstructured
	// cluster is empty for the fleet.
	cluster string
	// floors has the windows without a mistake, or is nil.
	floors *windows.Timeline
}

func newInvalidTimeline(plan *windows.Plan, workload model.Ref, cluster string, floors *windows.Timeline) *invalidTimeline {
	t := &invalidTimeline{plan: *plan, workload: stubOf(workload), cluster: cluster, floors: floors}
	if !hasLevelsIn(plan, cluster) {
		t.plan.Status.Levels = slices.Concat(plan.Status.Levels, []scalingv1alpha1.LevelStatus{{Cluster: cluster}})
	}
	return t
}

func (t *invalidTimeline) At(at time.Time) (limit replicas.Limit, early bool) {
	t.plan.Status = windows.Expire(t.plan.Status, at) // its levels are a copy
	if t.floors != nil {
		floor, _ := t.floors.At(at)
		for i, level := range t.plan.Status.Levels {
			if level.Cluster == t.cluster {
				t.plan.Status.Levels[i] = windows.RaiseFloor(level, floor)
			}
		}
	}
	limits := windows.Resolve([]windows.Plan{t.plan}, t.workload)
	if t.cluster == "" {
		return limits.Fleet(), false
	}
	return limits.In(t.cluster), false
}

func (t *invalidTimeline) Edge(after time.Time) time.Time {
	var edge time.Time
	if next := t.plan.Status.NextChange; next != nil && next.Time.After(after) {
		edge = next.Time.UTC()
	}
	if t.floors != nil {
		edge = gates.Earlier(edge, t.floors.Edge(after))
	}
	return edge
}

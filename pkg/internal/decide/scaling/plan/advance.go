package plan

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// advance is the step of a valid plan.
func advance(s Snapshot, moment windows.Moment, targets []target, now time.Time) step {
	lifted, problems := liftUnknownZones(s, moment, s.freeze(now))
	next := step{status: *s.Plan.Status.DeepCopy(), waits: map[int32]model.Wait{}, problems: slices.Concat(problems, checkPerCluster(s))}
	status := &next.status
	status.Levels, status.OpenWindows, status.NextChange = lifted, nil, nil

	var leading bool
	for _, scope := range moment.Scopes {
		where := windows.InCluster(scope.Cluster)
		leading = leading || scope.Early
		levels, waits := advanceLevels(s, targets, scope.Cluster, scope.Limit, now)
		status.Levels = append(status.Levels, levels...)
		for level, wait := range waits {
			next.waits[level] = cmp.Or(next.waits[level], wait)
		}
		for _, name := range scope.Open {
			status.OpenWindows = append(status.OpenWindows, name+where)
		}
		if scope.Limit.Window != "" {
			next.inForce = cmp.Or(next.inForce, describe(scope.Limit, where))
		}
		next.again = earliest(next.again, scope.Edge)
	}
	if freeze := s.freeze(now); freeze != nil {
		next.inForce = fmt.Sprintf("%s; %s lasts until %s", cmp.Or(next.inForce, noWindow), freeze.Source, replicas.Stamp(freeze.Until))
	}
	if at, cluster, limit := moment.NextChange(); !at.IsZero() {
		status.NextChange = &scalingv1alpha1.Change{Time: metav1.NewTime(at), Window: limit.Window, Description: describe(limit, windows.InCluster(cluster))}
	}
	next.overrides = overridesOf(s, targets, now)
	slices.SortStableFunc(status.Levels, func(a, b scalingv1alpha1.LevelStatus) int { return cmp.Compare(a.Cluster, b.Cluster) })
	windows.SetSince(s.Plan.Status.Levels, status.Levels, now)

	next.growth = timeGrowth(s, targets, now)
	switch {
	case !slices.ContainsFunc(s.Plan.Spec.Windows, windows.LeadsByItself):
		status.AutoLeadTime = nil
	case leading && status.AutoLeadTime != nil:
		// A lead time that shrank while it ran would take the increase back.
	default:
		status.AutoLeadTime = &metav1.Duration{Duration: windows.AutoLead(targetStatuses(s, targets, next))}
	}
	return next
}

// overridesOf finds the plan's one-off windows that lose to its recurring ones, or to those of a better plan for one of its targets.
func overridesOf(s Snapshot, targets []target, now time.Time) []windows.Override {
	if !windows.HasOneOff(s.Plan, now) {
		return nil
	}
	var better []*windows.Plan
	for i := range s.Plans {
		other := &s.Plans[i]
		selects := func(t target) bool {
			return t.level != nil && windows.Selects(other, t.ref, t.Object.GetLabels()) != nil
		}
		if other.Name != s.Plan.Name && windows.Rank(other, s.Plan) < 0 && slices.ContainsFunc(targets, selects) {
			better = append(better, other)
		}
	}
	return windows.Overrides(s.input(), better, now)
}

// liftUnknownZones gives each cluster whose zone is unknown a problem, and lifts its levels.
func liftUnknownZones(s Snapshot, moment windows.Moment, freeze *replicas.Freeze) (lifted []scalingv1alpha1.LevelStatus, problems model.Waits) {
	for i := range s.Clusters {
		cluster := &s.Clusters[i]
		err := moment.UnknownZones[cluster.Name]
		if err == nil {
			continue
		}
		problems = append(problems, problemf("%v", err))
		for _, level := range s.Plan.Status.Levels {
			switch {
			case level.Cluster != cluster.Name:
			case freeze.StopsIncreases():
				lifted = append(lifted, level)
			default:
				lifted = append(lifted, windows.Lift(level))
			}
		}
	}
	return lifted, problems
}

// checkPerCluster names the windows that select no cluster.
func checkPerCluster(s Snapshot) model.Waits {
	var problems model.Waits
	for i, w := range s.Plan.Spec.Windows {
		if w.PerCluster == nil || s.Standalone {
			continue
		}
		if !slices.ContainsFunc(s.Clusters, func(cluster clusterv1alpha1.Cluster) bool { return placement.Selects(w.PerCluster, &cluster) }) {
			problems = append(problems, problemf("spec.windows[%d].perCluster selects no cluster; correct it, or join one", i))
		}
	}
	return problems
}

func advanceLevels(s Snapshot, targets []target, cluster string, wanted replicas.Limit, now time.Time) ([]scalingv1alpha1.LevelStatus, map[int32]model.Wait) {
	return windows.Advance(s.Plan, cluster, windows.Levels(s.Plan), wanted, s.freeze(now), func(level int32) windows.Progress {
		return windows.TimeOut(s.Plan, cluster, level, levelProgress(s, targets, level, cluster), now)
	})
}

func describe(limit replicas.Limit, where string) string {
	if limit.Window == "" {
		return "no window" + where
	}
	return limit.Window + where + ": " + limit.Bounds()
}

package plan

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// scope is the fleet, whose cluster is empty, or one cluster that a perCluster window selects.
type scope struct {
	cluster  string
	timeline windows.Timeline
}

// advance is the step of a valid plan.
func advance(s Snapshot, targets []target, now time.Time) step {
	scopes, lifted, problems := scopesOf(s)
	next := step{status: *s.Plan.Status.DeepCopy(), waits: map[int32]model.Wait{}, problems: slices.Concat(problems, checkPerCluster(s))}
	status := &next.status
	status.Levels, status.OpenWindows, status.NextChange = lifted, nil, nil

	var leading bool
	for _, scope := range scopes {
		where := windows.InCluster(scope.cluster)
		wanted, early := scope.timeline.At(now)
		leading = leading || early
		levels, waits := advanceLevels(s, targets, scope.cluster, wanted, now)
		status.Levels = append(status.Levels, levels...)
		for level, wait := range waits {
			next.waits[level] = cmp.Or(next.waits[level], wait)
		}
		for _, name := range scope.timeline.Open(now) {
			status.OpenWindows = append(status.OpenWindows, name+where)
		}
		if wanted.Window != "" {
			next.inForce = cmp.Or(next.inForce, describe(wanted, where))
		}
		next.again = earliest(next.again, scope.timeline.Edge(now))
		at, limit := scope.timeline.Next(now)
		if !at.IsZero() && (status.NextChange == nil || at.Before(status.NextChange.Time.Time)) {
			status.NextChange = &scalingv1alpha1.Change{Time: metav1.NewTime(at), Window: limit.Window, Description: describe(limit, where)}
		}
	}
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

// scopesOf puts the fleet first. A cluster whose zone is unknown has no scope: it has a problem, and its levels are lifted.
func scopesOf(s Snapshot) (scopes []scope, lifted []scalingv1alpha1.LevelStatus, problems model.Waits) {
	scopes = []scope{{timeline: windows.ForFleet(s.Plan, s.Calendars, s.Standalone)}}
	for i := range s.Clusters {
		cluster := &s.Clusters[i]
		timeline, err := windows.ForCluster(s.Plan, s.Calendars, cluster)
		if timeline != nil {
			scopes = append(scopes, scope{cluster: cluster.Name, timeline: *timeline})
		}
		if err == nil {
			continue
		}
		problems = append(problems, problemf("%v", err))
		for _, level := range s.Plan.Status.Levels {
			if level.Cluster == cluster.Name {
				lifted = append(lifted, windows.Lift(level))
			}
		}
	}
	return scopes, lifted, problems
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
	levels := sets.New[int32]()
	for _, spec := range s.Plan.Spec.Targets {
		levels.Insert(spec.Level)
	}
	return windows.Advance(s.Plan, cluster, sets.List(levels), wanted, func(level int32) windows.Progress {
		return windows.TimeOut(s.Plan, cluster, level, levelProgress(s, targets, level, cluster), now)
	})
}

func describe(limit replicas.Limit, where string) string {
	if limit.Window == "" {
		return "no window" + where
	}
	return limit.Window + where + ": " + limit.Bounds()
}

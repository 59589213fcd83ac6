package watchdog

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/conditions"
)

func setConditions(status *scalingv1alpha1.WatchdogStatus, s Snapshot, mistake model.Wait, clusters advanced, now time.Time) {
	conditions.Set(&status.Conditions, s.Watchdog.Generation, now, readyCondition(s, mistake, clusters), holdingCondition(clusters.statuses))
}

// readyCondition has the reason of the most serious problem, and names them all.
func readyCondition(s Snapshot, mistake model.Wait, clusters advanced) metav1.Condition {
	w := s.Watchdog
	if !mistake.IsZero() {
		return conditions.Of(scalingv1alpha1.ConditionReady, false, scalingv1alpha1.ReasonInvalidSpec, mistake.String())
	}
	if w.Spec.Suspend {
		return conditions.Of(scalingv1alpha1.ConditionReady, true, scalingv1alpha1.ReasonSuspended, "spec.suspend is set")
	}
	// A restart mends no probe.
	stored := meta.FindStatusCondition(w.Status.Conditions, scalingv1alpha1.ConditionReady)
	if clusters.resuming && stored != nil && (stored.Reason == scalingv1alpha1.ReasonProbeFailed || stored.Reason == scalingv1alpha1.ReasonFrozen) {
		return *stored
	}

	var problems model.Waits
	if s.ServerForbidden {
		problems = append(problems, model.Waitf(scalingv1alpha1.ReasonProbeFailed, "status.server cannot be stored, so nothing is probed; let tideway create watchdogs/probe"))
	}
	problems = slices.Concat(problems, clusters.broken, clusters.frozen, invalidDependents(s), clusters.overdue)
	if len(problems) > 0 {
		return conditions.Of(scalingv1alpha1.ConditionReady, false, string(problems[0].Reason), problems.String())
	}
	if w.Spec.Clusters != nil && len(clusters.statuses) == 0 && w.DeletionTimestamp == nil {
		return conditions.Of(scalingv1alpha1.ConditionReady, false, scalingv1alpha1.ReasonProbeFailed, "spec.clusters selects no member")
	}
	return conditions.Of(scalingv1alpha1.ConditionReady, true, scalingv1alpha1.ReasonProbing, "the dependents are protected")
}

// holdingCondition has the reason Stopping if any cluster is, and otherwise the state of the last that holds something.
func holdingCondition(clusters []scalingv1alpha1.ClusterStatus) metav1.Condition {
	state := scalingv1alpha1.Watching
	var lines []string
	for _, cluster := range clusters {
		if cluster.State == scalingv1alpha1.Watching {
			continue
		}
		lines = append(lines, Describe(cluster))
		if state != scalingv1alpha1.Stopping {
			state = cluster.State
		}
	}
	return conditions.Of(scalingv1alpha1.ConditionHolding, len(lines) > 0, string(state), cmp.Or(strings.Join(lines, "; "), "nothing is held"))
}

// eventsOf has one for each new state and level, and a warning when a failure begins or changes.
func eventsOf(w *scalingv1alpha1.Watchdog, next scalingv1alpha1.WatchdogStatus) []model.Event {
	about := model.About(scalingv1alpha1.GroupVersion.WithKind(scalingv1alpha1.WatchdogKind), w)
	stored := map[string]scalingv1alpha1.ClusterStatus{}
	for _, cluster := range w.Status.Clusters {
		stored[cluster.Name] = cluster
	}
	var events []model.Event
	for _, cluster := range next.Clusters {
		was := stored[cluster.Name]
		switch {
		case cmp.Or(was.State, scalingv1alpha1.Watching) == cluster.State && ptr.Equal(was.Level, cluster.Level):
		case cluster.State == scalingv1alpha1.Watching && cluster.Name == "":
			events = append(events, model.Normal("Restored", "the dependents are released", about))
		case cluster.State == scalingv1alpha1.Watching:
			events = append(events, model.Normal("Restored", cluster.Name+": the dependents are released", about))
		case cluster.State == scalingv1alpha1.Restoring:
			events = append(events, model.Normal(string(cluster.State), Describe(cluster), about))
		default:
			events = append(events, model.Warning(string(cluster.State), Describe(cluster), about))
		}
	}

	was := meta.FindStatusCondition(w.Status.Conditions, scalingv1alpha1.ConditionReady)
	is := meta.FindStatusCondition(next.Conditions, scalingv1alpha1.ConditionReady)
	if is.Status == metav1.ConditionFalse && (was == nil || !conditions.Same(*was, *is)) {
		events = append(events, model.Warning(is.Reason, is.Message, about))
	}
	return events
}

package windows

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// ReasonLevelOrder means that a level keeps its bounds until others have had their turn.
const ReasonLevelOrder model.Reason = "LevelOrder"

// Progress is how a level's targets are doing with the bounds that are stored for it. The zero Wait means done, and any
// other says what is not.
type Progress struct {
	Growing, Shrinking model.Wait
	// Down is true if a target that is still growing has no ready pod at all.
	Down bool
}

// Advance takes one scope's levels, which are sorted, towards a limit. Whatever rises goes up through them, each once the
// lower ones are ready. Then whatever falls goes down through them, each once the higher ones have shrunk. It returns the
// levels to store, and what each that is held back waits for. The freeze may be nil.
func Advance(plan *Plan, cluster string, levels []int32, wanted replicas.Limit, freeze *replicas.Freeze, progress func(level int32) Progress) ([]scalingv1alpha1.LevelStatus, map[int32]model.Wait) {
	stored, next := make([]replicas.Limit, len(levels)), make([]replicas.Limit, len(levels))
	for i, level := range levels {
		stored[i] = storedLimit(plan, cluster, level)
	}
	copy(next, stored)
	waits := map[int32]model.Wait{}
	// step moves the level at i, if those before it are where they should be and done with that.
	step := func(i int, to replicas.Limit, before []int, undone func(Progress) model.Wait) bool {
		for _, j := range before {
			if !differ(next[i], to) {
				break
			}
			why := model.Waitf(ReasonLevelOrder, "it is changing")
			if !differ(next[j], stored[j]) {
				why = undone(progress(levels[j]))
			}
			if !why.IsZero() {
				waits[levels[i]] = model.Waitf(ReasonLevelOrder, "level %d goes first: %s", levels[j], why)
				return false
			}
		}
		next[i] = to
		return true
	}

	var passed []int
	for i := range levels {
		raised := raise(next[i], wanted)
		if freeze != nil {
			raised = UnderFreeze(next[i], wanted, freeze)
		}
		if !step(i, raised, passed, func(p Progress) model.Wait { return p.Growing }) {
			break
		}
		passed = append(passed, i)
	}
	if len(passed) == len(levels) && freeze == nil {
		passed = nil
		for i := range slices.Backward(levels) {
			if !step(i, wanted, passed, func(p Progress) model.Wait { return p.Shrinking }) {
				break
			}
			passed = append(passed, i)
		}
	}

	statuses := make([]scalingv1alpha1.LevelStatus, len(levels))
	for i, level := range levels {
		limit := next[i]
		statuses[i] = scalingv1alpha1.LevelStatus{Cluster: cluster, Level: level, Window: limit.Window, RaisesOnly: limit.RaisesOnly, Bounds: scalingv1alpha1.Bounds{Sleep: limit.Sleep}}
		if limit.Min > 0 {
			statuses[i].MinReplicas = &limit.Min
		}
		if limit.Max > 0 {
			statuses[i].MaxReplicas = &limit.Max
		}
		switch {
		case !differ(limit, wanted) || !waits[level].IsZero():
		case differ(UnderFreeze(limit, wanted, freeze), wanted):
			waits[level] = frozenWait(freeze)
		default:
			waits[level] = model.Waitf(ReasonLevelOrder, "other levels go first")
		}
	}
	return statuses, waits
}

// storedLimit gives a level that an edit has only just brought the bounds of another.
func storedLimit(plan *Plan, cluster string, level int32) (limit replicas.Limit) {
	for _, status := range plan.Status.Levels {
		if status.Cluster != cluster {
			continue
		}
		limit = limitOf(plan, status.Window, status.Bounds)
		limit.RaisesOnly = status.RaisesOnly
		if status.Level >= level {
			break
		}
	}
	return limit
}

// unknownLead is how long a target is taken to need until it has been seen to grow.
const unknownLead = 2 * time.Minute

// AutoLead is the time that the levels take one after another, with a margin.
func AutoLead(targets []scalingv1alpha1.TargetStatus) time.Duration {
	slowest := map[int32]time.Duration{}
	for _, target := range targets {
		if target.Level != nil && target.Base != nil {
			slowest[*target.Level] = max(slowest[*target.Level], ptr.Deref(target.TimeToReady, metav1.Duration{Duration: unknownLead}).Duration)
		}
	}
	var sum time.Duration
	for _, took := range slowest {
		sum += took
	}
	return (sum + sum/4 + 5*time.Second).Round(time.Second)
}

package watchdog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/targets"
)

// Sighting is how a dependent is doing, over all its instances that one probe's holds apply to. The zero value is one
// that has no instance there.
type Sighting struct {
	// Missing is true if there is no such workload, and Unusable if it cannot be held for another reason.
	Missing, Unusable bool
	// Silent is true if an instance cannot be heard.
	Silent bool
	// Running is true if one that may be held has a count above zero, and Serving if one may still have a ready pod.
	Running, Serving bool
	// Marked is true if one carries this Watchdog's hold.
	Marked bool
	// Starting is true if one that should run has no ready pod.
	Starting bool
}

// Add takes in one instance. ready and current are its kind's verdict on its status.
func (s *Sighting) Add(watchdog string, i replicas.Instance, ready int32, current bool) {
	s.Marked = s.Marked || slices.Contains(strings.Split(i.HeldBy, ","), watchdog)
	if i.Ignored || i.Count == nil {
		return
	}
	s.Running, s.Serving = s.Running || *i.Count > 0, s.Serving || ready > 0 || !current
	s.Starting = s.Starting || i.Own(0) > 0 && (*i.Count == 0 || ready == 0 || !current)
}

// Input is one probe's verdict, and how far its dependents have come.
type Input struct {
	Watchdog  *scalingv1alpha1.Watchdog
	Status    scalingv1alpha1.ClusterStatus
	Verdict   Verdict
	Sightings map[model.Ref]Sighting
	Now       time.Time
}

// Output is the next status, which must be stored before anything is scaled by it.
type Output struct {
	Status scalingv1alpha1.ClusterStatus
	// Overdue is what has taken longer than it may.
	Overdue model.Waits
	// Again is the next deadline, or zero.
	Again time.Time
}

type sequence struct {
	Input
	Output
	status *scalingv1alpha1.ClusterStatus
	// unstopped are the dependents that Overdue already names as still running.
	unstopped []scalingv1alpha1.WorkloadReference
}

// Advance goes as far as the sightings allow. A verdict that is Unknown lets a sequence that has begun go on.
func Advance(in Input) Output {
	s := sequence{Input: in, Output: Output{Status: *in.Status.DeepCopy()}}
	s.status = &s.Output.Status
	status := s.status
	status.Waiting, status.State = nil, cmp.Or(status.State, scalingv1alpha1.Watching)
	// What was released before this pass has had its chance to be seen.
	status.Released = slices.DeleteFunc(status.Released, func(named scalingv1alpha1.WorkloadReference) bool {
		return !in.Sightings[targets.Named(in.Watchdog, named)].Marked
	})
	for _, named := range slices.Clone(status.Held) {
		if in.Verdict == Off || !slices.ContainsFunc(in.Watchdog.Spec.Dependents, func(d scalingv1alpha1.Dependent) bool { return s.same(d.Ref, named) }) {
			s.release(named)
		}
	}

	down := isDown(status.State)
	switch {
	case in.Verdict == Off && status.State != scalingv1alpha1.Watching:
		s.enter(scalingv1alpha1.Watching, nil)
	case in.Verdict == Failing && !down:
		s.enter(scalingv1alpha1.Stopping, s.levelAfter(true, nil))
	case in.Verdict == Passing && down:
		s.enter(scalingv1alpha1.Restoring, s.levelAfter(false, nil))
	case status.State == scalingv1alpha1.Stopped:
		// One that was listed since joins in its turn.
		if slices.ContainsFunc(in.Watchdog.Spec.Dependents, func(d scalingv1alpha1.Dependent) bool { return !s.holds(d.Ref) }) {
			s.enter(scalingv1alpha1.Stopping, s.levelAfter(true, nil))
		}
	}
	for status.State == scalingv1alpha1.Stopping || status.State == scalingv1alpha1.Restoring {
		if !s.finishLevel(status.State == scalingv1alpha1.Stopping) {
			break
		}
	}
	for _, d := range in.Watchdog.Spec.Dependents {
		passed := status.State == scalingv1alpha1.Stopped || status.State == scalingv1alpha1.Stopping && d.ScaleDown.Level < *status.Level
		seen := in.Sightings[targets.Named(in.Watchdog, d.Ref)]
		if passed && seen.Running && !seen.Marked {
			s.reportUnstopped(d)
		}
	}
	return s.Output
}

func isDown(state scalingv1alpha1.State) bool {
	return state == scalingv1alpha1.Stopping || state == scalingv1alpha1.Stopped
}

func (s *sequence) reportOverdue(d scalingv1alpha1.Dependent, what string) {
	s.Overdue = append(s.Overdue, model.Waitf(scalingv1alpha1.ReasonTimeout, "%s %s", title(d), what).In(s.status.Name))
}

func (s *sequence) reportUnstopped(d scalingv1alpha1.Dependent) {
	if !slices.Contains(s.unstopped, d.Ref) {
		s.unstopped = append(s.unstopped, d.Ref)
		s.reportOverdue(d, "could not be set to zero within its timeout; see its Events")
	}
}

func title(d scalingv1alpha1.Dependent) string { return d.Ref.Kind + " " + d.Ref.Name }

func stepOf(d scalingv1alpha1.Dependent, down bool) scalingv1alpha1.Step {
	if down {
		return d.ScaleDown
	}
	return d.ScaleUp
}

func (s *sequence) since() time.Time { return ptr.Deref(s.status.Since, metav1.MicroTime{}).Time }

func (s *sequence) same(a, b scalingv1alpha1.WorkloadReference) bool {
	return targets.Named(s.Watchdog, a) == targets.Named(s.Watchdog, b)
}

func (s *sequence) holds(named scalingv1alpha1.WorkloadReference) bool {
	return lists(s.Watchdog, s.status.Held, targets.Named(s.Watchdog, named))
}

func (s *sequence) move(named scalingv1alpha1.WorkloadReference, from, to *[]scalingv1alpha1.WorkloadReference) {
	*from = slices.DeleteFunc(*from, func(other scalingv1alpha1.WorkloadReference) bool { return s.same(named, other) })
	*to = append(*to, named)
}

func (s *sequence) release(named scalingv1alpha1.WorkloadReference) {
	s.move(named, &s.status.Held, &s.status.Released)
}

func (s *sequence) enter(state scalingv1alpha1.State, level *int32) {
	s.status.State, s.status.Level, s.status.Since = state, level, new(metav1.NewMicroTime(s.Now.Truncate(time.Microsecond)))
}

// levelAfter returns the lowest level above one, or nil.
func (s *sequence) levelAfter(down bool, level *int32) (next *int32) {
	for _, d := range s.Watchdog.Spec.Dependents {
		if own := stepOf(d, down).Level; (level == nil || own > *level) && (next == nil || own < *next) {
			next = &own
		}
	}
	return next
}

// finishLevel works on the present level, and if that is done, enters the next and returns true.
func (s *sequence) finishLevel(down bool) bool {
	done := true
	if s.status.Level != nil {
		for _, d := range s.Watchdog.Spec.Dependents {
			// Lower levels are in it only after an edit, which must leave nothing behind.
			switch level := stepOf(d, down).Level; {
			case level > *s.status.Level || level < *s.status.Level && s.holds(d.Ref) == down:
			case down:
				done = s.stop(d) && done
			default:
				done = s.restore(d) && done
			}
		}
	}
	if !done {
		return false
	}
	switch next := s.levelAfter(down, s.status.Level); {
	case next != nil:
		s.enter(s.status.State, next)
	case down:
		s.enter(scalingv1alpha1.Stopped, nil)
	default:
		s.enter(scalingv1alpha1.Watching, nil)
	}
	return true
}

// waitUntil is true, and says so in the status, if a deadline is still to come.
func (s *sequence) waitUntil(deadline time.Time, d scalingv1alpha1.Dependent, what string) bool {
	if !s.Now.Before(deadline) {
		return false
	}
	s.Again = earliest(s.Again, deadline)
	s.status.Waiting = append(s.status.Waiting, fmt.Sprintf("%s %s %s", title(d), what, replicas.Stamp(deadline)))
	return true
}

// stop returns true once higher levels may follow. Nothing holds them up for good, since that would leave them exposed.
func (s *sequence) stop(d scalingv1alpha1.Dependent) bool {
	seen, due := s.Sightings[targets.Named(s.Watchdog, d.Ref)], s.since().Add(or(d.ScaleDown.InitialDelay, 0))
	if !s.holds(d.Ref) {
		if seen.Running && s.waitUntil(due, d, "stops at") {
			return false
		}
		s.move(d.Ref, &s.status.Released, &s.status.Held)
	}
	switch {
	case seen.Running || seen.Silent:
		if s.waitUntil(due.Add(or(d.ScaleDown.Timeout, 30*time.Second)), d, "is being set to zero, until") {
			return false
		}
		s.reportUnstopped(d)
	case seen.Serving:
		if s.waitUntil(due.Add(SettingsOf(s.Watchdog.Spec).ReadyTimeout), d, "still has ready pods, and is waited for until") {
			return false
		}
		s.reportOverdue(d, "still has ready pods after readyTimeout")
	}
	return true
}

// restore returns true once higher levels may follow, which is only when this dependent is ready for them.
func (s *sequence) restore(d scalingv1alpha1.Dependent) bool {
	seen, due := s.Sightings[targets.Named(s.Watchdog, d.Ref)], s.since().Add(or(d.ScaleUp.InitialDelay, 0))
	if s.holds(d.Ref) {
		if (seen.Marked || seen.Silent) && s.waitUntil(due, d, "starts at") {
			return false
		}
		s.release(d.Ref)
	}
	var overdue string
	switch {
	case seen.Unusable || seen.Missing && !d.Optional:
		// It is reported as an invalid dependent. With nothing left to start, it is in nobody's way.
		if len(s.status.Held) == 0 {
			return true
		}
		s.status.Waiting = append(s.status.Waiting, title(d)+" is missing or cannot be scaled, and is not optional")
		return false
	case seen.Marked || seen.Silent:
		if s.waitUntil(due.Add(or(d.ScaleUp.Timeout, 30*time.Second)), d, "is getting its count back, which is overdue at") {
			return false
		}
		overdue = "has not got its count back within its timeout; see its Events"
	case seen.Starting:
		if s.waitUntil(due.Add(SettingsOf(s.Watchdog.Spec).ReadyTimeout), d, "has no ready pod yet, which is overdue at") {
			return false
		}
		overdue = "has no ready pod after readyTimeout; mend it, or annotate it with " + replicas.IgnoreAnnotation + "=true"
	default:
		return true
	}
	s.reportOverdue(d, overdue)
	s.status.Waiting = append(s.status.Waiting, title(d)+" "+overdue)
	return false
}

package rollout

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	rolloutv1alpha1 "github.com/tideway-io/tideway/apis/rollout/v1alpha1"
)

// A cluster's turn goes from Updating through Soaking to Passed, or ends in Failed. It is Idle while it runs no pod, and
// Skipped while it is unavailable. After either of those it is Updating again, with a new deadline.

// grace is how long a member may refuse a copy, since one lost connection looks the same. It is also what a copy gets that
// is past its deadline before it was even written, as after the hub was down.
const grace = 10 * time.Second

// beginTurn gives a cluster the candidate.
func (r *run) beginTurn(c Copy, s stage) {
	name := c.Cluster.Name
	was := r.p.Clusters[name]
	entry := Cluster{Revision: was.Revision, Next: was.Next, State: rolloutv1alpha1.StateUpdating, Since: r.now}
	if len(s.Conditions) > 0 {
		for _, condition := range r.in.Members.Look(name, was.Revision).Conditions {
			if condition.True && condition.Fingerprint != "" && slices.Contains(s.Conditions, condition.Type) {
				entry.OldConditions = append(entry.OldConditions, condition.Fingerprint)
			}
		}
	}
	r.p.Clusters[name] = entry
	r.note(name, Observation{}, "")
	r.move(c, r.p.Candidate)
	r.hasCome(r.now.Add(deadlineOf(r.in.Strategy)))
}

// judge looks at a cluster whose turn has come, in a stage that has not passed.
func (r *run) judge(c Copy, s stage) {
	name := c.Cluster.Name
	entry := r.p.Clusters[name]
	if slices.Contains(r.p.Passed, s.Name) && entry.State != rolloutv1alpha1.StateUpdating && entry.State != rolloutv1alpha1.StateSoaking {
		return
	}
	switch entry.State {
	case "", rolloutv1alpha1.StateUnchanged, rolloutv1alpha1.StatePassed, rolloutv1alpha1.StateFailed:
		return
	}
	if entry.Destination() != r.p.Candidate {
		// It was skipped in a stage that it has since left.
		r.p.Clusters[name] = Cluster{Revision: entry.Revision, Next: entry.Next}
		return
	}
	if c.Unavailable != "" || r.in.Paused || !r.in.Frozen.IsZero() {
		r.notes[name] = cmp.Or(c.Unavailable, r.in.Frozen.Message)
		r.p.Clusters[name] = r.enter(entry, rolloutv1alpha1.StateSkipped)
		return
	}

	arrival := r.move(c, r.p.Candidate)
	entry = r.p.Clusters[name]
	if entry.State == rolloutv1alpha1.StateSkipped || entry.State == rolloutv1alpha1.StateCurrent {
		entry = r.enter(entry, rolloutv1alpha1.StateUpdating)
	}
	if arrival != (Arrival{}) {
		r.p.Clusters[name] = r.awaitDependencies(entry, arrival)
	} else {
		r.p.Clusters[name] = r.judgeCopy(name, entry, s)
	}
}

// enter returns an entry in a state. Its clocks start anew if it was in another.
func (r *run) enter(entry Cluster, state rolloutv1alpha1.ClusterState) Cluster {
	if entry.State != state {
		entry.State, entry.Since, entry.TroubleSince, entry.Ready = state, r.now, time.Time{}, 0
	}
	return entry
}

func (r *run) failed(entry Cluster, format string, args ...any) Cluster {
	return Cluster{Revision: entry.Revision, Next: entry.Next, State: rolloutv1alpha1.StateFailed, Since: r.now, Message: fmt.Sprintf(format, args...)}
}

// awaitDependencies has no deadline while another workload holds one back, which may take an approval.
func (r *run) awaitDependencies(entry Cluster, arrival Arrival) Cluster {
	if arrival.Shared {
		entry.Since, entry.TroubleSince = time.Time{}, time.Time{}
		return entry
	}
	return r.awaitWrite(entry, arrival.Refused, arrival.Message)
}

// awaitWrite is for a cluster that does not have the candidate yet.
func (r *run) awaitWrite(entry Cluster, refused bool, why string) Cluster {
	entry.Since = cmp.Or(entry.Since, r.now)
	isLate := entry.State == rolloutv1alpha1.StateUpdating && r.hasCome(entry.Since.Add(deadlineOf(r.in.Strategy)))
	if !refused && !isLate {
		entry.TroubleSince = time.Time{}
		return entry
	}
	entry.TroubleSince = cmp.Or(entry.TroubleSince, r.now)
	switch {
	case !r.hasCome(entry.TroubleSince.Add(grace)):
		return entry
	case refused:
		return r.failed(entry, "%s", why)
	}
	return r.failed(entry, "it was not updated within %s: %s", deadlineOf(r.in.Strategy), why)
}

// judgeCopy is for a cluster whose copy is kept at the candidate.
func (r *run) judgeCopy(name string, entry Cluster, s stage) Cluster {
	seen := r.in.Members.Look(name, entry.Revision)
	if seen.Counted && seen.Wanted > 0 {
		entry.Ready = min(entry.Ready, seen.Wanted)
	}
	entry.Since = cmp.Or(entry.Since, r.now)
	if seen.Applied && !entry.Applied {
		// The deadline counts from here.
		entry.Applied, entry.Generation, entry.Since, entry.TroubleSince = true, seen.Generation, r.now, time.Time{}
	}
	unmet := unmetCondition(s, entry, seen)
	passes := seen.Applied && seen.Healthy && unmet == ""
	if !passes && (entry.State == rolloutv1alpha1.StateUpdating || seen.Applied && !seen.Idle) {
		r.note(name, seen, unmet)
	}

	switch {
	case !seen.Heard:
		return entry
	case !seen.Applied && entry.State == rolloutv1alpha1.StateUpdating:
		return r.awaitWrite(entry, seen.Refusal != "", r.notes[name])
	case !seen.Applied && entry.State == rolloutv1alpha1.StateIdle:
		return entry
	case seen.Applied && seen.Idle:
		delete(r.notes, name)
		return r.enter(entry, rolloutv1alpha1.StateIdle)
	case entry.State == rolloutv1alpha1.StateSoaking || passes:
		return r.soak(name, r.enter(entry, rolloutv1alpha1.StateSoaking), s, seen, passes)
	}
	entry = r.enter(entry, rolloutv1alpha1.StateUpdating)
	entry.TroubleSince = time.Time{}
	if deadline := deadlineOf(r.in.Strategy); r.hasCome(entry.Since.Add(deadline)) {
		return r.failed(entry, "it was not healthy within %s: %s", deadline, r.notes[name])
	}
	return entry
}

// soak fails a cluster that loses its pods. One that only waits for more, after its count has risen, has until the deadline.
func (r *run) soak(name string, entry Cluster, s stage, seen Observation, passes bool) Cluster {
	isOver := r.hasCome(entry.Since.Add(s.soak()))
	switch {
	case passes && isOver:
		return Cluster{Revision: entry.Revision, State: rolloutv1alpha1.StatePassed, Since: r.now}
	case passes:
		entry.Ready, entry.TroubleSince = seen.Wanted, time.Time{}
		return entry
	case seen.Applied && hasLostAvailability(entry, seen):
		return r.failed(entry, "it lost availability during the soak: %s", r.notes[name])
	}
	entry.TroubleSince = cmp.Or(entry.TroubleSince, r.now)
	if deadline := deadlineOf(r.in.Strategy); r.hasCome(entry.TroubleSince.Add(deadline)) {
		r.note(name, seen, unmetCondition(s, entry, seen))
		return r.failed(entry, "it was not healthy for %s during the soak: %s", deadline, r.notes[name])
	}
	return entry
}

// hasLostAvailability lets a quarter of the pods be down, as a Deployment does by default. A copy that counts no pods has
// lost it if it turns unhealthy while its count is the same.
func hasLostAvailability(entry Cluster, seen Observation) bool {
	if seen.Counted {
		return seen.Ready < entry.Ready-entry.Ready/4
	}
	return !seen.Healthy && seen.Wanted == entry.Ready
}

// unmetCondition says which of a stage's conditions does not hold for the candidate, or nothing.
func unmetCondition(s stage, entry Cluster, seen Observation) string {
	for _, wanted := range s.Conditions {
		i := slices.IndexFunc(seen.Conditions, func(c Condition) bool { return c.Type == wanted })
		if i < 0 || !seen.Conditions[i].True {
			return fmt.Sprintf("the condition %s is not True", wanted)
		}
		found := seen.Conditions[i]
		if found.Generation != 0 && found.Generation < entry.Generation || slices.Contains(entry.OldConditions, found.Fingerprint) {
			return fmt.Sprintf("the condition %s has not been set since the update", wanted)
		}
	}
	return ""
}

// note says what a cluster that has not passed waits for.
func (r *run) note(name string, seen Observation, unmetCondition string) {
	switch {
	case seen.Refusal != "":
		r.notes[name] = "it refuses the copy: " + seen.Refusal
	case !seen.Applied:
		r.notes[name] = cmp.Or(r.notes[name], "the copy is on its way")
	case !seen.Healthy:
		r.notes[name] = cmp.Or(seen.Cause, "the copy is not ready")
	default:
		r.notes[name] = unmetCondition
	}
}

package rollout

import (
	rolloutv1alpha1 "github.com/tideway-io/tideway/apis/rollout/v1alpha1"
)

// A cluster moves to another revision in two steps. First its dependencies get that, and then its copy. So no pod of one
// revision starts with the configuration of another, and the copy follows every change of its count meanwhile.

// move takes a cluster towards a revision, and says how far its dependencies have come.
func (r *run) move(c Copy, to string) Arrival {
	name := c.Cluster.Name
	entry := r.p.Clusters[name]
	var arrival Arrival
	if entry.Destination() != to || entry.Next != "" {
		arrival = r.in.Members.Dependencies(name, entry.Revision, to)
	}
	if arrival == (Arrival{}) || c.IsNew || entry.Revision == to {
		entry.Revision, entry.Next, arrival = to, "", Arrival{}
	} else {
		entry.Next = to
		r.notes[name] = arrival.Message
	}
	r.p.Clusters[name] = entry
	return arrival
}

// moveWithoutWaiting is for a move that tests nothing. It waits only for the dependencies that are on their way.
func (r *run) moveWithoutWaiting(c Copy, to string) {
	if arrival := r.move(c, to); arrival.Shared || arrival.Refused {
		entry := r.p.Clusters[c.Cluster.Name]
		entry.Revision, entry.Next = to, ""
		r.p.Clusters[c.Cluster.Name] = entry
	}
}

// finishMoves goes on with those of an earlier rollback or rollout.
func (r *run) finishMoves() {
	for _, c := range r.in.Copies {
		if entry := r.p.Clusters[c.Cluster.Name]; entry.Next != "" && entry.Next != r.p.Candidate {
			r.moveWithoutWaiting(c, entry.Next)
		}
	}
}

// returnToStable moves every cluster at once. A copy that cannot be written keeps its revision, and so its dependencies.
func (r *run) returnToStable() {
	for _, c := range r.in.Copies {
		if c.IsNew || !c.Frozen && r.in.Frozen.IsZero() {
			r.moveWithoutWaiting(c, r.p.Stable)
		}
	}
}

// giveToNewCopies starts those of a stage that has passed with the candidate, if that has been tested and approved.
func (r *run) giveToNewCopies(s stage) {
	if approved, _ := r.approval(s.Name); !r.p.Tested || s.Approval && !approved {
		return
	}
	for _, c := range s.copies {
		if name := c.Cluster.Name; c.IsNew && !r.unchanged[name] {
			r.p.Clusters[name] = Cluster{Revision: r.p.Candidate, State: rolloutv1alpha1.StateCurrent, Since: r.now}
		}
	}
}

package rollout

import (
	"cmp"

	rolloutv1alpha1 "github.com/tideway-io/tideway/apis/rollout/v1alpha1"
)

// Until a workload has been healthy somewhere it has nothing to protect, so each edit goes to every cluster at once. That
// also covers the ConfigMaps and overrides which one kubectl apply creates just after it.

// judgeFirstRelease makes it stable once it is healthy in any cluster. It returns false while that cannot be told yet, and
// an edit must therefore wait.
func (r *run) judgeFirstRelease() (told bool) {
	if !r.p.First || r.p.Stable != "" {
		return true
	}
	told = true
	for _, c := range r.in.Copies {
		entry := r.p.Clusters[c.Cluster.Name]
		if c.IsNew || c.Unavailable != "" || entry.Revision != r.p.Candidate {
			continue
		}
		seen := r.in.Members.Look(c.Cluster.Name, entry.Revision)
		if seen.Applied && seen.Healthy && !seen.Idle {
			r.makeStable(r.p.Candidate)
			return true
		}
		told = told && seen.Heard
	}
	return told
}

// releaseEverywhere ends a first release once every cluster that can be reached has finished with it.
func (r *run) releaseEverywhere() {
	var awaited []string
	anyHasIt := false
	for _, c := range r.in.Copies {
		name := c.Cluster.Name
		r.moveWithoutWaiting(c, r.p.Candidate)
		if c.Unavailable != "" {
			continue
		}
		seen := r.in.Members.Look(name, r.p.Candidate)
		if seen.Applied && (seen.Healthy || seen.Idle) {
			anyHasIt = true
		} else {
			awaited = append(awaited, name)
			r.notes[name] = cmp.Or(r.notes[name], describe(seen, ""))
		}
	}
	r.phase, r.message = rolloutv1alpha1.PhaseProgressing, "a first release goes to every cluster at once"
	switch {
	case len(awaited) > 0:
		r.message += "; it waits for " + r.explained(awaited)
	case anyHasIt:
		r.complete()
	default:
		r.message += "; it has none that can take it"
	}
}

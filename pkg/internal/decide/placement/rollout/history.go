package rollout

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	rolloutv1alpha1 "github.com/tideway-io/tideway/apis/rollout/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// mostUnstored is how many revisions stay in the history after their content has been removed.
const mostUnstored = 8

// FirstRelease is the Progress of a workload that has no copy yet.
func FirstRelease(onHub Revision, now time.Time) *Progress {
	return &Progress{Candidate: onHub.Name, First: true, Began: now.UTC(), Revisions: firstHistory(onHub, now)}
}

// AlreadyRunning is the Progress of a workload whose copies are what the hub has.
func AlreadyRunning(onHub Revision, now time.Time) *Progress {
	onHub.WasStable = true
	return &Progress{Stable: onHub.Name, Revisions: firstHistory(onHub, now)}
}

// OfUnknownCopies is the Progress of a workload whose copies in some clusters may differ from what the hub has.
func OfUnknownCopies(onHub Revision, clusters []string, now time.Time) *Progress {
	p := &Progress{Candidate: onHub.Name, Began: now.UTC(), Clusters: map[string]Cluster{}, Revisions: firstHistory(onHub, now)}
	for _, name := range clusters {
		p.Clusters[name] = Cluster{Revision: Unknown}
	}
	return p
}

func firstHistory(onHub Revision, now time.Time) []Revision {
	onHub.Number, onHub.Time, onHub.Stored, onHub.Changes = 1, now.UTC(), true, nil
	return []Revision{onHub}
}

// takeEdit makes the revision on the hub the candidate, if it is new. Each cluster keeps what it has.
func (r *run) takeEdit() {
	onHub := r.in.OnHub
	switch onHub.Name {
	case "":
		return
	case r.p.Latest():
		// The dependencies that are not versioned may have come or gone.
		latest := r.p.find(onHub.Name)
		latest.Dependencies, latest.Missing = onHub.Dependencies, onHub.Missing
		return
	}
	r.addToHistory(onHub)
	r.p.Candidate, r.p.First = onHub.Name, r.p.First && r.p.Stable == ""
	r.begin()
	r.p.TakenBack = onHub.Name == r.p.Stable
	if r.p.TakenBack {
		r.p.Candidate = "" // the edit takes an earlier one back, which needs no stages
	} else if !r.p.First {
		r.emit(model.Normal("RolloutStarted", fmt.Sprintf("revision %s is the candidate", onHub.Name)))
	}
}

// begin starts the candidate from the first stage, without approvals.
func (r *run) begin() {
	r.p.Began, r.p.Passed, r.p.Failure, r.p.NeedsTest, r.p.Tested = r.now, nil, nil, false, false
	r.requests.Approved = nil
	for name, c := range r.p.Clusters {
		next := Cluster{Revision: c.Revision, OldConditions: c.OldConditions}
		if c.Next == r.p.Stable {
			next.Next = c.Next
		}
		if c.State == rolloutv1alpha1.StateSkipped && r.p.Candidate == r.p.Stable {
			next.State, next.Since = c.State, c.Since
		}
		r.p.Clusters[name] = next
	}
}

// addToHistory puts a revision last. One that some cluster has keeps its time, and what its pods were given.
func (r *run) addToHistory(next Revision) {
	previous, earlier := r.p.Revision(r.p.base()), r.p.Revision(next.Name)
	next.Number = r.p.Revisions[len(r.p.Revisions)-1].Number + 1
	next.Time, next.Stored, next.WasStable = r.now, true, earlier.WasStable
	if slices.Contains(r.p.InUse(), next.Name) {
		next.Time, next.ConfigHashes = earlier.Time, earlier.ConfigHashes
	} else {
		next.ConfigHashes = r.configHashes(previous, next.Name)
	}
	if next.Name == r.p.Stable {
		next.Changes = earlier.Changes
	}
	r.p.Revisions = append(slices.DeleteFunc(r.p.Revisions, func(other Revision) bool { return other.Name == next.Name }), next)
}

// configHashes returns those of a new revision. They differ from the previous one's only where the configuration does.
func (r *run) configHashes(previous Revision, next string) ConfigHashes {
	if !RestartsOnConfigChange(r.in.Strategy) {
		return previous.ConfigHashes
	}
	hashIn := func(cluster string) string {
		digest := r.in.Members.ConfigDigest(cluster, next)
		if digest == r.in.Members.ConfigDigest(cluster, previous.Name) {
			return previous.ConfigHashes.In(cluster)
		}
		return digest
	}
	hashes := ConfigHashes{Usual: hashIn("")}
	for _, c := range r.in.Copies {
		hash := hashIn(c.Cluster.Name)
		if hash == hashes.Usual {
			continue
		}
		if hashes.Others == nil {
			hashes.Others = map[string]string{}
		}
		hashes.Others[c.Cluster.Name] = hash
	}
	return hashes
}

// trimHistory keeps the content of the revisions in use, and of the last few that were stable.
func (r *run) trimHistory() {
	spare := len(r.p.Revisions) // a strategy that is missing removes nothing that could be undone to
	if r.in.Strategy != nil {
		spare = int(ptr.Deref(r.in.Strategy.RevisionHistoryLimit, defaultHistoryLimit))
	}
	inUse, unstored := r.p.InUse(), 0
	for i := len(r.p.Revisions) - 1; i >= 0; i-- {
		revision := &r.p.Revisions[i]
		switch {
		case slices.Contains(inUse, revision.Name):
		case revision.Stored && revision.WasStable && !revision.Failed && spare > 0:
			spare--
		case unstored < mostUnstored:
			revision.Stored, revision.Dependencies, revision.Missing, revision.ConfigHashes = false, nil, nil, ConfigHashes{}
			unstored++
		default:
			r.p.Revisions = slices.Delete(r.p.Revisions, i, i+1)
		}
	}
}

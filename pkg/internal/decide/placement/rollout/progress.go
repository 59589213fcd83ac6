package rollout

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	rolloutv1alpha1 "github.com/tideway-io/tideway/apis/rollout/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// Unknown stands for the revision of a copy from before the staging. Nothing is written to such a copy until its turn.
const Unknown = "unknown"

// Progress is all that is stored of a workload's rollouts. It is part of the binding's record, so it is written together with
// the clusters, before any member changes. The StagedRollout only shows it.
type Progress struct {
	// Stable is empty until a revision has proved itself.
	Stable string `json:"stable,omitempty"`
	// Candidate is the revision on the hub, until its rollout is complete.
	Candidate string `json:"candidate,omitempty"`
	// First is true during a first release, which goes to every cluster at once.
	First bool `json:"first,omitempty"`
	// TakenBack is true from an edit that returns to the stable revision until the copies are ready with that.
	TakenBack bool `json:"takenBack,omitempty"`
	// Began is when the last rollout did.
	Began time.Time `json:"began,omitzero"`
	// Passed are the stages that the candidate has behind it.
	Passed []string `json:"passed,omitempty"`
	// NeedsTest is true once the candidate has been seen to change some cluster, and Tested once one has passed with it.
	// They outlast a cluster that leaves.
	NeedsTest bool `json:"needsTest,omitempty"`
	Tested    bool `json:"tested,omitempty"`
	// Failure blocks the candidate.
	Failure *Failure `json:"failure,omitempty"`
	// Clusters leave out those that only have the stable revision, or without one the candidate.
	Clusters map[string]Cluster `json:"clusters,omitempty"`
	// Revisions are the latest, oldest first.
	Revisions []Revision `json:"revisions"`
}

// Failure is why a rollout has ended.
type Failure struct {
	Message string `json:"message"`
	Stage   string `json:"stage,omitempty"`
	// RolledBack is true if every cluster is to return to the stable revision.
	RolledBack bool `json:"rolledBack,omitempty"`
}

// Cluster is how one cluster stands.
type Cluster struct {
	// Revision is the one that its copy is kept at.
	Revision string `json:"revision"`
	// Next is the one that its dependencies are kept at, while they go ahead of the copy.
	Next string `json:"next,omitempty"`

	// State is empty until the candidate's turn has come. It is Current for a new copy that got the candidate without a turn.
	// Once the rollout is complete, it is Skipped for a cluster that has yet to catch up.
	State rolloutv1alpha1.ClusterState `json:"state,omitempty"`
	// Since is when it entered that state. While it is Updating the deadline counts from then, unless it AwaitsOthers.
	Since        time.Time `json:"since,omitzero"`
	AwaitsOthers bool      `json:"awaitsOthers,omitempty"`
	// SoakBegan is when it first turned healthy.
	SoakBegan time.Time `json:"soakBegan,omitzero"`
	// Message says why it has failed.
	Message string `json:"message,omitempty"`

	// Applied is true once the copy has been seen with the candidate, and Generation is the one that it had then.
	Applied    bool  `json:"applied,omitempty"`
	Generation int64 `json:"generation,omitempty"`
	// OldConditions are the fingerprints of the stage's conditions that were True before its turn.
	OldConditions []string `json:"oldConditions,omitempty"`
	// Ready is how many pods it must keep available once it has turned healthy.
	Ready int32 `json:"ready,omitempty"`
	// TroubleSince is since when something has been wrong that may yet pass.
	TroubleSince time.Time `json:"troubleSince,omitzero"`
}

// Destination is the revision that the cluster has, or is getting.
func (c Cluster) Destination() string { return cmp.Or(c.Next, c.Revision) }

// Revision is what is known of one without its content.
type Revision struct {
	Name   string `json:"name"`
	Number int64  `json:"number"`
	// Time is when it last came into use by an edit. Of the forms that workloads want of a dependency, it tells the oldest.
	Time time.Time `json:"time"`
	// Stored is false once its content is to be removed.
	Stored    bool `json:"stored,omitempty"`
	WasStable bool `json:"wasStable,omitempty"`
	Failed    bool `json:"failed,omitempty"`

	Changes []string `json:"changes,omitempty"`
	Images  []string `json:"images,omitempty"`
	// ConfigHashes are what its pods are given for their ConfigMaps and Secrets.
	ConfigHashes ConfigHashes `json:"configHashes,omitzero"`
	// Dependencies are those that existed. Missing are those that the template named, and the hub did not have.
	Dependencies []Dependency `json:"dependencies,omitempty"`
	Missing      []Dependency `json:"missing,omitempty"`
}

// ConfigHashes are empty until the configuration first changes.
type ConfigHashes struct {
	Usual string `json:"usual,omitempty"`
	// Others are by cluster, where overrides make the configuration differ.
	Others map[string]string `json:"others,omitempty"`
}

// In returns that of any cluster.
func (h ConfigHashes) In(cluster string) string {
	if other, has := h.Others[cluster]; has {
		return other
	}
	return h.Usual
}

// Dependency is an object in the workload's namespace.
type Dependency struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Name       string `json:"name"`
	// Digest is empty for one that is not versioned with the workload.
	Digest string `json:"digest,omitempty"`
}

// Ref names the dependency of a workload in a namespace.
func (d Dependency) Ref(namespace string) model.Ref {
	return model.NewRef(d.APIVersion, d.Kind, namespace, d.Name)
}

// Title names it for people.
func (d Dependency) Title() string { return d.Kind + " " + d.Name }

// Dependency returns false if the revision does not have it.
func (r Revision) Dependency(ref model.Ref) (Dependency, bool) {
	i := slices.IndexFunc(r.Dependencies, func(d Dependency) bool { return d.Ref(ref.Namespace) == ref })
	if i < 0 {
		return Dependency{}, false
	}
	return r.Dependencies[i], true
}

// Lacks is true if the revision's template names a dependency, and is to run without it.
func (r Revision) Lacks(ref model.Ref) bool {
	return slices.ContainsFunc(r.Missing, func(d Dependency) bool { return d.Ref(ref.Namespace) == ref })
}

// Latest is the revision on the hub, as far as the hub has taken it up.
func (p *Progress) Latest() string { return cmp.Or(p.Candidate, p.Stable) }

// base is the revision of a cluster that has no entry.
func (p *Progress) base() string { return cmp.Or(p.Stable, p.Candidate) }

// Of returns how any cluster stands.
func (p *Progress) Of(cluster string) Cluster {
	if c, has := p.Clusters[cluster]; has {
		return c
	}
	return Cluster{Revision: p.base()}
}

// Revision has only the name if that is not in the history.
func (p *Progress) Revision(name string) Revision {
	if r := p.find(name); r != nil {
		return *r
	}
	return Revision{Name: name}
}

func (p *Progress) find(name string) *Revision {
	if i := slices.IndexFunc(p.Revisions, func(r Revision) bool { return r.Name == name }); i >= 0 {
		return &p.Revisions[i]
	}
	return nil
}

// InUse names the stable revision, the candidate, and those that any cluster has or is getting. They are in order.
func (p *Progress) InUse() []string {
	used := map[string]bool{p.Stable: true, p.Candidate: true}
	for _, c := range p.Clusters {
		used[c.Revision], used[c.Next] = true, true
	}
	delete(used, "")
	delete(used, Unknown)
	return slices.Sorted(maps.Keys(used))
}

// IsTesting says whether a cluster is judged on a revision that has not proved itself, while there is another that has.
func (p *Progress) IsTesting(cluster string) bool {
	c := p.Of(cluster)
	isUnproved := func(name string) bool { return name != "" && name != Unknown && name != p.Stable }
	return p.Stable != "" && c.State != rolloutv1alpha1.StateCurrent && (isUnproved(c.Revision) || isUnproved(c.Next))
}

// Check refuses a Progress that the hub cannot have written.
func (p *Progress) Check() error {
	needsCandidate, needsStable := p.First || p.Failure != nil, p.Failure != nil && p.Failure.RolledBack
	if p.Latest() == "" || p.Stable == Unknown || p.Candidate == Unknown || needsCandidate && p.Candidate == "" || needsStable && p.Stable == "" {
		return errors.New("its rollout lacks a revision")
	}
	for _, r := range p.Revisions {
		if _, err := hex.DecodeString(r.Name); err != nil || r.Name == "" {
			return fmt.Errorf("its rollout lists %q, which is no revision's name", r.Name)
		}
	}
	for _, name := range p.InUse() {
		if p.find(name) == nil {
			return fmt.Errorf("its rollout uses the revision %q, which it does not list", name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.Clusters)) {
		if p.Clusters[name].Revision == "" {
			return fmt.Errorf("its rollout has no revision for %s", name)
		}
	}
	return nil
}

// clone shares only what is replaced whole, and never modified.
func (p *Progress) clone() *Progress {
	own := *p
	own.Passed, own.Revisions = slices.Clone(p.Passed), slices.Clone(p.Revisions)
	own.Clusters = maps.Collect(maps.All(p.Clusters))
	return &own
}

// compact drops the entries that say nothing.
func (p *Progress) compact() {
	maps.DeleteFunc(p.Clusters, func(_ string, c Cluster) bool { return c.Revision == p.base() && c.Next == "" && c.State == "" })
	if len(p.Clusters) == 0 {
		p.Clusters = nil
	}
}

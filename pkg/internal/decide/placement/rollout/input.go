package rollout

import (
	"crypto/sha256"
	"encoding/hex"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	rolloutv1alpha1 "github.com/tideway-io/tideway/apis/rollout/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// Input is what is stored and observed of one staged workload. Nothing in it is modified.
type Input struct {
	Progress *Progress
	// OnHub is the revision that the hub's objects are now, of which Name, Changes, Images, Dependencies and Missing
	// count. It is zero if that cannot be told or stored.
	OnHub Revision
	// Strategy is nil if it is missing or invalid, which Problem then says.
	Strategy *rolloutv1alpha1.StrategySpec
	// Problem is what a person must mend before any cluster gets an edit.
	Problem  model.Wait
	Requests rolloutv1alpha1.StagedRolloutSpec
	// Frozen is why no copy may be written, and Paused is true for a Deployment that is.
	Frozen model.Wait
	Paused bool

	// Copies are those that the placement wants, by the name of their cluster.
	Copies []Copy
	// Leaving are the other clusters that may still have one.
	Leaving []string
	// CanRollBack is false for a kind that an earlier revision could harm.
	CanRollBack bool
	Members     Members
}

// Copy is a workload's part in one cluster.
type Copy struct {
	Cluster *clusterv1alpha1.Cluster
	Share   int32
	// IsNew is true if the cluster has not been sent a copy yet.
	IsNew bool
	// Unavailable is why the cluster can take no change: it is unreachable, or suspended.
	Unavailable string
	// Frozen is true if its copy stays as it is even when it can be reached.
	Frozen bool
}

// Members answers what only a rollout under way asks.
type Members interface {
	// Look returns what a cluster has reported of its copy, which is to have a revision.
	Look(cluster, revision string) Observation
	// Dependencies says how far those have come in a cluster that differ between two revisions.
	Dependencies(cluster, from, to string) Arrival
	// SharesDependencies is true if another staged workload needs one of the candidate's.
	SharesDependencies(candidate string) bool
	// Same says whether a cluster's copies are the same under two revisions. The first may be Unknown.
	Same(cluster string, a, b Revision) bool
	// ConfigDigest stands for the data of a revision's ConfigMaps and Secrets in a cluster, or without one before overrides.
	ConfigDigest(cluster, revision string) string
	// Lacks says why a revision cannot be sent to a member, or nothing.
	Lacks(revision string) string
	// AnySelected says whether a selector matches any of the hub's clusters.
	AnySelected(*policyv1alpha1.ClusterAffinity) bool
}

// Observation is a member's report on one copy.
type Observation struct {
	// Heard is false if there is no fresh report on an order for that revision. Only Wanted and Conditions count then.
	Heard bool
	// Applied is true if the copy has the revision. Refusal is why it cannot be given that.
	Applied bool
	Refusal string
	// Healthy is true if its controller has seen its generation, and has finished with it.
	Healthy    bool
	Generation int64
	// Idle is true if it runs no pod of the revision, and is not meant to.
	Idle bool
	// AwaitsDeletion is true if its pods are available, and some are old ones that only a deletion replaces.
	AwaitsDeletion bool
	// Wanted is the lowest count that it has or is about to get. It is zero if that is not known.
	Wanted int32
	// Ready counts only if Counted is true.
	Ready      int32
	Counted    bool
	Conditions []Condition
	// Cause is why it is short of pods, if that is known.
	Cause string
}

// Condition is one in a copy's status.
type Condition struct {
	Type string
	True bool
	// Generation is the one that it is about, or zero if it does not say.
	Generation int64
	// Fingerprint changes when it is set anew. It is empty if the copy's own controller keeps the condition current.
	Fingerprint string
}

// Fingerprint is that of a condition's JSON.
func Fingerprint(condition []byte) string {
	sum := sha256.Sum256(condition)
	return hex.EncodeToString(sum[:6])
}

// Arrival is how far a cluster's dependencies have come. The zero value means that it has them all.
type Arrival struct {
	// Message names one that it lacks.
	Message string
	// Shared is true if that waits for another workload, and Refused if the member will not take it.
	Shared, Refused bool
}

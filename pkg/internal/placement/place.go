// Package placement decides which clusters hold a template, and how many replicas each runs. It is pure: equal
// input gives equal output, in whatever order the clusters are listed.
package placement

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
)

// Input is a template, the fleet, and the previous decision. Place modifies none of it.
type Input struct {
	// UID breaks ties, so that remainders do not all land on one cluster.
	UID types.UID
	GVK schema.GroupVersionKind
	// Replicas is nil for a kind that has no count.
	Replicas  *int32
	Placement policyv1alpha1.Placement
	Clusters  []*clusterv1alpha1.Cluster

	// Current are the clusters that hold the template now.
	Current []workv1alpha2.TargetCluster
	// Applied is the placement that led to Current, if it is known.
	Applied *policyv1alpha1.Placement
	// AffinityName is the term of clusterAffinities that led to Current.
	AffinityName string
	// Kept are the counts that the members were last seen to keep for themselves, by cluster.
	Kept map[string]int32
	// Fresh asks for a decision from scratch.
	Fresh bool
}

// Decision is where a template belongs, and why not elsewhere.
type Decision struct {
	// Clusters are sorted by name. After a failure they are the current ones, less any that left the fleet.
	Clusters     []workv1alpha2.TargetCluster
	AffinityName string
	// Rejected explains the clusters that were no candidates, sorted by name.
	Rejected []Rejection
	Failure  *Failure
}

// Rejection says why a cluster was no candidate. Reason completes a sentence that begins with the cluster's name.
type Rejection struct{ Cluster, Reason string }

// Failure is the reason and message of a Scheduled condition that is False.
type Failure struct{ Reason, Message string }

// Place decides. Feeding a decision back in as the previous one gives the same decision.
func Place(in Input) Decision {
	in.Clusters = slices.SortedFunc(slices.Values(in.Clusters), func(a, b *clusterv1alpha1.Cluster) int {
		return cmp.Compare(a.Name, b.Name)
	})
	path := field.NewPath("spec", "placement")
	if problems := Validate(in.Placement, path); len(problems) > 0 {
		return in.fail(workv1alpha2.ReasonSchedulerError, problems.ToAggregate().Error(), nil)
	}
	if fields := unsupported(in.Placement, in.Replicas != nil, path); len(fields) > 0 {
		return in.fail(workv1alpha2.ReasonSchedulerError,
			"this version cannot place by "+strings.Join(fields, ", ")+"; use Duplicated or static weights", nil)
	}

	terms := in.terms()
	if in.satisfied(terms[0]) {
		return Decision{Clusters: in.remaining(), AffinityName: terms[0].AffinityName}
	}
	var firstRejected []Rejection
	for i, term := range terms {
		candidates, rejected := in.filter(&term.ClusterAffinity)
		if len(candidates) > 0 {
			return Decision{Clusters: in.assign(candidates, term), AffinityName: term.AffinityName, Rejected: rejected}
		}
		if i == 0 {
			firstRejected = rejected
		}
	}
	return in.fail(workv1alpha2.ReasonNoClusterFit, explain(firstRejected), firstRejected)
}

// Divided says whether the clusters share the replicas, as opposed to each running them all.
func Divided(placement *policyv1alpha1.Placement) bool {
	return placement != nil && placement.ReplicaScheduling != nil &&
		placement.ReplicaScheduling.ReplicaSchedulingType != policyv1alpha1.ReplicaSchedulingDuplicated
}

// terms returns the affinities to try, in order. There is at least one.
func (in Input) terms() []policyv1alpha1.NamedAffinity {
	terms := termsOf(&in.Placement)
	if last := indexOfTerm(terms, in.AffinityName); last > 0 && !in.Fresh {
		return terms[last:]
	}
	return terms
}

func termsOf(placement *policyv1alpha1.Placement) []policyv1alpha1.NamedAffinity {
	if len(placement.ClusterAffinities) == 0 {
		return []policyv1alpha1.NamedAffinity{{ClusterAffinity: *cmp.Or(placement.ClusterAffinity, &policyv1alpha1.ClusterAffinity{})}}
	}
	terms := make([]policyv1alpha1.NamedAffinity, len(placement.ClusterAffinities))
	for i, term := range placement.ClusterAffinities {
		terms[i] = term.NamedAffinity
	}
	return terms
}

func indexOfTerm(terms []policyv1alpha1.NamedAffinity, name string) int {
	return slices.IndexFunc(terms, func(term policyv1alpha1.NamedAffinity) bool { return term.AffinityName == name })
}

// unchanged says whether the current clusters were chosen by the same rules. Of the affinities, only term counts.
func (in Input) unchanged(term policyv1alpha1.NamedAffinity) bool {
	if in.Fresh || in.Applied == nil || term.AffinityName != in.AffinityName {
		return false
	}
	appliedTerms := termsOf(in.Applied)
	i := indexOfTerm(appliedTerms, term.AffinityName)
	was, now := *in.Applied, in.Placement
	was.ClusterAffinity, was.ClusterAffinities, now.ClusterAffinity, now.ClusterAffinities = nil, nil, nil, nil
	return i >= 0 && equality.Semantic.DeepEqual(appliedTerms[i], term) && equality.Semantic.DeepEqual(was, now)
}

// satisfied is true for a divided workload that has all its replicas. Such a workload never moves by itself.
func (in Input) satisfied(term policyv1alpha1.NamedAffinity) bool {
	if in.Replicas == nil || !Divided(&in.Placement) || !in.unchanged(term) {
		return false
	}
	remaining := in.remaining()
	var held int64
	for _, target := range remaining {
		held += int64(target.Replicas)
	}
	return len(remaining) > 0 && held == int64(*in.Replicas)
}

// remaining returns the current clusters that are still in the fleet.
func (in Input) remaining() []workv1alpha2.TargetCluster {
	var targets []workv1alpha2.TargetCluster
	for _, cluster := range in.Clusters {
		if i := indexOfTarget(in.Current, cluster.Name); i >= 0 && cluster.DeletionTimestamp == nil {
			targets = append(targets, in.Current[i])
		}
	}
	return targets
}

func (in Input) isIncumbent(name string) bool { return indexOfTarget(in.Current, name) >= 0 }

func indexOfTarget(targets []workv1alpha2.TargetCluster, name string) int {
	return slices.IndexFunc(targets, func(target workv1alpha2.TargetCluster) bool { return target.Name == name })
}

func (in Input) fail(reason, message string, rejected []Rejection) Decision {
	return Decision{Clusters: in.remaining(), AffinityName: in.AffinityName, Rejected: rejected, Failure: &Failure{reason, message}}
}

// explain keeps the message short however large the fleet is.
func explain(rejected []Rejection) string {
	const shown = 5
	if len(rejected) == 0 {
		return "no cluster has joined the hub; add one with tidectl join"
	}
	var parts []string
	for _, r := range rejected[:min(shown, len(rejected))] {
		parts = append(parts, r.Cluster+" "+r.Reason)
	}
	if len(rejected) > shown {
		parts = append(parts, fmt.Sprintf("and %d more", len(rejected)-shown))
	}
	return "no cluster fits spec.placement; change the policy or the clusters: " + strings.Join(parts, "; ")
}

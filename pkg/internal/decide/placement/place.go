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
	"k8s.io/utils/ptr"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
)

// Input is a template, the fleet, and the previous decision. Place modifies none of it.
type Input struct {
	// UID breaks ties, so that remainders do not all land on one cluster.
	UID types.UID
	GVK schema.GroupVersionKind
	// Versions are the others in which the hub can give the template to a cluster.
	Versions []string
	// Replicas is nil for a kind that has no count.
	Replicas  *int32
	Placement policyv1alpha1.Placement
	// Clusters are the whole fleet, unless SmallFleet is set. Then they need only be those in the placement's Reach, and those
	// that the rest of the input names.
	Clusters []*clusterv1alpha1.Cluster
	// SmallFleet returns the whole fleet, in order, if that has no more than MostExplained clusters.
	SmallFleet func() (clusters []*clusterv1alpha1.Cluster, small bool)
	// Allowed limits every affinity, as the template's Namespace asks.
	Allowed Allowed

	// Current are the clusters that hold the template now.
	Current []workv1alpha2.TargetCluster
	// Applied is the placement that led to Current, if it is known.
	Applied *policyv1alpha1.Placement
	// AffinityName is the term of clusterAffinities that led to Current.
	AffinityName string
	// Retained is nil unless the members keep their own counts.
	Retained *Retained
	// FullShares are the shares that the clusters had before a window lowered the count, if one has.
	FullShares map[string]int32
	// Volumes is nil unless the workload has volume claims.
	Volumes *Volumes
	// Fresh asks for a decision from scratch.
	Fresh bool

	// Free is how many more replicas fit in a cluster. Nil means none.
	Free func(*clusterv1alpha1.Cluster) int32
	// Whole marks a workload of several components, which has no count and needs a Free of 1.
	Whole bool
	// Evicting are clusters that the template is on its way out of. They are not in Current.
	Evicting []string
	// Caps limit the clusters that replicas were moved away from. They give way if the workload would not fit otherwise,
	// unless Strict is set.
	Caps   map[string]int32
	Strict bool
	// Returning are clusters that are to get their replicas back, and so rank above the incumbents.
	Returning []string
	// With and Without are the clusters of each other workload in the affinity group and the anti-affinity group.
	With, Without map[string][]string

	held map[string]int32
	// broken is how the current clusters no longer fit the rules that chose them, if those are still the rules.
	broken string
	// anyKind takes every cluster to serve the template's kind.
	anyKind bool
	// outdated and onlyIncumbents keep a workload with claims away from other clusters.
	outdated       []string
	onlyIncumbents bool
}

// Decision is where a template belongs, and why not elsewhere.
type Decision struct {
	// Clusters are sorted by name. After a failure they are the current ones, less any that left the fleet, and with
	// the replicas that had a place there before.
	Clusters     []workv1alpha2.TargetCluster
	AffinityName string
	// Rejected explains the clusters that were no candidates, sorted by name.
	Rejected []Rejection
	Failure  *Failure
	// Remark says what a success falls short of.
	Remark string
	// Rearranged is true if the clusters were chosen by other rules than the current ones, or from scratch.
	Rearranged bool
}

// Rejection says why a cluster was no candidate. Reason completes a sentence that begins with the cluster's name.
type Rejection struct{ Cluster, Reason string }

// Failure is the reason and message of a Scheduled condition that is False.
type Failure struct{ Reason, Message string }

// Place decides. Feeding a decision back in as the previous one gives the same decision.
func Place(in Input) Decision {
	in.prepare()
	if problems := Validate(in.Placement, field.NewPath("spec", "placement")); len(problems) > 0 {
		return in.fail(&Failure{workv1alpha2.ReasonSchedulerError, problems.ToAggregate().Error()}, nil)
	}
	if err := in.Allowed.Err; err != nil {
		return in.fail(&Failure{ReasonAllowedUnknown, err.Error()}, nil)
	}
	term := in.terms()[0]
	if in.sameRules(term) {
		in.broken = in.brokenRule(term)
	}
	var d Decision
	switch {
	case in.single():
		d = in.placeSingle()
	case in.Volumes != nil && in.unchanged(term):
		d = in.placeBesideVolumes(term)
	default:
		d = in.placeFreely()
	}
	if in.unchanged(term) && slices.Equal(namesOf(d.Clusters), namesOf(in.remaining())) {
		d.Remark = cmp.Or(in.remarkOnBrokenRule(), d.Remark)
	}
	d.Remark = cmp.Or(in.remarkOnNotAllowed(d), d.Remark)
	return in.refill(d)
}

// placeFreely may move any replica.
func (in *Input) placeFreely() Decision {
	d := in.place()
	if d.Failure != nil && len(in.Caps) > 0 && !in.Strict {
		uncapped := *in
		uncapped.Caps = nil
		return uncapped.place()
	}
	return d
}

func (in *Input) prepare() {
	byName := func(a, b *clusterv1alpha1.Cluster) int { return cmp.Compare(a.Name, b.Name) }
	if !slices.IsSortedFunc(in.Clusters, byName) {
		in.Clusters = slices.SortedFunc(slices.Values(in.Clusters), byName)
	}
	in.held = make(map[string]int32, len(in.Current))
	for _, target := range in.Current {
		in.held[target.Name] = target.Replicas
	}
}

func (in *Input) place() Decision {
	terms := in.terms()
	if in.satisfied(terms[0]) {
		return Decision{Clusters: in.remaining(), AffinityName: terms[0].AffinityName, Remark: in.shortOfMinimums(terms[0])}
	}
	var first Decision
	for i, term := range terms {
		candidates, rejected := in.filter(term)
		targets, failure := in.attempt(candidates, term)
		if len(candidates) == 0 {
			failure = &Failure{workv1alpha2.ReasonNoClusterFit, in.explainNoFit(term, rejected)}
		}
		if failure == nil {
			return Decision{Clusters: targets, AffinityName: term.AffinityName, Rejected: rejected, Remark: in.shortOfMinimums(term), Rearranged: !in.unchanged(term)}
		}
		if i == 0 {
			first = in.fail(failure, rejected)
		}
	}
	return first
}

func (in *Input) attempt(candidates []*candidate, term policyv1alpha1.ClusterAffinityTerm) ([]workv1alpha2.TargetCluster, *Failure) {
	selected, failure := in.spread(candidates, in.sameRules(term))
	if failure != nil || len(selected) == 0 {
		return nil, failure
	}
	return in.assign(selected, term)
}

// Divided says whether the clusters share the replicas, as opposed to each running them all.
func Divided(placement *policyv1alpha1.Placement) bool {
	return placement != nil && placement.ReplicaScheduling != nil &&
		placement.ReplicaScheduling.ReplicaSchedulingType != policyv1alpha1.ReplicaSchedulingDuplicated
}

// byRoom says whether shares follow from the clusters' free capacity, as opposed to static weights.
func byRoom(placement *policyv1alpha1.Placement) bool {
	scheduling := placement.ReplicaScheduling
	return Divided(placement) && (scheduling.ReplicaDivisionPreference == policyv1alpha1.DivisionAggregated ||
		scheduling.WeightPreference != nil && scheduling.WeightPreference.DynamicWeight != "")
}

// Static says whether shares follow from fixed weights.
func Static(placement *policyv1alpha1.Placement) bool {
	return Divided(placement) && !byRoom(placement)
}

// Weighs says whether the decision can depend on Free.
func (in *Input) Weighs() bool {
	return byRoom(&in.Placement) || len(in.Placement.SpreadConstraints) > 0 || len(in.Caps) > 0 || in.Whole
}

func (in *Input) divided() bool { return in.Replicas != nil && Divided(&in.Placement) }

// terms returns the affinities to try, in order. There is at least one.
func (in *Input) terms() []policyv1alpha1.ClusterAffinityTerm {
	terms := termsOf(&in.Placement)
	if last := indexOfTerm(terms, in.AffinityName); last > 0 && !in.Fresh {
		return terms[last:]
	}
	return terms
}

func termsOf(placement *policyv1alpha1.Placement) []policyv1alpha1.ClusterAffinityTerm {
	if len(placement.ClusterAffinities) > 0 {
		return placement.ClusterAffinities
	}
	terms := make([]policyv1alpha1.ClusterAffinityTerm, 1)
	terms[0].ClusterAffinity = ptr.Deref(placement.ClusterAffinity, policyv1alpha1.ClusterAffinity{})
	return terms
}

func indexOfTerm(terms []policyv1alpha1.ClusterAffinityTerm, name string) int {
	return slices.IndexFunc(terms, func(term policyv1alpha1.ClusterAffinityTerm) bool { return term.AffinityName == name })
}

// unchanged says whether the current clusters stand: they were chosen by the same rules, and still fit them or cannot be left.
func (in *Input) unchanged(term policyv1alpha1.ClusterAffinityTerm) bool {
	return in.sameRules(term) && (in.broken == "" || in.whyItStays() != "")
}

// sameRules says whether the current clusters were chosen by the present placement. Of the affinities, only term counts.
func (in *Input) sameRules(term policyv1alpha1.ClusterAffinityTerm) bool {
	if in.Fresh || in.Applied == nil || term.AffinityName != in.AffinityName {
		return false
	}
	appliedTerms := termsOf(in.Applied)
	i := indexOfTerm(appliedTerms, term.AffinityName)
	was, now := *in.Applied, in.Placement
	was.ClusterAffinity, was.ClusterAffinities, now.ClusterAffinity, now.ClusterAffinities = nil, nil, nil, nil
	return i >= 0 && equality.Semantic.DeepEqual(appliedTerms[i], term) && equality.Semantic.DeepEqual(was, now)
}

// satisfied is true for a divided workload that has all its replicas, in clusters that stand. It is left as it is.
func (in *Input) satisfied(term policyv1alpha1.ClusterAffinityTerm) bool {
	if !in.divided() || !in.unchanged(term) {
		return false
	}
	remaining := in.remaining()
	for _, target := range remaining {
		if most, capped := in.Caps[target.Name]; capped && target.Replicas > most {
			return false
		}
	}
	return len(remaining) > 0 && Total(remaining) == int64(*in.Replicas)
}

// Total adds shares up.
func Total(targets []workv1alpha2.TargetCluster) (sum int64) {
	for _, target := range targets {
		sum += int64(target.Replicas)
	}
	return sum
}

func namesOf(targets []workv1alpha2.TargetCluster) (names []string) {
	for _, target := range targets {
		names = append(names, target.Name)
	}
	return names
}

// remaining returns the current clusters that are still in the fleet.
func (in *Input) remaining() []workv1alpha2.TargetCluster {
	var targets []workv1alpha2.TargetCluster
	for _, cluster := range in.Clusters {
		if held, incumbent := in.held[cluster.Name]; incumbent && cluster.DeletionTimestamp == nil {
			targets = append(targets, workv1alpha2.TargetCluster{Name: cluster.Name, Replicas: held})
		}
	}
	return targets
}

func (in *Input) fail(failure *Failure, rejected []Rejection) Decision {
	return Decision{Clusters: in.remaining(), AffinityName: in.AffinityName, Rejected: rejected, Failure: failure}
}

// MostExplained is how many clusters a message names.
const MostExplained = 5

const noFit = "no cluster fits spec.placement; change the policy or the clusters: "

// explainNoFit speaks of every cluster of a small fleet. In a large one it keeps to those that the placement could choose.
func (in *Input) explainNoFit(term policyv1alpha1.ClusterAffinityTerm, rejected []Rejection) string {
	if in.SmallFleet == nil {
		return explain(rejected)
	}
	if clusters, small := in.SmallFleet(); small {
		whole := *in
		whole.Clusters = clusters
		_, rejected = whole.filter(term)
		return explain(rejected)
	}
	if len(rejected) == 0 {
		return noFit + "none that has joined the hub matches its cluster affinity"
	}
	return explain(rejected) + "; no other matches its cluster affinity"
}

// explain keeps the message short however large the fleet is.
func explain(rejected []Rejection) string {
	if len(rejected) == 0 {
		return "no cluster has joined the hub; add one with tidectl join"
	}
	var parts []string
	for _, r := range rejected[:min(MostExplained, len(rejected))] {
		parts = append(parts, r.Cluster+" "+r.Reason)
	}
	if len(rejected) > MostExplained {
		parts = append(parts, fmt.Sprintf("and %d more", len(rejected)-MostExplained))
	}
	return noFit + strings.Join(parts, "; ")
}

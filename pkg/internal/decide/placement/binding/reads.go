package binding

import (
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement"
)

// FleetReads is what one decision has read of the fleet. A change that it is not ConcernedBy would give the same decision.
// A decision gets a Cluster only from the methods of Fleet, and those fill this in. It is immutable once Decide has returned.
type FleetReads struct {
	// names are the clusters that were asked for, whether or not they exist. They are sorted when the decision ends.
	names []string
	// reaches select more clusters, and everyCluster stands for all.
	reaches      []placement.Reach
	everyCluster bool
	// membership is true if it matters who is a member, and with which labels, but not how each is doing.
	membership bool
	// smallFleet is everyCluster for as long as a message can name them all.
	smallFleet bool
	// labels are the keys that matter on all those clusters, unless everyLabel does.
	labels     []string
	everyLabel bool
	// outage is true if it matters whether failover has stopped.
	outage bool
}

func (r *FleetReads) addName(name string) {
	if !r.everyCluster {
		r.names = append(r.names, name)
	}
}

// finish drops what is repeated.
func (r *FleetReads) finish() {
	if r.everyCluster {
		r.names, r.reaches = nil, nil
	}
	r.names, r.labels = sortedOnce(r.names), sortedOnce(r.labels)
	for i, name := range r.names {
		r.names[i] = sharedName(name)
	}
}

func sortedOnce(list []string) []string {
	if len(list) == 0 {
		return nil
	}
	return sets.List(sets.New(list...))
}

// Names are the clusters that were read by name, in order. They must not be modified.
func (r *FleetReads) Names() []string { return r.names }

// OnlyByName is true if no change concerns the decision but one to a cluster among Names.
func (r *FleetReads) OnlyByName() bool {
	return !r.everyCluster && !r.membership && !r.smallFleet && !r.outage && len(r.reaches) == 0
}

// MayUseRoomIn is false if the decision cannot depend on a cluster's free capacity.
func (r *FleetReads) MayUseRoomIn(cluster string) bool {
	return r.everyCluster || len(r.reaches) > 0 || r.hasName(cluster)
}

func (r *FleetReads) hasName(cluster string) bool {
	_, found := slices.BinarySearch(r.names, cluster)
	return found
}

// ConcernedBy says whether a change could alter the decision.
func (r *FleetReads) ConcernedBy(c ClusterChange) bool {
	if r.outage && c.Outage {
		return true
	}
	relabelled := slices.ContainsFunc(c.labels, func(key string) bool { return r.everyLabel || slices.Contains(r.labels, key) })
	if r.membership && (c.membership || relabelled) {
		return true
	}
	if !c.state && !relabelled {
		return false
	}
	selects := func(reach placement.Reach) bool { return reach.Selects(c.old) || reach.Selects(c.now) }
	return r.everyCluster || r.smallFleet && c.others <= placement.MostExplained || r.hasName(c.Name) || slices.ContainsFunc(r.reaches, selects)
}

// ClusterChange is a change to one Cluster, as far as decisions can see it. It leaves out capacity, which they get from Lookup.Free.
type ClusterChange struct {
	Name string
	// Outage is for the caller to set, if the change has begun or ended one.
	Outage bool

	old, now *clusterv1alpha1.Cluster
	// others is how many more Clusters the hub has.
	others int
	// labels are the keys that differ, and state is true if anything else does. membership is true if it joins or leaves.
	labels            []string
	state, membership bool
}

// ChangeOf takes nil for a Cluster that did not exist, or no longer does. others is how many more the hub has.
func ChangeOf(old, now *clusterv1alpha1.Cluster, others int) ClusterChange {
	c := ClusterChange{old: old, now: now, others: others, state: true, membership: true}
	if now == nil {
		c.Name = old.Name
		return c
	}
	c.Name = now.Name
	if old == nil {
		return c
	}
	c.membership = old.UID != now.UID || (old.DeletionTimestamp == nil) != (now.DeletionTimestamp == nil)
	c.state = c.membership || !sameState(old, now)
	if !maps.Equal(old.Labels, now.Labels) {
		for key := range sets.KeySet(old.Labels).Union(sets.KeySet(now.Labels)) {
			was, had := old.Labels[key]
			if is, has := now.Labels[key]; had != has || was != is {
				c.labels = append(c.labels, key)
			}
		}
	}
	return c
}

// Any is false if no decision can tell the difference.
func (c ClusterChange) Any() bool { return c.state || len(c.labels) > 0 }

func sameState(old, now *clusterv1alpha1.Cluster) bool {
	const removal = clusterv1alpha1.RemoveWorkloadsAnnotation
	was, is := readyCondition(old), readyCondition(now)
	sameAPI := func(a, b clusterv1alpha1.APIEnablement) bool {
		return a.GroupVersion == b.GroupVersion && slices.Equal(a.Resources, b.Resources)
	}
	return was.Status == is.Status && was.LastTransitionTime.Equal(&is.LastTransitionTime) &&
		old.Annotations[removal] == now.Annotations[removal] && reflect.DeepEqual(&old.Spec, &now.Spec) &&
		slices.EqualFunc(old.Status.APIEnablements, now.Status.APIEnablements, sameAPI)
}

// readyCondition is empty for a cluster that has none.
func readyCondition(cluster *clusterv1alpha1.Cluster) metav1.Condition {
	if ready := meta.FindStatusCondition(cluster.Status.Conditions, clusterv1alpha1.ClusterConditionReady); ready != nil {
		return *ready
	}
	return metav1.Condition{}
}

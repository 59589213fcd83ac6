package binding

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/failover"
)

// Fleet is the hub's Clusters at one time. It is immutable, so all decisions can share one.
type Fleet struct {
	// clusters are sorted by name. They include those that are leaving, and members do not.
	clusters []*clusterv1alpha1.Cluster
	members  []string
	byName   map[string]*clusterv1alpha1.Cluster
	// down is how many members are Down.
	down int
	// outageEnded is when most members were last down, as far as their Ready conditions show.
	outageEnded time.Time
}

// NewFleet keeps the Clusters, which must not be modified afterwards.
func NewFleet(clusters []*clusterv1alpha1.Cluster) *Fleet {
	f := &Fleet{clusters: slices.Clone(clusters), byName: make(map[string]*clusterv1alpha1.Cluster, len(clusters))}
	slices.SortFunc(f.clusters, func(a, b *clusterv1alpha1.Cluster) int { return cmp.Compare(a.Name, b.Name) })
	var downtimes []failover.Downtime
	for _, cluster := range f.clusters {
		f.byName[cluster.Name] = cluster
		if cluster.DeletionTimestamp != nil {
			continue
		}
		f.members = append(f.members, cluster.Name)
		if Down(cluster) {
			f.down++
		}
		if downtime, shown := lastDowntime(cluster); shown {
			downtimes = append(downtimes, downtime)
		}
	}
	f.outageEnded = failover.LastOutageEnd(len(f.members), downtimes)
	return f
}

// joinTakes is how soon after its creation a cluster that turns Ready is taken to have joined, and not to have come back.
const joinTakes = time.Minute

// lastDowntime returns what a cluster's Ready condition shows of the last time that it was Down, if it shows any.
func lastDowntime(cluster *clusterv1alpha1.Cluster) (failover.Downtime, bool) {
	ready := meta.FindStatusCondition(cluster.Status.Conditions, clusterv1alpha1.ClusterConditionReady)
	if ready == nil {
		return failover.Downtime{}, false
	}
	changed := ready.LastTransitionTime.Time
	if !cluster.Ready() {
		return failover.Downtime{From: changed}, true
	}
	return failover.Downtime{Until: changed}, changed.Sub(cluster.CreationTimestamp.Time) > joinTakes
}

// Down is true for a cluster that has been looked at, and found not Ready.
func Down(cluster *clusterv1alpha1.Cluster) bool {
	return !cluster.Ready() && meta.FindStatusCondition(cluster.Status.Conditions, clusterv1alpha1.ClusterConditionReady) != nil
}

// Cluster returns nil if there is none of that name.
func (f *Fleet) Cluster(name string) *clusterv1alpha1.Cluster { return f.byName[name] }

// isMember is false for a cluster that has left, or is leaving.
func (f *Fleet) isMember(name string) bool {
	cluster := f.byName[name]
	return cluster != nil && cluster.DeletionTimestamp == nil
}

func (f *Fleet) isNoMember(name string) bool { return !f.isMember(name) }

// isReady is true for a cluster that can be expected to answer, whether or not it is leaving.
func (f *Fleet) isReady(name string) bool {
	cluster := f.byName[name]
	return cluster != nil && cluster.Ready()
}

// removesWorkloads is true for a cluster whose unjoin asks for the copies to be deleted, if it can be reached for that.
func (f *Fleet) removesWorkloads(name string) bool {
	return f.isReady(name) && f.byName[name].Annotations[clusterv1alpha1.RemoveWorkloadsAnnotation] == "true"
}

func (f *Fleet) isReadyMember(name string) bool { return f.isMember(name) && f.isReady(name) }

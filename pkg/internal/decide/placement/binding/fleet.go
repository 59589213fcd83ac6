package binding

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/failover"
)

// Fleet is the hub's Clusters at one time. It is immutable, so all decisions can share one.
//
// Each decision reads it through a copy of its own, whose methods note what they give out. Only this file uses its fields.
type Fleet struct {
	*fleetContent
	// reads is nil outside a decision.
	reads *FleetReads
}

type fleetContent struct {
	// clusters are sorted by name. They include those that are leaving, and staying do not.
	clusters, staying []*clusterv1alpha1.Cluster
	byName            map[string]*clusterv1alpha1.Cluster
	// down is how many members are Down.
	down int
	// outageEnded is when most members were last down, as far as their Ready conditions show.
	outageEnded time.Time
}

// NewFleet keeps the Clusters, which must not be modified afterwards.
func NewFleet(clusters []*clusterv1alpha1.Cluster) *Fleet {
	f := &fleetContent{clusters: slices.Clone(clusters), byName: make(map[string]*clusterv1alpha1.Cluster, len(clusters))}
	slices.SortFunc(f.clusters, compareNames)
	for _, cluster := range f.clusters {
		f.byName[cluster.Name] = cluster
		if cluster.DeletionTimestamp != nil {
			continue
		}
		f.staying = append(f.staying, cluster)
		if Down(cluster) {
			f.down++
		}
	}
	f.outageEnded = lastOutageEnd(f.staying)
	return &Fleet{fleetContent: f}
}

func compareNames(a, b *clusterv1alpha1.Cluster) int { return cmp.Compare(a.Name, b.Name) }

// forDecision returns a copy that has read nothing yet.
func (f *Fleet) forDecision() *Fleet { return &Fleet{f.fleetContent, &FleetReads{}} }

func lastOutageEnd(members []*clusterv1alpha1.Cluster) time.Time {
	var downtimes []failover.Downtime
	for _, cluster := range members {
		if downtime, shown := lastDowntime(cluster); shown {
			downtimes = append(downtimes, downtime)
		}
	}
	return failover.LastOutageEnd(len(members), downtimes)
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
func (f *Fleet) Cluster(name string) *clusterv1alpha1.Cluster {
	if f.reads != nil {
		f.reads.addName(name)
	}
	return f.byName[name]
}

// readLabels must come with any look at a cluster's labels.
func (f *Fleet) readLabels(keys []string) { f.reads.labels = append(f.reads.labels, keys...) }

// members names the clusters that are not leaving, in order.
func (f *Fleet) members() []string {
	f.reads.everyCluster = true
	names := make([]string, len(f.staying))
	for i, cluster := range f.staying {
		names[i] = cluster.Name
	}
	return names
}

// memberships returns the members for a decision that looks only at their names, UIDs and labels, or with specs at all of them.
func (f *Fleet) memberships(specs bool) []*clusterv1alpha1.Cluster {
	f.reads.membership = true
	f.reads.everyCluster = f.reads.everyCluster || specs
	return f.staying
}

// everything returns all clusters, for a decision that looks at all their labels.
func (f *Fleet) everything() []*clusterv1alpha1.Cluster {
	f.reads.everyCluster, f.reads.everyLabel = true, true
	return f.clusters
}

// narrow gives an input the clusters that its placement could choose, and those that it has or had.
func (f *Fleet) narrow(in *placement.Input) {
	f.readLabels(placement.LabelsRead(&in.Placement))
	reach := placement.ReachOf(&in.Placement)
	if reach.Everywhere {
		f.reads.everyCluster = true
		in.Clusters = f.clusters
		return
	}
	names := slices.Concat(reach.Names, namesOf(in.Current), in.Evicting)
	if in.Volumes != nil {
		for _, step := range in.Volumes.Places {
			for name := range step {
				names = append(names, name)
			}
		}
	}
	clusters := f.named(names)
	if reach.HasSelectors() {
		f.reads.reaches = append(f.reads.reaches, reach)
		for _, cluster := range f.clusters {
			if reach.Selects(cluster) {
				clusters = append(clusters, cluster)
			}
		}
	}
	slices.SortFunc(clusters, compareNames)
	in.Clusters, in.SmallFleet = slices.Compact(clusters), f.ifSmall
}

// under returns those of some clusters that exist, for a look at them under a placement.
func (f *Fleet) under(p *policyv1alpha1.Placement, names []string) []*clusterv1alpha1.Cluster {
	f.readLabels(placement.LabelsRead(p))
	return f.named(names)
}

func (f *Fleet) named(names []string) []*clusterv1alpha1.Cluster {
	clusters := make([]*clusterv1alpha1.Cluster, 0, len(names))
	for _, name := range names {
		if cluster := f.Cluster(name); cluster != nil {
			clusters = append(clusters, cluster)
		}
	}
	return clusters
}

// ifSmall is placement.Input's SmallFleet.
func (f *Fleet) ifSmall() (clusters []*clusterv1alpha1.Cluster, small bool) {
	f.reads.smallFleet = true
	if len(f.clusters) > placement.MostExplained {
		return nil, false
	}
	return f.clusters, true
}

// outage adds what the Clusters show to what this process has seen.
func (f *Fleet) outage(seen failover.Outage, now time.Time) failover.Outage {
	f.reads.outage = true
	outage := seen.Next(len(f.staying), f.down, now)
	if f.outageEnded.After(outage.Ended) {
		outage.Ended = f.outageEnded
	}
	return outage
}

// DigestOfAllowed stands for the members that a limit allows. It is no read, since it only says whether a barrier comes first.
func (f *Fleet) DigestOfAllowed(allowed placement.Allowed) string {
	var names []string
	for _, cluster := range f.staying {
		if allowed.Has(cluster) {
			names = append(names, cluster.Name)
		}
	}
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, names)))
}

// isMember is false for a cluster that has left, or is leaving.
func (f *Fleet) isMember(name string) bool {
	cluster := f.Cluster(name)
	return cluster != nil && cluster.DeletionTimestamp == nil
}

func (f *Fleet) isNoMember(name string) bool { return !f.isMember(name) }

// isReady is true for a cluster that can be expected to answer, whether or not it is leaving.
func (f *Fleet) isReady(name string) bool {
	cluster := f.Cluster(name)
	return cluster != nil && cluster.Ready()
}

// removesWorkloads is true for a cluster whose unjoin asks for the copies to be deleted, if it can be reached for that.
func (f *Fleet) removesWorkloads(name string) bool {
	return f.isReady(name) && f.Cluster(name).Annotations[clusterv1alpha1.RemoveWorkloadsAnnotation] == "true"
}

func (f *Fleet) isReadyMember(name string) bool { return f.isMember(name) && f.isReady(name) }

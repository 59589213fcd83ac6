package binding

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
)

// An unjoin leaves workloads running. If the cluster joins again, the hub takes up only those that it places there, and the
// others go on using their dependencies. A dependency's record lists those users, so that it is not deleted under them.

// These keep the record small where clusters come and go and never return. Past the first, the oldest users lose their names, and
// their clusters keep the copy for good. The second is for such clusters, and is several times a whole fleet.
const (
	mostNamedUsers          = 500
	mostClustersWithUnnamed = 5000
)

// addLeftBehind records the users of the template in each cluster that leaves with its workloads. It must see spec.requiredBy
// before those clusters are dropped from it.
func (d *draft) addLeftBehind(fleet *Fleet) {
	leaving := slices.DeleteFunc(bindings.RequiredClusters(d.Spec.RequiredBy), func(cluster string) bool {
		return !fleet.isNoMember(cluster) || fleet.removesWorkloads(cluster)
	})
	if len(leaving) == 0 {
		return
	}
	parents, known := bindings.ParentsIn(d.Spec.RequiredBy), sets.New(d.record.LeftBehind...)
	for _, parent := range d.Spec.RequiredBy {
		for _, cluster := range leaving {
			user := bindings.User{Binding: parent.Name, Cluster: cluster}
			if parents.Needs(parent.Name, cluster) && !known.Has(user) {
				d.record.LeftBehind = append(d.record.LeftBehind, user)
			}
		}
	}
	d.record.LeftBehind = withFewerNames(d.record.LeftBehind)
}

// withFewerNames takes users with the oldest first, and keeps that order.
func withFewerNames(users []bindings.User) []bindings.User {
	firstNamed := max(0, len(users)-mostNamedUsers)
	var unnamed []bindings.User
	clusters := sets.New[string]()
	for _, user := range users[:firstNamed] {
		if !clusters.Has(user.Cluster) {
			clusters.Insert(user.Cluster)
			unnamed = append(unnamed, bindings.User{Binding: bindings.UnnamedUsers, Cluster: user.Cluster})
		}
	}
	unnamed = unnamed[max(0, len(unnamed)-mostClustersWithUnnamed):]
	return append(unnamed, users[firstNamed:]...)
}

// removeTakenUp forgets the users that the hub has placed in their cluster again. It goes only by the parents whose own
// bindings have just been read, since the entry of another may have too many clusters.
func (d *draft) removeTakenUp(parents bindings.Parents, read sets.Set[string]) {
	d.record.LeftBehind = slices.DeleteFunc(d.record.LeftBehind, func(user bindings.User) bool {
		return read.Has(user.Binding) && parents.Needs(user.Binding, user.Cluster)
	})
}

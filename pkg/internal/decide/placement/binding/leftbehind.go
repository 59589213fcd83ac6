package binding

import (
	"slices"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
)

// An unjoin leaves workloads running. If the cluster joins again, the hub takes up only those that it places there, and the
// others go on using their dependencies. A dependency's record lists those users, so that it is not deleted under them.

// maxLeftBehind keeps the record small where clusters come and go and never return. The oldest users are forgotten first.
const maxLeftBehind = 500

// addLeftBehind records the users of the template in each cluster that leaves with its workloads. It must see spec.requiredBy
// before those clusters are dropped from it.
func (d *draft) addLeftBehind(fleet *Fleet) {
	for _, parent := range d.Spec.RequiredBy {
		for _, cluster := range namesOf(parent.Clusters) {
			user := bindings.User{Binding: parent.Name, Cluster: cluster}
			if fleet.isNoMember(cluster) && !fleet.removesWorkloads(cluster) && !slices.Contains(d.record.LeftBehind, user) {
				d.record.LeftBehind = append(d.record.LeftBehind, user)
			}
		}
	}
	surplus := max(0, len(d.record.LeftBehind)-maxLeftBehind)
	d.record.LeftBehind = d.record.LeftBehind[surplus:]
}

// removeTakenUp forgets the users that the hub has placed in their cluster again.
func (d *draft) removeTakenUp() {
	d.record.LeftBehind = slices.DeleteFunc(d.record.LeftBehind, func(user bindings.User) bool {
		parent := requirementOf(d.Spec.RequiredBy, user.Binding)
		return parent != nil && slices.Contains(namesOf(parent.Clusters), user.Cluster)
	})
}

package simulation

import (
	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// closedLabel is on the members that the namespace's limit, if it has one, leaves out.
const closedLabel = "example.com/closed"

// limitNamespace sets the allowed clusters, mistypes them, or takes the limit off.
func (h *history) limitNamespace() bool {
	selector := oneOf[any](h, "!"+closedLabel, "!"+closedLabel, closedLabel, "closed in", nil)
	h.note(Cause, "an administrator changes the allowed clusters", selector)
	h.setAllowed(selector)
	return true
}

// setAllowed removes the annotation for nil.
func (h *history) setAllowed(selector any) {
	// Any member may now be passed over when a placement changes, as a tainted one is.
	for _, m := range h.fleet.Members {
		h.tainted[m.Name] = true
	}
	h.patch(model.NewRef("v1", "Namespace", "", namespace), fields{"metadata": fields{"annotations": fields{policyv1alpha1.AllowedClustersAnnotation: selector}}})
}

// closeOrOpenMember also sets a limit that goes by that, half of the time.
func (h *history) closeOrOpenMember() bool {
	m := h.someMember()
	if !m.Joined() {
		return false
	}
	h.note(Cause, "an administrator relabels a member", m.Name)
	h.editCluster(m, func(cluster *clusterv1alpha1.Cluster) {
		if cluster.Labels[closedLabel] == "" {
			cluster.Labels = map[string]string{closedLabel: "true"}
		} else {
			cluster.Labels = nil
		}
	})
	if h.chance(0.5) {
		h.log(Cause, "* and allows only the open members")
		h.setAllowed("!" + closedLabel)
	}
	return true
}

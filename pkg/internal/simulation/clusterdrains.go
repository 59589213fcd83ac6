package simulation

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/simulation/apiserver"
	"github.com/tideway-io/tideway/pkg/internal/simulation/fleet"
)

// drainOrUndrain edits the taint as kubectl would, so it may also drain the last member.
func (h *history) drainOrUndrain() bool {
	m := h.someMember()
	if !m.Joined() {
		return false
	}
	if h.undrain(m) {
		h.note(Cause, "a user undrains a member", m.Name)
		return true
	}
	h.note(Cause, "a user drains a member", m.Name)
	h.editCluster(m, func(cluster *clusterv1alpha1.Cluster) {
		cluster.Spec.Taints = append(cluster.Spec.Taints, corev1.Taint{Key: clusterv1alpha1.TaintDrain, Effect: corev1.TaintEffectNoSchedule})
	})
	return true
}

// undrain says whether the member was drained.
func (h *history) undrain(m *fleet.Member) bool {
	cluster := apiserver.Find[clusterv1alpha1.Cluster](h.fleet.Hub.Server, "", m.Name)
	if cluster == nil || !cluster.Draining() {
		return false
	}
	h.editCluster(m, func(cluster *clusterv1alpha1.Cluster) {
		cluster.Spec.Taints = slices.DeleteFunc(cluster.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == clusterv1alpha1.TaintDrain })
	})
	return true
}

// checkUndrained is for a fleet at rest that has no drain. Only a workload that cannot be placed may have failed to come back.
func (h *history) checkUndrained(w *workload) error {
	binding := h.bindingOf(w)
	if binding == nil || !w.exists || h.mayBeUnplaced(w) {
		return nil
	}
	record, err := bindings.ReadRecord(binding)
	utilruntime.Must(err)
	if drains := record.Drains; len(drains.Away)+len(drains.Back)+len(drains.Stays)+len(drains.StaysAway) > 0 {
		return fmt.Errorf("a drain is not over for it: %+v", drains)
	}
	return nil
}

package simulation

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/simulation/apiserver"
	"github.com/tideway-io/tideway/pkg/internal/simulation/fleet"
)

// These actions taint, unjoin and join members.

const taintPrefix = "example.com/by-hand"

func (h *history) cordon() bool { return h.toggleTaint(corev1.TaintEffectNoSchedule) }

func (h *history) evict() bool { return h.toggleTaint(corev1.TaintEffectNoExecute) }

func (h *history) toggleTaint(effect corev1.TaintEffect) bool {
	m := h.someMember()
	if !m.Joined() {
		return false
	}
	if h.removeTaints(m) {
		h.note(Cause, "a user removes a taint", m.Name)
		return true
	}
	h.note(Cause, "a user taints a member "+string(effect), m.Name)
	h.editCluster(m, func(cluster *clusterv1alpha1.Cluster) {
		cluster.Spec.Taints = append(cluster.Spec.Taints, corev1.Taint{Key: taintPrefix, Effect: effect, TimeAdded: new(metav1.NewTime(h.fleet.Now()))})
	})
	return true
}

// removeTaints says whether a user had set any.
func (h *history) removeTaints(m *fleet.Member) bool {
	byHand := func(taint corev1.Taint) bool { return strings.HasPrefix(taint.Key, taintPrefix) }
	cluster := apiserver.Find[clusterv1alpha1.Cluster](h.fleet.Hub.Server, "", m.Name)
	if cluster == nil || !slices.ContainsFunc(cluster.Spec.Taints, byHand) {
		return false
	}
	h.editCluster(m, func(cluster *clusterv1alpha1.Cluster) {
		cluster.Spec.Taints = slices.DeleteFunc(cluster.Spec.Taints, byHand)
	})
	return true
}

func (h *history) editCluster(m *fleet.Member, edit func(*clusterv1alpha1.Cluster)) {
	_, err := apiserver.Edit(h.user(), "", m.Name, edit)
	utilruntime.Must(err)
}

func (h *history) unjoinOrRejoin() bool {
	m := h.someMember()
	cluster := apiserver.Find[clusterv1alpha1.Cluster](h.fleet.Hub.Server, "", m.Name)
	switch {
	case slices.Contains(h.users.left, m.Name) || cluster != nil && cluster.DeletionTimestamp != nil:
		return false
	case cluster == nil:
		h.note(Cause, "a user joins a member again", m.Name)
		h.users.troubled(m) // until it is Ready
		utilruntime.Must(m.Join())
	case cluster.Ready() && h.chance(0.25):
		h.note(Cause, "a user unjoins a member and removes its workloads", m.Name)
		utilruntime.Must(m.Unjoin(true))
	default:
		h.note(Cause, "a user unjoins a member", m.Name)
		if !cluster.Ready() {
			h.users.troubled(m)
		}
		if h.chance(0.3) {
			h.users.withKubeconfig = append(h.users.withKubeconfig, m.Name)
		}
		utilruntime.Must(m.Unjoin(false))
	}
	return true
}

func (h *history) onHubChange(change apiserver.Change) {
	if change.New == nil && change.Old.GroupKind.Kind == "Cluster" {
		h.users.left = append(h.users.left, change.Old.Name)
	}
}

// finishUnjoins does what tidectl unjoin does once the hub has let go.
func (h *history) finishUnjoins() {
	for _, name := range h.users.left {
		m := h.fleet.Member(name)
		for _, object := range m.Server.All() {
			h.users.leftBehind = append(h.users.leftBehind, object.UID)
		}
		restores := slices.Contains(h.users.withKubeconfig, name)
		h.users.withKubeconfig = slices.DeleteFunc(h.users.withKubeconfig, func(other string) bool { return other == name })
		if restores {
			h.note(Cause, "tidectl unjoin restores a member", name)
			utilruntime.Must(m.Restore())
		}
		// An agent that was cut off may act on its last orders afterwards.
		if slices.Contains(h.users.unsure, name) && (!restores || m.Pull) {
			h.fleet.Audit.Abandon(name)
		}
	}
	h.users.left = nil
}

package simulation

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/simulation/apiserver"
	"github.com/tideway-io/tideway/pkg/internal/simulation/builtin"
	"github.com/tideway-io/tideway/pkg/internal/simulation/fleet"
)

// users is what they remember, beside their workloads.
type users struct {
	// versions numbers the images, settings, rules and windows, so that each is new.
	versions int
	windows  list
	// settings is the ConfigMap that the workloads mount, and oldSettings are its earlier names.
	settings    model.Ref
	oldSettings []model.Ref
	// unsure names the members that have been out of reach since the fleet was last at rest.
	unsure []string
	// awaitsSearch is true if a binding has been lost since then.
	awaitsSearch bool
	// withKubeconfig names the members whose unjoin will end by restoring them, and left those whose Cluster has just gone.
	withKubeconfig, left []string
	// leftBehind has what was in a member when it left the fleet.
	leftBehind []types.UID
}

func (u *users) troubled(m *fleet.Member) { u.unsure = append(u.unsure, m.Name) }

func (u *users) rest() { u.unsure, u.awaitsSearch = nil, false }

// actions is a function because an action may run steps, inside which the users act again.
func actions() []action {
	return []action{
		{"", 5, (*history).scale},
		{"", 2, (*history).changeImage},
		{UndoneEdits, 4, (*history).editAndUndo},
		{Moves, 6, (*history).changePlacement},
		{Moves, 1, (*history).rebalance},
		{Moves, 2, (*history).cordon},
		{AllowedClusters, 2, (*history).limitNamespace},
		{AllowedClusters, 5, (*history).closeOrOpenMember},
		{LazyPolicies, 5, (*history).changePlacementAndImage},
		{LostPolicies, 4, (*history).deleteOrRestorePolicy},
		{Dependencies, 1, (*history).editSettings},
		{Dependencies, 1, (*history).toggleDependencies},
		{Dependencies, 2, (*history).mountNewConfigMap},
		{DeletedTemplates, 4, (*history).deleteOrRestoreTemplate},
		{Preservation, 3, (*history).deleteOrRestoreTemplate},
		{DeletedBindings, 5, (*history).deleteBinding},
		{Rules, 5, (*history).addRule},
		{Rules, 2, (*history).scaleAfterUnrecordedFiring},
		{Windows, 5, (*history).addWindow},
		{Windows, 4, (*history).letGoDuringSleep},
		{Windows, 1, (*history).deletePlan},
		{FederatedHPAs, 4, (*history).changeLoad},
		{Pins, 6, (*history).pinOrUnpin},
		{Pins, 4, (*history).actDuringPin},
		{Freezes, 5, (*history).freezeOrThaw},
		{Freezes, 7, (*history).actDuringFreeze},
		{Queues, 20, (*history).emptyAndFillQueue},
		{RetainedCounts, 5, (*history).changeLoad},
		{RetainedCounts, 3, (*history).applyOneReplica},
		{Holds, 5, (*history).tripWatchdog},
		{ClusterDrains, 8, (*history).drainOrUndrain},
		{Failover, 4, (*history).evict},
		{Failover, 1, (*history).crashPods},
		{Rollouts, 30, (*history).actOnRollout},
		{Unjoins, 5, (*history).unjoinOrRejoin},
		{TroubleInMembers, 2, (*history).crashPods},
		{TroubleInMembers, 2, (*history).fillMember},
		{TroubleInMembers, 2, (*history).tamperWithCopy},
	}
}

// act has a user do something, which needs the hub's API server.
func (h *history) act() {
	if h.fleet.Hub.Server.Reachable(fleet.UserName) {
		h.doOne(actions())
	}
}

func (h *history) someWorkload() *workload { return oneOf(h, h.workloads...) }

func (h *history) someMember() *fleet.Member { return oneOf(h, h.fleet.Members...) }

func (h *history) someCount() int { return oneOf(h, 0, 1, 1, 2, 3, 3, 4, 4, 5, 6, 6, mostReplicas) }

func (h *history) setCount(w *workload, count int) {
	utilruntime.Must(h.user().Scale(w.ref(), int32(count)))
}

func (h *history) setImage(w *workload, image string) {
	w.earlierImage, w.image = w.image, image
	h.patch(w.ref(), fields{"spec": fields{"template": fields{"spec": fields{"containers": w.containers()}}}})
}

func (h *history) newImage() string {
	h.users.versions++
	return fmt.Sprint("app:", h.users.versions)
}

func (h *history) scale() bool {
	w, count := h.someWorkload(), h.someCount()
	if w.exists {
		h.note(Cause, "a user scales", w, count)
		h.setCount(w, count)
	}
	return w.exists
}

func (h *history) changeImage() bool {
	w := h.someWorkload()
	if w.exists {
		h.note(Cause, "a user changes an image", w)
		h.setImage(w, h.newImage())
		w.edited()
	}
	return w.exists
}

// editAndUndo takes an edit back after it has come some of its way.
func (h *history) editAndUndo() bool {
	w := h.someWorkload()
	if !w.exists || !h.canRunSteps() {
		return false
	}
	template := h.fleet.Hub.Server.Get(w.ref())
	// The hub must not take its cache's word that a member which carried the edit out never had it.
	if h.has(UnansweringMembers) {
		h.silenceMember()
	}
	var undo func()
	switch what := oneOf(h, "count", "count", "image", "placement"); {
	case what == "placement" && h.has(Moves) && w.hasPolicy:
		before := w.policy
		h.pickPlacement(&w.policy)
		h.writePolicy(w)
		undo = func() {
			w.policy = before
			if w.hasPolicy {
				h.writePolicy(w)
			}
		}
	case what == "image":
		before := w.image
		h.setImage(w, h.newImage())
		undo = func() {
			h.setImage(w, before)
			w.inForce = append(w.inForce, nil) // an edit that a lazy policy may never see
		}
	default:
		h.setCount(w, h.someCount())
		undo = func() { h.setCount(w, int(template.Int("spec", "replicas"))) }
	}
	h.log(Cause, "* a user makes an edit of %s that will be undone", w)
	h.run(h.random.IntN(60), h.upTo(2*time.Second))
	if h.fleet.Hub.Server.GetByUID(template.UID) != nil && w.exists {
		h.note(Cause, "a user undoes an edit", w)
		undo()
	}
	return true
}

func (h *history) changePlacement() bool {
	w := h.someWorkload()
	if w.hasPolicy {
		h.note(Cause, "a user changes a placement", w)
		h.pickPlacement(&w.policy)
		h.writePolicy(w)
	}
	return w.hasPolicy
}

// changePlacementAndImage is one apply of a lazy policy and its template.
func (h *history) changePlacementAndImage() bool {
	w := h.someWorkload()
	if !w.hasPolicy || !w.exists {
		return false
	}
	if h.has(LateWatches) {
		h.holdWatchesNamed("cache of PropagationPolicy")
	}
	h.note(Cause, "a user changes a lazy policy and its template", w)
	h.pickPlacement(&w.policy)
	h.writePolicy(w)
	h.setImage(w, h.newImage())
	w.edited()
	return true
}

func (h *history) rebalance() bool {
	h.rebalanceWorkload(h.someWorkload())
	return true
}

func (h *history) rebalanceWorkload(w *workload) {
	h.note(Cause, "a user rebalances", w)
	h.users.versions++
	target := w.reference()
	target["namespace"] = namespace
	h.apply(manifest("apps.karmada.io/v1alpha1", "WorkloadRebalancer", fmt.Sprint("again-", h.users.versions), fields{"workloads": list{target}}))
}

func (h *history) deleteOrRestorePolicy() bool {
	w := h.someWorkload()
	if !w.hasPolicy && h.fleet.Hub.Server.Get(w.policyRef()) != nil {
		return false // a finalizer still keeps it
	}
	if !w.hasPolicy {
		h.note(Cause, "a user restores a policy", w)
		h.writePolicy(w)
		return true
	}
	h.note(Cause, "a user deletes a policy", w)
	utilruntime.Must(h.user().Delete(w.policyRef()))
	w.hasPolicy = false
	w.inForce = []*policy{nil}
	return true
}

func (h *history) editSettings() bool {
	h.note(Cause, "a user edits a dependency")
	h.writeSettings()
	return true
}

func (h *history) toggleDependencies() bool {
	w := h.someWorkload()
	if !w.hasPolicy || w.policy.failsOver { // which needs them
		return false
	}
	h.note(Cause, "a user switches propagateDeps", w)
	w.policy.dependencies, w.lostDependencies = !w.policy.dependencies, true
	h.writePolicy(w)
	return true
}

func (h *history) deleteOrRestoreTemplate() bool {
	w := h.someWorkload()
	if w.exists {
		h.note(Cause, "a user deletes a template", w)
		utilruntime.Must(h.user().Delete(w.ref()))
		w.exists = false
		if h.chance(0.7) {
			return true
		}
	}
	h.note(Cause, "a user creates a template again", w)
	h.create(w)
	return true
}

func (h *history) deleteBinding() bool {
	bindings := h.fleet.Hub.Server.List(apiserver.KindOf[workv1alpha2.ResourceBinding](), namespace)
	if len(bindings) == 0 {
		return false
	}
	if h.chance(0.7) {
		bindings = []*apiserver.Object{oneOf(h, bindings...)}
	}
	for _, binding := range bindings {
		h.note(Cause, "a user deletes a binding", binding.Name)
		utilruntime.Must(h.user().Delete(binding.Ref))
	}
	return true
}

func (h *history) addRule() bool {
	h.addRuleFor(h.someWorkload(), 2*time.Second+h.upTo(oneOf(h, 3*time.Second, 40*time.Second)))
	return true
}

func (h *history) addRuleFor(w *workload, delay time.Duration) {
	h.users.versions++
	due := h.fleet.Now().Add(delay)
	rule := fields{"name": fmt.Sprint("rule-", h.users.versions), "schedule": oneOff(due), "targetReplicas": int64(h.someCount())}
	h.note(Cause, "a user adds a rule", w, rule)
	w.rules = append(w.rules, rule)
	h.apply(manifest(autoscalingAPI, "CronFederatedHPA", w.name, fields{"scaleTargetRef": w.reference(), "rules": slices.Clone(w.rules)}))
}

// longestWindow is how long a window may stay open.
const longestWindow = 6 * time.Minute

func (h *history) addWindow() bool {
	return h.addWindowWith(oneOf(h, "sleep", "sleep", "minReplicas", "maxReplicas"), h.upTo(oneOf(h, time.Second, 10*time.Second)))
}

func (h *history) addWindowWith(bound string, delay time.Duration) bool {
	if plan := h.fleet.Hub.Server.Get(planRef); plan != nil && plan.Terminating {
		return false
	}
	h.users.versions++
	from := h.fleet.Now().Add(delay)
	until := from.Add(2*time.Second + h.upTo(oneOf(h, 30*time.Second, longestWindow)))
	window := fields{"name": fmt.Sprint("window-", h.users.versions), "from": from.Format(time.RFC3339), "until": until.Format(time.RFC3339)}
	window[bound] = int64(1 + h.random.IntN(mostReplicas))
	if bound == "sleep" {
		window[bound] = true
	}
	if h.chance(0.1) {
		window["perCluster"] = fields{}
	}
	h.note(Cause, "a user adds a window with "+bound, window)
	h.users.windows = append(h.users.windows, window)
	h.apply(h.planManifest())
	return true
}

func (h *history) deletePlan() bool {
	if len(h.users.windows) == 0 {
		return false
	}
	h.note(Cause, "a user deletes a plan")
	h.users.windows = nil
	utilruntime.Must(h.user().Delete(planRef))
	return true
}

// changeLoad moves an autoscaler, or has somebody in a member set a count that is the member's own.
func (h *history) changeLoad() bool {
	w := h.someWorkload()
	if w.sizing != byMembersByHand {
		h.setLoad(w)
		h.note(Cause, "the load changes", w, w.load)
		return true
	}
	m, count := h.someMember(), 1+h.random.IntN(mostReplicas)
	if held := m.Server.Get(w.ref()); held == nil || held.Int("spec", "replicas") == 0 {
		return false
	}
	h.note(Cause, "a user scales in a member", w, m.Name, count)
	utilruntime.Must(m.Server.Writer(fleet.UserName).Scale(w.ref(), int32(count)))
	return true
}

// somePlace returns a cluster in which workloads run.
func (h *history) somePlace() *builtin.Cluster {
	if h.has(Standalone) {
		return h.fleet.Hub
	}
	return h.someMember().Cluster
}

func (h *history) tripWatchdog() bool {
	place := h.somePlace()
	if len(h.workloads) > 1 {
		h.note(Cause, "what a Watchdog watches fails", place.Server.Name())
		place.Crash(h.workloads[1].ref(), h.upTo(5*time.Minute))
		return true
	}
	if place.Server.List(apiserver.KindOf[corev1.Node](), "")[0].Label(builtin.HeartbeatLabel) != "" {
		h.note(Cause, "heartbeats resume", place.Server.Name())
		setHeartbeats(place, nil)
		return true
	}
	h.note(Cause, "what a Watchdog watches fails", place.Server.Name())
	setHeartbeats(place, "stopped")
	return true
}

func setHeartbeats(c *builtin.Cluster, value any) {
	for _, node := range c.Server.List(apiserver.KindOf[corev1.Node](), "") {
		_, err := c.Server.Writer(fleet.UserName).Patch(node.Ref, fields{"metadata": fields{"labels": fields{builtin.HeartbeatLabel: value}}})
		utilruntime.Must(err)
	}
}

func (h *history) crashPods() bool {
	m, w := h.someMember(), h.someWorkload()
	h.note(Cause, "pods crash", w, m.Name)
	m.Crash(w.ref(), h.upTo(2*time.Minute))
	return true
}

func (h *history) fillMember() bool {
	m := h.someMember()
	m.SetUnschedulable(true)
	h.begin("a member has no room", m.Name, 2*time.Minute, func() { m.SetUnschedulable(false) })
	return true
}

// tamperWithCopy does what the hub has to repair.
func (h *history) tamperWithCopy() bool {
	m, w := h.someMember(), h.someWorkload()
	held := m.Server.Get(w.ref())
	if held == nil || w.kind != "Deployment" || w.isRetained() {
		return false
	}
	h.note(Cause, "a user tampers with a copy", w, m.Name)
	user := m.Server.Writer(fleet.UserName)
	if h.chance(0.5) {
		utilruntime.Must(user.Delete(w.ref()))
	} else {
		utilruntime.Must(user.Scale(w.ref(), int32(held.Int("spec", "replicas"))+1))
	}
	return true
}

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

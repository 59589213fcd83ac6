package why

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/capacity"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/policy"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/watchdog"
)

func (e *explainer) explainPlacement() {
	claim, b := policy.ClaimOn(e.Object), e.Binding
	if claim == (policy.Claim{}) && (b == nil || b.Spec.Placement != nil || len(b.Spec.RequiredBy) == 0) {
		e.explainUnclaimed()
	}
	if b != nil {
		defer e.explainExtras()
	}
	if b == nil || b.Spec.Placement == nil {
		if claim != (policy.Claim{}) && slices.Contains(e.Facts.Unread, Bindings) {
			e.Steps = append(e.Steps, Step{Step: "division", Source: claim.String(), Message: claim.String() + " claims it"})
		} else if claim != (policy.Claim{}) {
			e.Steps = append(e.Steps, Step{Step: "division", Source: claim.String(), Message: claim.String() + " claims it, and has not placed it"})
			e.waitFor(claim.String(), map[bool]string{true: "it is lazy, and waits for this object's next edit", false: "see its Ready condition"}[e.Object.GetAnnotations()[render.DormantAnnotation] != ""])
		}
		return
	}

	count := cmp.Or(e.Replicas, render.Totals(e.Object.Unstructured, nil).Replicas)
	divided := count != nil && placement.Divided(b.Spec.Placement)
	retained := e.Replicas != nil && render.Retains(e.Object.Unstructured)
	e.PerCluster = e.Replicas != nil && !divided && !retained
	if claim != (policy.Claim{}) {
		how := "Duplicated: each cluster gets it whole"
		if divided {
			how = fmt.Sprintf("%d is Divided by %s", b.Spec.Replicas, map[bool]string{true: "weight", false: "free capacity"}[placement.Static(b.Spec.Placement)])
		}
		e.Steps = append(e.Steps, Step{Step: "division", Source: claim.String(), Message: how + ", under " + claim.String()})
	}
	if retained {
		if e.Next != nil {
			if _, counts := e.Next.Sets[replicas.Count]; counts {
				e.waitFor(e.Next.Source, "the members keep their own counts, so rule "+e.Next.Rule+" can only add or drop clusters; point it at their autoscaler")
			}
		}
		how := "each member keeps its own count, and the hub's only starts a new copy"
		if divided {
			how = "each member keeps its own count, and the hub follows their sum"
		}
		e.Steps = append(e.Steps, Step{Step: "members", Source: "label " + workv1alpha2.RetainReplicasLabel, Message: how})
	}

	for _, target := range b.Spec.Clusters {
		c, applied := e.cluster(target.Name)
		if count != nil {
			c.Share = new(target.Replicas)
			c.Desired = new(e.desired(c, retained))
		}
		e.Report.Clusters = append(e.Report.Clusters, c)
		switch {
		case !applied && retained && divided:
			e.waitFor(c.Name, c.State, "sync-back waits for it")
		case !applied:
			e.waitFor(c.Name, c.State)
		case c.Ready != nil && c.Desired != nil && *c.Ready < *c.Desired:
			e.waitFor(c.Name, fmt.Sprintf("%d of %d pods are Ready", *c.Ready, *c.Desired))
		}
	}
	if applied := meta.FindStatusCondition(b.Status.Conditions, workv1alpha2.ConditionFullyApplied); applied != nil && applied.Reason == workv1alpha2.ReasonWaiting {
		// A cluster that was dropped has no status item, and may still be draining or giving its replicas up.
		for part := range strings.SplitSeq(applied.Message, "; ") {
			if name, _, _ := strings.Cut(part, ": "); strings.Contains(part, ": ") && !slices.Contains(e.Waiting, part) &&
				!slices.ContainsFunc(e.Waiting, func(known string) bool { return strings.HasPrefix(known, name+": ") && strings.Contains(known, part) }) {
				e.waitFor(part)
			}
		}
	}
	for _, r := range placement.Explain(placement.Input{
		UID: e.Object.GetUID(), GVK: e.Object.GroupVersionKind(), Replicas: count, Placement: *b.Spec.Placement,
		Clusters: e.Facts.Clusters, Current: b.Spec.Clusters, AffinityName: b.Annotations[bindings.AffinityAnnotation],
		Evicting: bindings.Evicting(b), Caps: bindings.ReadRecord(b).Caps(), Whole: len(b.Spec.Components) > 0,
		Volumes: bindings.VolumesOf(b, e.Object.Unstructured),
		Free: func(cluster *clusterv1alpha1.Cluster) int32 {
			return capacity.Free(cluster, capacity.RequestOf(&b.Spec))
		},
	}) {
		e.Rejected = append(e.Rejected, Rejected(r))
	}
	if scheduled := meta.FindStatusCondition(b.Status.Conditions, workv1alpha2.ConditionScheduled); scheduled != nil && scheduled.Status == metav1.ConditionFalse {
		e.waitFor("placement", scheduled.Message)
	} else if _, remark, found := strings.Cut(ptr.Deref(scheduled, metav1.Condition{}).Message, "; "); found {
		e.waitFor("placement", remark)
	} else if claim != (policy.Claim{}) && e.Replicas != nil && *e.Replicas != b.Spec.Replicas {
		e.waitFor("placement", fmt.Sprintf("the binding still has the count %d", b.Spec.Replicas))
	}
}

// desired takes a member's word for a count that it keeps for itself, or that an override may have set.
func (e *explainer) desired(c Cluster, retained bool) int32 {
	limit := e.limits.In(c.Name)
	held := slices.ContainsFunc(e.Watchdogs, func(w scalingv1alpha1.Watchdog) bool { return watchdog.Holds(&w, e.ref, c.Name) })
	settled := slices.ContainsFunc(e.Binding.Status.AggregatedStatus, func(item workv1alpha2.AggregatedStatusItem) bool {
		return item.ClusterName == c.Name && item.Applied && item.Health == workv1alpha2.ResourceHealthy
	})
	switch {
	case limit.Sleep || held && !replicas.InstanceOf(e.Object.Unstructured, nil).Ignored:
		return 0
	case c.Running != nil && (retained || settled && len(bindings.ReadRecord(e.Binding).Overrides) > 0):
		return *c.Running
	}
	return limit.Clamp(*c.Share)
}

// explainExtras names what else brings the template to a cluster, or changes it there.
func (e *explainer) explainExtras() {
	for _, parent := range e.Binding.Spec.RequiredBy {
		var clusters []string
		for _, target := range parent.Clusters {
			clusters = append(clusters, target.Name)
		}
		e.Steps = append(e.Steps, Step{Step: "dependency", Source: parent.Name, Message: "it follows " + parent.Name + " to " + cmp.Or(strings.Join(clusters, ", "), "no cluster")})
	}
	record := bindings.ReadRecord(e.Binding)
	for _, cluster := range slices.Sorted(maps.Keys(record.Displaced)) {
		lost := record.Displaced[cluster]
		e.Steps = append(e.Steps, Step{Step: "division", Message: fmt.Sprintf("%s gets at most %d, since %d of its replicas were moved away", cluster, lost.Cap, lost.Replicas)})
	}
	for _, title := range record.Overrides {
		e.Steps = append(e.Steps, Step{Step: "override", Source: title, Message: title + " changes its copies"})
	}
}

// cluster says what the binding's status knows of a member's copy, and whether that is current.
func (e *explainer) cluster(name string) (c Cluster, applied bool) {
	c = Cluster{Name: name, State: "a change is on its way"}
	for _, item := range e.Binding.Status.AggregatedStatus {
		if item.ClusterName != name {
			continue
		}
		var pods struct {
			Replicas      *int32 `json:"replicas"`
			ReadyReplicas *int32 `json:"readyReplicas"`
		}
		// Kubernetes' own workloads leave a zero out. Another kind may not count at all.
		if e.Replicas != nil && e.ref.GroupKind.Group == appsv1.GroupName {
			pods.Replicas, pods.ReadyReplicas = new(int32), new(int32)
		}
		if item.Status != nil && json.Unmarshal(item.Status.Raw, &pods) == nil && pods.Replicas != nil {
			c.Running, c.Ready = pods.Replicas, pods.ReadyReplicas
		}
		if c.State, applied = cmp.Or(item.AppliedMessage, c.State), item.Applied && item.AppliedMessage == ""; applied {
			c.State = "applied"
		}
	}
	if slices.ContainsFunc(e.Facts.Clusters, func(cluster *clusterv1alpha1.Cluster) bool { return cluster.Name == name && !cluster.Ready() }) {
		return Cluster{Name: name, State: "the cluster is not Ready"}, false
	}
	return c, applied
}

func (e *explainer) explainUnclaimed() {
	seen := policy.Template{
		GroupKind: e.ref.GroupKind, Versions: e.Object.Versions, Namespace: e.ref.Namespace, Name: e.ref.Name, Labels: e.Object.GetLabels(),
	}
	step := Step{Step: "division", Message: "no policy claims it, so it stays on the hub"}
	var always policy.Skip
	switch chosen := policy.Choose(seen, policy.Claim{}, e.Policies); {
	case always.Template(seen):
		step.Message = "objects of this kind or namespace are never propagated"
	case always.Automatic(seen):
		step.Message = "a Namespace goes to every member with no policy, unless --skipped-propagating-namespaces matches it"
	case chosen != nil:
		e.waitFor(policy.ClaimBy(chosen).String(), "it matches, and has not claimed it; check that tideway hub is running, and its --skipped-propagating flags")
	default:
		for _, p := range e.Policies {
			if reason := policy.NearMiss(p, seen); reason != "" {
				e.NearMisses = append(e.NearMisses, NearMiss{policy.ClaimBy(p).String(), reason})
			}
		}
	}
	if e.Binding != nil && e.Binding.Spec.Placement == nil {
		step.Message = "no policy claims it, and no workload takes it along any more"
	} else if e.Binding != nil {
		step.Message = "no policy claims it any more, so its copies keep running and get no edits"
	}
	e.Steps = append(e.Steps, step)
}

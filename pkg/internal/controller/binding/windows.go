package binding

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
	"github.com/tideway-io/tideway/pkg/internal/kube/bindingclient"
	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
	"github.com/tideway-io/tideway/pkg/internal/kube/sources"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/targets"
)

func (c *Controller) onPlan(change queue.Change[*windows.Plan]) {
	if moved := windows.Moved(change.Old, change.New); moved != nil {
		c.queue.Push(change.Priority, moved...)
		c.recheckHPAs(change.Object.Namespace)
	}
}

func (c *Controller) recheckHPAs(namespace string) {
	c.recheck(func(ref model.Ref) bool { return ref.GroupKind == targets.HPA && ref.Namespace == namespace })
}

// consultPlans keeps the count to the window in force, as the writer of replicas does, so that the members never see one
// that a pipeline has put back. For a HorizontalPodAutoscaler it finds the windows of its target.
func (p *pass) consultPlans(ctx context.Context) error {
	plans, err := sources.Plans(ctx, p.cache, p.ref.Namespace)
	if p.unbounded = p.size.Replicas; len(plans) == 0 {
		return err
	}
	if p.ref.GroupKind != targets.HPA {
		p.limits = windows.Resolve(plans, p.template)
		if p.kind.ReplicasPath != nil && p.size.Replicas != nil {
			base, err := baseOf(p.template, *p.size.Replicas)
			if err != nil {
				return err
			}
			p.size.Replicas = new(p.window().Clamp(*p.size.Replicas))
			if base > *p.size.Replicas {
				p.full = base
			}
		}
		return nil
	}
	named, _, _ := unstructured.NestedStringMap(p.template.Object, "spec", "scaleTargetRef")
	ref := model.NewRef(named["apiVersion"], named["kind"], p.ref.Namespace, cmp.Or(named["name"], "?"))
	workloads, err := p.objectsOf(ctx, ref)
	if len(workloads) == 0 {
		return err
	}
	p.limits = windows.Resolve(plans, workloads[0])
	p.scaled, _, err = bindingclient.Find(ctx, p.client, ref)
	return err
}

// baseOf is the count that a template would have without windows.
func baseOf(template *unstructured.Unstructured, count int32) (int32, error) {
	record, err := replicas.ReadRecord(template.GetAnnotations())
	if err != nil {
		return 0, err
	}
	return replicas.Input{Live: replicas.Values{replicas.Count: count}, Record: record}.Base(), nil
}

// window bounds the count. Members that keep their own counts only sleep by it.
func (p *pass) window() replicas.Limit {
	if render.Retains(p.template) {
		return p.limits.Fleet().Asleep()
	}
	return p.limits.Fleet()
}

// boundByWindows returns what keeps one member's manifest to the windows, or nil.
func (p *pass) boundByWindows(cluster string) func(*unstructured.Unstructured) (render.Lowered, error) {
	local, full := p.limits.In(cluster), p.record.FullShares[cluster]
	if local.Window == "" && full == 0 && !suspendedByPlan(p.template) && (p.ref.GroupKind != targets.HPA || len(p.limits) == 0) {
		return nil
	}
	return func(object *unstructured.Unstructured) (lowered render.Lowered, err error) {
		unbounded := object.DeepCopy()
		// The share is that of the lowered count, unless an override has replaced it.
		if count := render.Totals(object, p.kind.ReplicasPath).Replicas; full > 0 && ptr.Equal(count, new(p.shares[cluster])) {
			err = unstructured.SetNestedField(unbounded.Object, int64(max(full, *count)), p.kind.ReplicasPath...)
		}
		err = errors.Join(err, p.applyWindows(object, cluster))
		lowered = render.Compare(object, unbounded, p.kind.ReplicasPath)
		if render.Retains(object) {
			lowered.Replicas = p.record.Starts[cluster] // any other count to restore is in its hold
		}
		return lowered, err
	}
}

func (p *pass) applyWindows(object *unstructured.Unstructured, cluster string) (err error) {
	local := p.limits.In(cluster)
	clamp := func(limit replicas.Limit, path ...string) error {
		if count, found, _ := unstructured.NestedInt64(object.Object, path...); found {
			return unstructured.SetNestedField(object.Object, int64(limit.Clamp(int32(count))), path...)
		}
		return nil
	}
	switch {
	case p.ref.GroupKind == targets.HPA:
		for _, limit := range []replicas.Limit{p.partOf(p.limits.Fleet().Awake(), cluster), local.Awake()} {
			err = errors.Join(err, clamp(limit, "spec", "minReplicas"), clamp(limit, "spec", "maxReplicas"))
		}
	case p.ref.GroupKind == windows.CronJobKind && (local.Sleep || suspendedByPlan(p.template)):
		err = unstructured.SetNestedField(object.Object, true, "spec", "suspend")
	case local.Window != "" && p.kind.ReplicasPath != nil:
		err = clamp(local, p.kind.ReplicasPath...)
	}
	return err
}

func suspendedByPlan(template *unstructured.Unstructured) bool {
	if template.GroupVersionKind().GroupKind() != windows.CronJobKind {
		return false
	}
	suspended, _, _ := unstructured.NestedBool(template.Object, "spec", "suspend")
	return suspended && template.GetAnnotations()[windows.SuspendedAnnotation] != ""
}

// resumed is a template without a plan's suspension. bound puts that back, and so tells it from an override's.
func resumed(template *unstructured.Unstructured) *unstructured.Unstructured {
	if suspendedByPlan(template) {
		template = template.DeepCopy()
		_ = unstructured.SetNestedField(template.Object, false, "spec", "suspend") // the field has just been read
	}
	return template
}

// noteFullShares records what the clusters would run if no window had lowered the count.
func (p *pass) noteFullShares(in placement.Input, before []workv1alpha2.TargetCluster, d placement.Decision) {
	if p.full == 0 {
		p.record.FullShares = nil
		return
	}
	shares := map[string]int32{}
	for _, target := range before {
		shares[target.Name] = target.Replicas
	}
	in.Current = d.Clusters
	p.record.FullShares = placement.FullShares(in, p.full, p.record.FullShares, shares)
}

// wakeFrozen keeps a frozen copy from staying lowered for good. Without a policy it is restored at once, and otherwise
// when no window sleeps. A user's suspension stops this write like any other. guarded is as it would be without a sleep.
func (p *pass) wakeFrozen(b *bindings.Binding, cluster string, target *delivery.Target, guarded bool) {
	switch {
	case b.DeletionTimestamp != nil:
	case p.policyLost && b.Spec.Placement != nil:
		target.UndoWindows, target.Window, target.Guarded = true, replicas.Limit{}, guarded
	case p.frozen != "" || target.Shown == delivery.Failed:
		target.UndoWindows = !target.Window.Sleep && suspension(b, cluster) == ""
	}
}

// partOf divides the fleet's bounds among the members' autoscalers as their workload is divided. Each keeps at least one.
func (p *pass) partOf(limit replicas.Limit, cluster string) replicas.Limit {
	if p.scaled == nil || !placement.Divided(p.scaled.Spec.Placement) {
		return limit
	}
	workload := p.scaled.Spec
	in := placement.Input{UID: workload.Resource.UID, Placement: *workload.Placement, Current: workload.Clusters, Clusters: slices.Collect(maps.Values(p.fleet))}
	part := func(bound int32) int32 { return placement.DivideBound(in, bound)[cluster] }
	if limit.Min = part(limit.Min); limit.Max > 0 {
		limit.Max = max(1, part(limit.Max))
	}
	return limit
}

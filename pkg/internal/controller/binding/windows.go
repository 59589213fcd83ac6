package binding

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tideway-io/tideway/pkg/internal/bindings"
	"github.com/tideway-io/tideway/pkg/internal/placement"
	"github.com/tideway-io/tideway/pkg/internal/queue"
	"github.com/tideway-io/tideway/pkg/internal/render"
	"github.com/tideway-io/tideway/pkg/internal/replicas"
	"github.com/tideway-io/tideway/pkg/internal/targets"
	"github.com/tideway-io/tideway/pkg/internal/templates"
	"github.com/tideway-io/tideway/pkg/internal/windows"
)

func (c *Controller) onPlan(change queue.Change[*windows.Plan]) {
	if moved := windows.Moved(change.Old, change.New); moved != nil {
		c.queue.Push(change.Priority, moved...)
		c.recheckHPAs(change.Object.Namespace)
	}
}

func (c *Controller) recheckHPAs(namespace string) {
	c.recheck(func(ref templates.Ref) bool { return ref.GroupKind == targets.HPA && ref.Namespace == namespace })
}

// consultPlans keeps the count to the window in force, as the writer of replicas does, so that the members never see one
// that a pipeline has put back. For a HorizontalPodAutoscaler it finds the windows of its target.
func (p *pass) consultPlans(ctx context.Context) error {
	plans, err := targets.Plans(ctx, p.cache, p.ref.Namespace)
	if p.unbounded = p.size.Replicas; len(plans) == 0 {
		return err
	}
	if p.ref.GroupKind != targets.HPA {
		p.limits = windows.Resolve(plans, p.template)
		if p.kind.ReplicasPath != nil && p.size.Replicas != nil {
			p.size.Replicas = new(p.window().Clamp(*p.size.Replicas))
		}
		return nil
	}
	named, _, _ := unstructured.NestedStringMap(p.template.Object, "spec", "scaleTargetRef")
	ref := templates.NewRef(named["apiVersion"], named["kind"], p.ref.Namespace, cmp.Or(named["name"], "?"))
	workloads, err := p.objectsOf(ctx, ref)
	if len(workloads) == 0 {
		return err
	}
	p.limits = windows.Resolve(plans, workloads[0])
	p.scaled, _, err = bindings.Find(ctx, p.client, ref)
	return err
}

// window bounds the count. Members that keep their own counts only sleep by it.
func (p *pass) window() replicas.Limit {
	if render.Retains(p.template) {
		return p.limits.Fleet().Asleep()
	}
	return p.limits.Fleet()
}

// bound returns what keeps one member's manifest to the windows, or nil.
func (p *pass) bound(cluster string) func(*unstructured.Unstructured) error {
	local := p.limits.In(cluster)
	clamp := func(object *unstructured.Unstructured, limit replicas.Limit, path ...string) error {
		if count, found, _ := unstructured.NestedInt64(object.Object, path...); found {
			return unstructured.SetNestedField(object.Object, int64(limit.Clamp(int32(count))), path...)
		}
		return nil
	}
	switch {
	case p.ref.GroupKind == targets.HPA && len(p.limits) > 0:
		return func(hpa *unstructured.Unstructured) (err error) {
			for _, limit := range []replicas.Limit{p.partOf(p.limits.Fleet().Awake(), cluster), local.Awake()} {
				err = errors.Join(err, clamp(hpa, limit, "spec", "minReplicas"), clamp(hpa, limit, "spec", "maxReplicas"))
			}
			return err
		}
	case p.ref.GroupKind == windows.CronJobKind && local.Sleep:
		return func(job *unstructured.Unstructured) error {
			return unstructured.SetNestedField(job.Object, true, "spec", "suspend")
		}
	case local.Window != "" && p.kind.ReplicasPath != nil:
		return func(workload *unstructured.Unstructured) error { return clamp(workload, local, p.kind.ReplicasPath...) }
	}
	return nil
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

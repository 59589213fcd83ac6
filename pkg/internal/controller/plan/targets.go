package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/policy"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
	"github.com/tideway-io/tideway/pkg/internal/kube/sources"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/record"
)

// target is a workload that the plan selects, or has yet to put back.
type target struct {
	ref    model.Ref
	kind   model.Kind
	object *unstructured.Unstructured
	// level is nil for one that is no longer selected.
	level  *int32
	limits windows.Limits
	record replicas.Record
	// frozen is true if the record cannot be read, so that what the plan has changed is unknown.
	frozen bool
	// count and base are nil for a CronJob.
	count, base *int32
	// autoscalers are its HorizontalPodAutoscalers, in a standalone cluster.
	autoscalers []autoscalingv2.HorizontalPodAutoscaler
	waiting     string
	timeToReady *metav1.Duration
}

func (t *target) title() string { return t.ref.GroupKind.Kind + " " + t.ref.Name }

// findTargets keeps to the status while the plan is invalid.
func (p *pass) findTargets(ctx context.Context) error {
	levels := map[model.Ref]*int32{}
	for _, known := range p.plan.Status.Targets {
		if levels[windows.RefOf(p.plan, known)] = nil; p.invalid != "" && p.plan.DeletionTimestamp == nil {
			levels[windows.RefOf(p.plan, known)] = known.Level
		}
	}
	for i, spec := range p.plan.Spec.Targets {
		if p.invalid != "" || p.plan.DeletionTimestamp != nil {
			break
		}
		objects, problem, err := p.candidates(ctx, spec)
		if err != nil {
			return err
		} else if problem != "" {
			p.problems = append(p.problems, fmt.Sprintf("spec.targets[%d]: %s", i, problem))
		}
		for _, object := range objects {
			if level := windows.Selects(p.plan, model.RefOf(object), object.GetLabels()); level != nil {
				levels[model.RefOf(object)] = level
			}
		}
	}
	for _, ref := range slices.SortedFunc(maps.Keys(levels), func(a, b model.Ref) int { return cmp.Compare(a.String(), b.String()) }) {
		t, err := p.read(ctx, ref)
		if err != nil {
			return err
		} else if t == nil {
			continue
		}
		if t.level = levels[ref]; t.level != nil || t.changed(p.plan.Name) {
			p.targets = append(p.targets, t)
		}
		if err := p.checkBounded(ctx, t); err != nil {
			return err
		}
	}
	return nil
}

// checkBounded flags a target whose members keep their own counts, with no autoscaler that could be given the bounds.
func (p *pass) checkBounded(ctx context.Context, t *target) error {
	bounding := func(w scalingv1alpha1.Window) bool {
		return ptr.Deref(w.MinReplicas, 0) > 0 || ptr.Deref(w.MaxReplicas, 0) > 0
	}
	if p.Dispatcher == nil || t.level == nil || !render.Retains(t.object) || !slices.ContainsFunc(p.plan.Spec.Windows, bounding) {
		return nil
	}
	var hpas autoscalingv2.HorizontalPodAutoscalerList
	err := sources.Find(ctx, p.cache, t.ref, &hpas)
	if err == nil && len(hpas.Items) == 0 {
		p.problems = append(p.problems, t.title()+" can only sleep, because its members keep their own counts; propagate its HorizontalPodAutoscaler from the hub, or remove its label "+
			workv1alpha2.RetainReplicasLabel)
	}
	return err
}

func (p *pass) candidates(ctx context.Context, spec scalingv1alpha1.Target) (objects []*unstructured.Unstructured, problem string, err error) {
	groupKind := windows.KindOf(spec)
	switch kind, err := p.Store.Kind(ctx, groupKind); {
	case errors.Is(err, model.ErrNotServed):
		return nil, fmt.Sprintf("the API server serves no kind %q; check apiVersion and kind", groupKind), nil
	case errors.Is(err, model.ErrNotWatchable):
		return nil, fmt.Sprintf("%s cannot be watched; name a workload or a CronJob", groupKind), nil
	case err != nil:
		return nil, "", err
	case !kind.Namespaced || kind.ReplicasPath == nil && groupKind != windows.CronJobKind:
		return nil, fmt.Sprintf("%s has no count to bound; name a workload or a CronJob, whose autoscaler then follows", groupKind), nil
	}
	objects, err = p.Store.List(ctx, groupKind, p.plan.Namespace)
	// A hub's copies are that hub's to size. A template gets no such exemption, since its author can write the mark.
	objects = slices.DeleteFunc(objects, func(object *unstructured.Unstructured) bool {
		return p.Dispatcher == nil && object.GetAnnotations()[render.HubAnnotation] != ""
	})
	if spec.Name != "" && !slices.ContainsFunc(objects, func(object *unstructured.Unstructured) bool { return object.GetName() == spec.Name }) {
		problem = fmt.Sprintf("there is no %s %s; create it, or correct the name", spec.Kind, spec.Name)
	}
	return objects, problem, err
}

// read returns nil for one that is gone.
func (p *pass) read(ctx context.Context, ref model.Ref) (t *target, err error) {
	t = &target{ref: ref}
	if t.kind, err = p.Store.Kind(ctx, ref.GroupKind); err == nil {
		t.object, err = p.Store.Get(ctx, ref)
	}
	if errors.Is(err, model.ErrNotServed) {
		return nil, nil
	} else if t.object == nil {
		return nil, err
	}
	instance := replicas.InstanceOf(t.object, t.kind.ReplicasPath)
	t.limits = windows.Resolve(p.stored, t.object)
	var unreadable error
	t.record, unreadable = replicas.ReadRecord(t.object.GetAnnotations())
	if unreadable != nil {
		t.frozen = true
		t.record.Waits = []model.Wait{model.Waitf(record.Reason, "%v", unreadable)}
		p.problems = append(p.problems, t.title()+": "+unreadable.Error())
	}
	if p.Dispatcher == nil {
		t.record = t.record.Reconcile(instance)
	}
	t.record, _ = t.limits.Recover(t.record, ref, instance.Count)
	if t.count = instance.Count; t.count != nil {
		if t.base = t.count; t.record.Stands(*t.count) {
			t.base = cmp.Or(t.record.Base, t.count)
		}
	}
	var hpas autoscalingv2.HorizontalPodAutoscalerList
	if p.Dispatcher == nil {
		err = sources.Find(ctx, p.cache, ref, &hpas)
	}
	t.autoscalers = hpas.Items
	return t, err
}

// window is the one that the writer keeps the count to.
func (t *target) window() replicas.Limit {
	if len(t.autoscalers) > 0 || render.Retains(t.object) {
		return t.limits.Fleet().Asleep()
	}
	return t.limits.Fleet()
}

// changed says whether something that a plan did may still have to be undone. A Watchdog's hold, a drain and another
// plan's window are not this one's to wait for.
func (t *target) changed(plan string) bool {
	if window := t.limits.Fleet(); window.Window != "" {
		return window.Plan == plan
	}
	return t.frozen || t.object.GetAnnotations()[windows.SuspendedAnnotation] != "" || strings.Contains(replicas.InstanceOf(t.object, nil).HeldBy, replicas.SleepPrefix) ||
		t.record.Rival != nil || !ptr.Equal(t.base, t.count) && len(t.record.Waits) == 0 ||
		slices.ContainsFunc(t.autoscalers, func(hpa autoscalingv2.HorizontalPodAutoscaler) bool {
			stored, err := replicas.ReadRecord(hpa.Annotations)
			return err != nil || stored.Narrowed != nil
		})
}

// progress is how a target is doing with its stored bounds, in one cluster or with no name, everywhere.
func (p *pass) progress(ctx context.Context, t *target, cluster string) (progress windows.Progress) {
	lags := func(why string) windows.Progress {
		return windows.Progress{Growing: t.title() + why, Shrinking: t.title() + why}
	}
	if t.count == nil {
		return progress
	}
	if wanted := t.window().Clamp(*t.base); *t.count != wanted && !t.record.Rival.Conceded() {
		if *t.count > wanted {
			progress.Shrinking = t.title() + " does not have its count yet"
		} else {
			progress.Growing = t.title() + " does not have its count yet"
		}
		return progress
	}
	judge := func(where string, count int32, status map[string]any, generation int64) {
		ready, current := t.kind.Ready(status, generation)
		running, _, _ := unstructured.NestedInt64(status, "replicas")
		if ready < count || !current {
			progress.Growing = cmp.Or(progress.Growing, fmt.Sprintf("%s has %d of %d ready%s", t.title(), ready, count, where))
		}
		if max(running, int64(ready)) > int64(count) || !current {
			progress.Shrinking = cmp.Or(progress.Shrinking, fmt.Sprintf("%s still has %d pods%s", t.title(), running, where))
		}
	}
	if p.Dispatcher == nil {
		status, _ := t.object.Object["status"].(map[string]any)
		judge("", *t.count, status, t.object.GetGeneration())
		return progress
	}

	plan, reports := p.Dispatcher.Reports(t.ref)
	if policy.ClaimOn(t.object) == (policy.Claim{}) {
		return progress // it has no pods, or none that a count would reach
	} else if plan == nil || plan.Origin.Generation != t.object.GetGeneration() || plan.Origin.Window != t.limits.Fleet() || !plan.Origin.Placed {
		return lags(" is not placed yet")
	}
	for _, name := range slices.Sorted(maps.Keys(plan.Targets)) {
		order, report := plan.Targets[name], reports[name]
		switch {
		case order.Leaving() || order.Evicted || cmp.Or(cluster, name) != name || !sources.ClusterReady(ctx, p.cache, name):
		case order.Window != t.limits.In(name) || report.State != delivery.Applied && (report.State != delivery.Waiting || !order.Window.Sleep):
			return lags(" does not have its count yet in " + name)
		default:
			count := ptr.Deref(report.Copy.Count, order.Share)
			if order.Window.Sleep {
				count = 0
			}
			judge(" in "+name, count, report.Copy.Fields(), report.Copy.Generation)
		}
	}
	return progress
}

// hasReadyPod looks in one cluster, or with no name, in any.
func (p *pass) hasReadyPod(t *target, cluster string) bool {
	if p.Dispatcher == nil {
		status, _ := t.object.Object["status"].(map[string]any)
		ready, _ := t.kind.Ready(status, t.object.GetGeneration())
		return ready > 0
	}
	_, reports := p.Dispatcher.Reports(t.ref)
	for name, report := range reports {
		if report.Copy == nil || cmp.Or(cluster, name) != name {
			continue
		}
		if ready, _ := report.Copy.Ready(t.kind); ready > 0 {
			return true
		}
	}
	return false
}

// growth is what is remembered to time a target's increases.
type growth struct {
	size  int64
	since time.Time
	// took is the latest result, which the status may not have been written with yet.
	took *metav1.Duration
}

// size rises with every increase of a target, also with one in a single member. It is not known without pods to time.
func (p *pass) size(t *target) (size int64, known bool) {
	if size = int64(ptr.Deref(t.count, 0)); t.count == nil || p.Dispatcher == nil {
		return size, t.count != nil
	}
	plan, _ := p.Dispatcher.Reports(t.ref)
	if plan == nil {
		return 0, false
	}
	for _, order := range plan.Targets {
		size += int64(order.Window.Clamp(order.Share))
	}
	return size, true
}

// timeToReady returns what to report, given what was. It falls by at most half at a time, since a small increase may be
// much quicker than the one that a window brings.
func (p *pass) timeToReady(ctx context.Context, t *target, was *metav1.Duration) *metav1.Duration {
	size, known := p.size(t)
	if !known {
		return was
	}
	g := cmp.Or(p.growth[t.ref], &growth{size: size, took: was})
	p.growth[t.ref] = g
	if size > g.size && g.since.IsZero() {
		g.since = p.now
	} else if size < g.size {
		g.since = time.Time{}
	}
	if g.size = size; !g.since.IsZero() && p.progress(ctx, t, "").Growing == "" {
		took := max(p.now.Sub(g.since), ptr.Deref(g.took, metav1.Duration{}).Duration/2)
		g.since, g.took = time.Time{}, &metav1.Duration{Duration: min(took.Truncate(time.Second)+time.Second, time.Hour)}
	}
	return g.took
}

package binding

import (
	"errors"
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
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/targets"
)

// windowsOf returns the template's windows, or its pin. For a HorizontalPodAutoscaler it returns those of its target, and that one's binding.
func windowsOf(s *Snapshot) (limits windows.Limits, scaled *bindings.Binding) {
	if s.Ref.GroupKind != targets.HPA {
		return windows.Resolve(s.ScalingPlans, s.Template), nil
	}
	named, _, _ := unstructured.NestedStringMap(s.Template.Object, "spec", "scaleTargetRef")
	if named["name"] == "" || len(s.ScalingPlans) == 0 {
		return nil, nil
	}
	ref := model.NewRef(named["apiVersion"], named["kind"], s.Ref.Namespace, named["name"])
	found := s.Lookup.Objects(ref)
	if len(found) == 0 {
		return nil, nil
	}
	return windows.Resolve(s.ScalingPlans, found[0]), s.Lookup.BindingOf(ref)
}

// autoscalersUnderWindows are those whose bounds are divided as the template's replicas are.
func autoscalersUnderWindows(s *Snapshot, w *workload) (refs []model.Ref) {
	if len(w.limits) == 0 || !w.retains {
		return nil
	}
	for i := range s.Autoscalers {
		refs = append(refs, autoscalerRef(&s.Autoscalers[i]))
	}
	slices.SortFunc(refs, model.Ref.Compare)
	return refs
}

// fullShares returns what the clusters would run if no window had lowered the count, or nil if none has.
func fullShares(w *workload, in placement.Input, had, placed []workv1alpha2.TargetCluster) map[string]int32 {
	if w.full == 0 {
		return nil
	}
	in.Current = placed
	return placement.FullShares(in, w.full, in.FullShares, sharesOf(had))
}

// sharesToRestore returns what the clusters are to get back after the windows, or nil if none has lowered the count.
func sharesToRestore(s *Snapshot, w *workload, d *draft) map[string]int32 {
	if len(d.record.FullShares) == 0 || w.size.Replicas == nil || d.Spec.Placement == nil {
		return d.record.FullShares
	}
	in := storedInput(s.Template, w.claims, d.Binding, d.record)
	s.Fleet.narrow(&in)
	return placement.SharesToRestore(in, max(w.full, *w.size.Replicas))
}

// lastChanges is the type of render.Hooks.Bound.
type lastChanges = func(*unstructured.Unstructured) (render.Lowered, error)

// boundByWindows returns what keeps one member's manifest to the windows, or nil. full is the share to restore, or zero.
func boundByWindows(s *Snapshot, w *workload, r *bindings.Record, cluster string, share, full int32) lastChanges {
	path := s.Kind.ReplicasPath
	boundsAutoscaler := s.Ref.GroupKind == targets.HPA && len(w.limits) > 0
	if !w.limits.In(cluster).InForce() && full == 0 && !suspendedByPlan(s.Template) && !boundsAutoscaler {
		return nil
	}
	return func(object *unstructured.Unstructured) (render.Lowered, error) {
		unbounded := object.DeepCopy()
		var err error
		// The share is that of the lowered count, unless an override has replaced it.
		if count := render.Totals(object, path).Replicas; full > 0 && ptr.Equal(count, &share) {
			err = unstructured.SetNestedField(unbounded.Object, int64(max(full, share)), path...)
		}
		err = errors.Join(err, applyWindows(s, w, object, cluster))
		lowered := render.Compare(object, unbounded, path)
		if render.Retains(object) {
			lowered.Replicas = r.Starts[cluster] // any other count to restore is in its hold
		}
		return lowered, err
	}
}

// untilRaised keeps the count to restore on a guarded copy until the copy has that count again, or a hold has saved it.
// The hub may let go between the end of a window and the separate write of the count.
func untilRaised(source render.Source, held *delivery.Copy) lastChanges {
	return func(object *unstructured.Unstructured) (lowered render.Lowered, err error) {
		if source.Bound != nil {
			lowered, err = source.Bound(object)
		}
		count := ptr.Deref(render.Totals(object, source.ReplicasPath).Replicas, 0)
		hubSetsCount := source.SetsCount || !render.Retains(object)
		if hubSetsCount && held.Own(count) < count {
			lowered.Replicas = max(lowered.Replicas, count)
		}
		return lowered, err
	}
}

func applyWindows(s *Snapshot, w *workload, object *unstructured.Unstructured, cluster string) error {
	local := w.limits.In(cluster)
	clamp := func(limit replicas.Limit, path ...string) error {
		count, found, _ := unstructured.NestedInt64(object.Object, path...)
		if !found {
			return nil
		}
		return unstructured.SetNestedField(object.Object, int64(limit.Clamp(int32(count))), path...)
	}
	switch {
	case s.Ref.GroupKind == targets.HPA:
		var err error
		for _, limit := range []replicas.Limit{partOfFleetsBounds(w, cluster), local.Awake()} {
			err = errors.Join(err, clamp(limit, "spec", "minReplicas"), clamp(limit, "spec", "maxReplicas"))
		}
		return err
	case s.Ref.GroupKind == windows.CronJobKind && (local.Sleep || suspendedByPlan(s.Template)):
		return unstructured.SetNestedField(object.Object, true, "spec", "suspend")
	case local.InForce() && s.Kind.ReplicasPath != nil:
		return clamp(local, s.Kind.ReplicasPath...)
	}
	return nil
}

// dividedBounds are each cluster's part of the bounds that windows set for the whole fleet.
type dividedBounds struct{ least, most map[string]int32 }

// divideBounds divides them among the members' autoscalers as their workload is divided. It returns nil if that is not.
func divideBounds(s *Snapshot, limits windows.Limits, scaled *bindings.Binding) *dividedBounds {
	if len(limits) == 0 || scaled == nil || !placement.Divided(scaled.Spec.Placement) {
		return nil
	}
	in := placement.Input{UID: scaled.Spec.Resource.UID, Placement: *scaled.Spec.Placement, Current: scaled.Spec.Clusters}
	in.Clusters = s.Fleet.under(scaled.Spec.Placement, namesOf(in.Current))
	limit := limits.Fleet().Awake()
	return &dividedBounds{least: placement.DivideBound(in, limit.Min), most: placement.DivideBound(in, limit.Max)}
}

// partOfFleetsBounds is what one member's autoscaler gets of the bounds for the whole fleet. Each keeps at least one.
func partOfFleetsBounds(w *workload, cluster string) replicas.Limit {
	limit := w.limits.Fleet().Awake()
	if w.bounds == nil {
		return limit
	}
	limit.Min = w.bounds.least[cluster]
	if limit.Max > 0 {
		limit.Max = max(1, w.bounds.most[cluster])
	}
	return limit
}

func suspendedByPlan(template *unstructured.Unstructured) bool {
	if template.GroupVersionKind().GroupKind() != windows.CronJobKind {
		return false
	}
	suspended, _, _ := unstructured.NestedBool(template.Object, "spec", "suspend")
	return suspended && template.GetAnnotations()[windows.SuspendedAnnotation] != ""
}

// withoutPlansSuspension is the template to render. applyWindows puts the suspension back, and so tells it from an override's.
func withoutPlansSuspension(template *unstructured.Unstructured) *unstructured.Unstructured {
	if suspendedByPlan(template) {
		template = template.DeepCopy()
		_ = unstructured.SetNestedField(template.Object, false, "spec", "suspend") // the field has just been read
	}
	return template
}

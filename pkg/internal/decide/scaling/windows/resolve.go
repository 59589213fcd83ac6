package windows

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// CronJobKind is the one kind of target that has no count. It sleeps by being suspended.
var CronJobKind = schema.GroupKind{Group: "batch", Kind: "CronJob"}

// SuspendedAnnotation on a CronJob names the plan that suspended it. Without it, the suspension is somebody else's.
const SuspendedAnnotation = "tideway.io/suspended-by"

// KindOf is the kind that a target selects.
func KindOf(target scalingv1alpha1.Target) schema.GroupKind {
	return schema.FromAPIVersionAndKind(target.APIVersion, target.Kind).GroupKind()
}

// RefOf names an entry of a plan's status.
func RefOf(plan *Plan, target scalingv1alpha1.TargetStatus) model.Ref {
	return model.NewRef(target.APIVersion, target.Kind, plan.Namespace, target.Name)
}

// Selects returns a workload's level by a plan's spec, or nil.
func Selects(plan *Plan, ref model.Ref, has map[string]string) *int32 {
	for _, target := range slices.Backward(plan.Spec.Targets) {
		if ref.Namespace != plan.Namespace || KindOf(target) != ref.GroupKind {
			continue
		}
		if target.Name == ref.Name || target.Selector != nil && matches(target.Selector, has) {
			return &target.Level
		}
	}
	return nil
}

// matches leaves validation to Check. A labels.Selector would repeat that for every workload, at a hundred times the cost.
func matches(selector *metav1.LabelSelector, has map[string]string) bool {
	for key, wanted := range selector.MatchLabels {
		if value, exists := has[key]; !exists || value != wanted {
			return false
		}
	}
	return !slices.ContainsFunc(selector.MatchExpressions, func(term metav1.LabelSelectorRequirement) bool { return !holds(term, has) })
}

func holds(term metav1.LabelSelectorRequirement, has map[string]string) bool {
	value, exists := has[term.Key]
	switch term.Operator {
	case metav1.LabelSelectorOpIn:
		return exists && slices.Contains(term.Values, value)
	case metav1.LabelSelectorOpNotIn:
		return !exists || !slices.Contains(term.Values, value)
	case metav1.LabelSelectorOpExists:
		return exists
	case metav1.LabelSelectorOpDoesNotExist:
		return !exists
	}
	return false
}

// levelOf goes by the status, so that an edit moves nothing until it has been judged. A workload that is new to a valid
// plan need not wait for that, or it would start in the middle of a sleep.
func levelOf(plan *Plan, ref model.Ref, has map[string]string) *int32 {
	for _, target := range plan.Status.Targets {
		if target.Name == ref.Name && RefOf(plan, target) == ref {
			return target.Level
		}
	}
	if ready := meta.FindStatusCondition(plan.Status.Conditions, scalingv1alpha1.ConditionReady); ready == nil ||
		ready.ObservedGeneration != plan.Generation || ready.Reason == scalingv1alpha1.ReasonInvalidSpec {
		return nil
	}
	return Selects(plan, ref, has)
}

// Rank puts the plan that wins first. A namespace's own plan has no ClusterPlanName, and so is ahead at equal priority.
func Rank(a, b *Plan) int {
	return cmp.Or(cmp.Compare(b.Spec.Priority, a.Spec.Priority), cmp.Compare(a.ClusterPlanName(), b.ClusterPlanName()), cmp.Compare(a.Name, b.Name))
}

// Limits are the plans that select one workload, best first, with its level in each. A pin stands alone, in place of them all.
type Limits []claim

// claim has a pin, or a plan and a level.
type claim struct {
	pin *replicas.Pin
	// parts are those of the pin's count, by cluster, if the members keep their own counts.
	parts map[string]int32
	plan  *Plan
	level int32
}

// Resolve returns the pin in a workload's record, or else OfPlans. Whoever acts on a workload finds out for itself if that
// record cannot be read.
func Resolve(plans []Plan, workload *unstructured.Unstructured) Limits {
	if pin := PinOn(workload); pin != nil {
		return Limits{{pin: pin}}
	}
	return OfPlans(plans, workload)
}

// PinOn returns the pin that the writer of replicas keeps a workload to, or nil.
func PinOn(workload *unstructured.Unstructured) *replicas.Pin {
	text, _, _ := unstructured.NestedString(workload.Object, "metadata", "annotations", replicas.Annotation)
	record, err := replicas.ParseRecord(text)
	if err != nil || record.Pin == nil || record.Pin.Target != workload.GetUID() {
		return nil
	}
	return record.Pin
}

// OfPlans takes the plans of the workload's namespace. One that is being deleted has let go.
func OfPlans(plans []Plan, workload *unstructured.Unstructured) (limits Limits) {
	for i := range plans {
		if level := levelOf(&plans[i], model.RefOf(workload), workload.GetLabels()); level != nil && plans[i].DeletionTimestamp == nil {
			limits = append(limits, claim{plan: &plans[i], level: *level})
		}
	}
	slices.SortFunc(limits, func(a, b claim) int { return Rank(a.plan, b.plan) })
	return limits
}

// Pinned is true if a pin bounds the workload, and so no window does.
func (l Limits) Pinned() bool { return len(l) > 0 && l[0].pin != nil }

// WithPinParts returns a pin's Limits, under which each cluster whose part is zero sleeps.
func (l Limits) WithPinParts(parts map[string]int32) Limits {
	return Limits{{pin: l[0].pin, parts: parts}}
}

// Fleet bounds the workload's count.
func (l Limits) Fleet() replicas.Limit {
	if l.Pinned() {
		return l[0].pin.Limit()
	}
	limits := make([]replicas.Limit, len(l))
	for i, c := range l {
		limits[i] = storedLimit(c.plan, "", c.level)
	}
	return Combine(limits)
}

// In bounds one cluster's share: by a perCluster window, or else by the fleet's sleep.
func (l Limits) In(cluster string) replicas.Limit {
	sleep := l.Fleet().Asleep()
	if l.Pinned() {
		if part, placed := l[0].parts[cluster]; placed && part == 0 {
			return replicas.Pin{Name: l[0].pin.Name}.Limit()
		}
		return sleep
	}
	var limits []replicas.Limit
	for _, c := range l {
		limits = append(limits, storedLimit(c.plan, cluster, c.level))
		if c.plan.Name == sleep.Plan {
			break
		}
	}
	return Combine(append(limits, sleep))
}

// InClusters returns the perCluster windows that are in force for the workload's level, wherever that is.
func (l Limits) InClusters() (limits []replicas.Limit) {
	for _, c := range l {
		if c.pin != nil {
			continue
		}
		for _, level := range c.plan.Status.Levels {
			if level.Cluster != "" && level.Level == c.level && level.Window != "" {
				limits = append(limits, limitOf(c.plan, level.Window, level.Bounds))
			}
		}
	}
	return limits
}

// Recover mends a record that a rollback has removed or replaced while a window had the count, by the base that the plan's
// status still shows. The base of an earlier workload of the same name is not this one's.
func (l Limits) Recover(record replicas.Record, workload *unstructured.Unstructured, count *int32) (_ replicas.Record, mended bool) {
	limit := l.Fleet()
	if count == nil || record.Stands(*count) || l.Pinned() {
		return record, false
	}
	ref := model.RefOf(workload)
	for _, c := range l {
		for _, target := range c.plan.Status.Targets {
			isWorkload := RefOf(c.plan, target) == ref && (target.UID == "" || target.UID == workload.GetUID())
			if c.plan.Name == limit.Plan && isWorkload && ptr.Equal(target.Replicas, count) &&
				ptr.Deref(target.Base, *count) != *count && limit.Clamp(*target.Base) == *count {
				record.Base, record.Written = new(*target.Base), new(*count)
				return record, true
			}
		}
	}
	return record, false
}

// Moved returns the workloads whose bounds a change to a plan may have moved. Either version may be nil.
func Moved(old, now *Plan) (refs []model.Ref) {
	levels := func(plan *Plan) map[model.Ref]int32 {
		all := map[model.Ref]int32{}
		for _, target := range cmp.Or(plan, &Plan{}).Status.Targets {
			all[RefOf(plan, target)] = ptr.Deref(target.Level, math.MinInt32)
		}
		return all
	}
	before, after := levels(old), levels(now)
	if old != nil && now != nil && old.Generation == now.Generation && maps.Equal(before, after) && equality.Semantic.DeepEqual(old.Status.Levels, now.Status.Levels) {
		return nil
	}
	maps.Copy(after, before)
	return slices.Collect(maps.Keys(after))
}

// MaySelect says whether a plan's spec selects a workload, given the right labels. A plan bounds a new workload before its
// status lists that, so Moved does not know of it. The plan may be nil.
func MaySelect(plan *Plan, ref model.Ref) bool {
	if plan == nil || ref.Namespace != plan.Namespace {
		return false
	}
	return slices.ContainsFunc(plan.Spec.Targets, func(target scalingv1alpha1.Target) bool {
		return KindOf(target) == ref.GroupKind && (target.Name == ref.Name || target.Selector != nil)
	})
}

// LeftToDo says whether the writer of replicas has changed an object in a way that it must undo, or has noted a wait.
// A record that cannot be read may say either.
func LeftToDo(object *unstructured.Unstructured) bool {
	annotations := object.GetAnnotations()
	record, err := replicas.ReadRecord(annotations)
	return err != nil || record.Pending() || len(record.Waits) > 0 || record.Rival != nil || record.Narrowed != nil || record.ScaledToZero() ||
		record.Pin != nil || record.Frozen != nil || annotations[SuspendedAnnotation] != "" || replicas.InstanceOf(object, nil).HeldBy != ""
}

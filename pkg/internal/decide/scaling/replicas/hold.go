package replicas

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
)

// The annotations of a hold. Users set the first, and the writer sets the others in the same patch as the count.
const (
	IgnoreAnnotation     = "dependency-watchdog.gardener.cloud/ignore-scaling"
	SavedAnnotation      = "dependency-watchdog.gardener.cloud/replicas"
	ProtectionAnnotation = "dependency-watchdog.gardener.cloud/meltdown-protection-active"
	// HeldByAnnotation names the Watchdogs, as "plan:NAME" or "plan:cluster/NAME" a plan that sleeps, and as "pin:NAME" a pin at zero.
	HeldByAnnotation = "tideway.io/held-by"
)

// HeldLabel is what makes a hold ours, and has the count to restore. It is a label because kubectl rollout undo replaces
// every annotation of a Deployment with those of an earlier revision.
const HeldLabel = "tideway.io/held"

// Instance is a workload as it is in one cluster.
type Instance struct {
	UID             types.UID
	ResourceVersion string
	// Count is nil if the object has none.
	Count        *int32
	FirstOrdinal int32

	// HeldBy is empty unless it is held. A sleep holds it from the start of its drain, so the count may be above zero.
	HeldBy, Saved string
	Ignored       bool
}

// InstanceOf takes the field behind the kind's scale subresource, or nil.
func InstanceOf(object *unstructured.Unstructured, replicasPath []string) Instance {
	annotation := func(key string) string {
		text, _, _ := unstructured.NestedString(object.Object, "metadata", "annotations", key)
		return text
	}
	saved, held, _ := unstructured.NestedString(object.Object, "metadata", "labels", HeldLabel)
	i := instanceOf(object, saved, held, annotation)
	// NestedInt64 would print the whole object into an error if the path is nil.
	value, _, _ := unstructured.NestedFieldNoCopy(object.Object, replicasPath...)
	if count, isCount := value.(int64); isCount {
		i.Count = new(int32(count))
	}
	first, _, _ := unstructured.NestedInt64(object.Object, "spec", "ordinals", "start")
	i.FirstOrdinal = int32(first)
	return i
}

// InstanceOfMetadata leaves the count and the first ordinal to the caller.
func InstanceOfMetadata(object metav1.Object) Instance {
	saved, held := object.GetLabels()[HeldLabel]
	annotations := object.GetAnnotations()
	return instanceOf(object, saved, held, func(key string) string { return annotations[key] })
}

func instanceOf(object metav1.Object, saved string, held bool, annotation func(key string) string) Instance {
	i := Instance{UID: object.GetUID(), ResourceVersion: object.GetResourceVersion()}
	if held {
		i.Saved, i.HeldBy = saved, annotation(HeldByAnnotation)
		if i.HeldBy == "" || watchdogIn(i.HeldBy) && annotation(SavedAnnotation) != saved {
			i.HeldBy = "(unknown)" // which has the annotations written again
		}
	}
	if text := annotation(IgnoreAnnotation); text != "" {
		i.Ignored, _ = strconv.ParseBool(text) // what is unreadable means false
	}
	return i
}

// Own is the count that the instance would have without our hold. fallback stands in for a saved count that was spoilt.
// Under a sleep, a count below the saved one is a step of its drain. Any other count above zero is somebody's edit.
func (i Instance) Own(fallback int32) int32 {
	count := ptr.Deref(i.Count, fallback)
	if i.HeldBy == "" || count != 0 && watchdogIn(i.HeldBy) {
		return count
	}
	saved, err := strconv.ParseInt(i.Saved, 10, 32)
	if err != nil || saved < 0 {
		return cmp.Or(count, fallback)
	}
	return max(count, int32(saved))
}

// SavedIsSpoilt is true if it is held at zero, and its label no longer says what count to restore.
func (i Instance) SavedIsSpoilt() bool {
	return i.HeldBy != "" && ptr.Deref(i.Count, 0) == 0 && i.Own(-1) < 0
}

// Hold returns whether an instance is to be at zero in place of the count that is wanted, and the Marks to write.
// by names those that hold it. One that is at zero anyway is left unmarked.
func (i Instance) Hold(wanted int32, by []string) (held bool, marks Marks) {
	if i.Ignored {
		by = slices.DeleteFunc(slices.Clone(by), watchdogIn)
	}
	heldBy, saved := strings.Join(by, ","), strconv.Itoa(int(wanted))
	held = len(by) > 0 && (wanted > 0 || i.HeldBy != "" || ptr.Deref(i.Count, 0) > 0)
	switch {
	case held && (i.HeldBy != heldBy || i.Saved != saved):
		marks = Marks{HeldLabel: &saved, HeldByAnnotation: &heldBy, ProtectionAnnotation: nil}
		if watchdogIn(heldBy) {
			marks[SavedAnnotation], marks[ProtectionAnnotation] = &saved, new("")
		}
	case !held && i.HeldBy != "":
		marks = Marks{HeldLabel: nil, HeldByAnnotation: nil, ProtectionAnnotation: nil}
	}
	return held, marks
}

// SleepPrefix and a ScalingPlan's name make a holder, as do pinPrefix and a ScalingPin's. No Watchdog can have such a name.
const (
	SleepPrefix = "plan:"
	pinPrefix   = "pin:"
	// clusterPlanPrefix is for a ClusterScalingPlan. No ScalingPlan has a slash in its name.
	clusterPlanPrefix = SleepPrefix + "cluster/"
)

// Sleeps is true if a ScalingPlan or a ScalingPin is among those that hold it.
func (i Instance) Sleeps() bool { return slices.ContainsFunc(strings.Split(i.HeldBy, ","), isSleep) }

func isSleep(holder string) bool {
	return strings.HasPrefix(holder, SleepPrefix) || strings.HasPrefix(holder, pinPrefix)
}

func watchdogIn(heldBy string) bool {
	return slices.ContainsFunc(strings.Split(heldBy, ","), func(holder string) bool { return !isSleep(holder) })
}

// Holders puts the value of HeldByAnnotation into words.
func Holders(heldBy string) string {
	holders := strings.Split(heldBy, ",")
	for i, holder := range holders {
		if parent, sleeps := strings.CutPrefix(holder, clusterPlanPrefix); sleeps {
			holders[i] = "ClusterScalingPlan " + parent
		} else if plan, sleeps := strings.CutPrefix(holder, SleepPrefix); sleeps {
			holders[i] = "ScalingPlan " + plan
		} else if pin, pinned := strings.CutPrefix(holder, pinPrefix); pinned {
			holders[i] = "ScalingPin " + pin
		} else {
			holders[i] = "Watchdog " + holder
		}
	}
	return strings.Join(holders, " and ")
}

// Marks are annotations, and HeldLabel, to set, or with nil to remove.
type Marks map[string]*string

// With returns both sets of marks, or nil if there are none.
func (m Marks) With(others Marks) Marks {
	if len(m)+len(others) == 0 {
		return nil
	}
	both := Marks{}
	maps.Copy(both, m)
	maps.Copy(both, others)
	return both
}

// Patch returns a merge patch that writes them, if the object is still at a version.
func (m Marks) Patch(resourceVersion string) *unstructured.Unstructured {
	labels, annotations := map[string]any{}, map[string]any{}
	for key, value := range m {
		if key == HeldLabel {
			labels[key] = value
		} else {
			annotations[key] = value
		}
	}
	return &unstructured.Unstructured{Object: map[string]any{"metadata": map[string]any{"resourceVersion": resourceVersion, "labels": labels, "annotations": annotations}}}
}

// Undo returns the marks that put an object back as it is now.
func (m Marks) Undo(object metav1.Object) Marks {
	before := Marks{}
	for key := range m {
		values := object.GetAnnotations()
		before[key] = nil
		if key == HeldLabel {
			values = object.GetLabels()
		}
		if value, set := values[key]; set {
			before[key] = &value
		}
	}
	return before
}

// Reconcile corrects a record that a rollback has removed or brought back, by the hold that the instance really has.
func (r Record) Reconcile(i Instance) Record {
	if r.Frozen != nil && r.Stands(ptr.Deref(i.Count, 1)) {
		return r // a hold has the base that the freeze keeps, and only the record has the one that is due
	}
	if zero := ptr.Deref(i.Count, 1) == 0; zero && (i.HeldBy != "" || r.Pending()) {
		r.Base, r.Written = new(i.Own(ptr.Deref(r.Base, 0))), i.Count
	}
	return r
}

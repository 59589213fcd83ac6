package replicas

import (
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
)

// The annotations of a hold. Users set the first, and the writer sets the others in the same patch as the count.
const (
	IgnoreAnnotation     = "dependency-watchdog.gardener.cloud/ignore-scaling"
	SavedAnnotation      = "dependency-watchdog.gardener.cloud/replicas"
	ProtectionAnnotation = "dependency-watchdog.gardener.cloud/meltdown-protection-active"
	// HeldByAnnotation names the Watchdogs, and tells our hold from anybody else's zero.
	HeldByAnnotation = "tideway.io/held-by"
)

// Instance is a workload as it is in one cluster.
type Instance struct {
	UID             types.UID
	ResourceVersion string
	// Count is nil if the object has none.
	Count        *int32
	FirstOrdinal int32

	HeldBy, Saved string
	Ignored       bool
}

// InstanceOf takes the field behind the kind's scale subresource.
func InstanceOf(object *unstructured.Unstructured, replicasPath []string) Instance {
	annotation := func(key string) string {
		text, _, _ := unstructured.NestedString(object.Object, "metadata", "annotations", key)
		return text
	}
	i := Instance{UID: object.GetUID(), ResourceVersion: object.GetResourceVersion(), HeldBy: annotation(HeldByAnnotation), Saved: annotation(SavedAnnotation)}
	i.Ignored, _ = strconv.ParseBool(annotation(IgnoreAnnotation)) // what is unreadable means false
	if count, found, _ := unstructured.NestedInt64(object.Object, replicasPath...); found {
		i.Count = new(int32(count))
	}
	first, _, _ := unstructured.NestedInt64(object.Object, "spec", "ordinals", "start")
	i.FirstOrdinal = int32(first)
	return i
}

// Own is the count that the instance would have without our hold. fallback stands in for a saved count that was spoilt.
func (i Instance) Own(fallback int32) int32 {
	if count := ptr.Deref(i.Count, fallback); i.HeldBy == "" || count != 0 {
		return count
	}
	if saved, err := strconv.ParseInt(i.Saved, 10, 32); err == nil && saved >= 0 {
		return int32(saved)
	}
	return fallback
}

// Hold returns whether an instance stays at zero in place of the count that is wanted, and the annotations to set, or
// with nil to remove. by names the Watchdogs that hold it. One that is at zero anyway is left unmarked.
func (i Instance) Hold(wanted int32, by []string) (held bool, annotations map[string]*string) {
	heldBy, saved := strings.Join(by, ","), strconv.Itoa(int(wanted))
	held = len(by) > 0 && !i.Ignored && (wanted > 0 || i.HeldBy != "" || ptr.Deref(i.Count, 0) > 0)
	switch {
	case held && (i.HeldBy != heldBy || i.Saved != saved):
		annotations = map[string]*string{HeldByAnnotation: &heldBy, SavedAnnotation: &saved, ProtectionAnnotation: new("")}
	case !held && i.HeldBy != "":
		annotations = map[string]*string{HeldByAnnotation: nil, ProtectionAnnotation: nil}
	}
	return held, annotations
}

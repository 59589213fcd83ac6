package binding

import (
	"maps"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

func TestAMembersAutoscalerIsBoundedAndPutBack(t *testing.T) {
	hpa := func(spec string) *unstructured.Unstructured {
		return build.Object("{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web, annotations: {}}, spec: {" + spec + "}}")
	}
	annotated := func(annotations, spec string) *unstructured.Unstructured {
		return build.Object("{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {name: web, annotations: {" + annotations + "}}, spec: {" + spec + "}}")
	}
	keda := func(spec string) *unstructured.Unstructured { return annotated("", spec) }
	window := func(least, most int32) []replicas.Limit {
		return []replicas.Limit{{Window: "day", Min: least, Max: most}}
	}
	const (
		twoToTen   = "minReplicas: 2, maxReplicas: 10"
		idle       = "idleReplicaCount: 0, minReplicaCount: 2, maxReplicaCount: 10"
		paused     = `autoscaling.keda.sh/paused: "true"`
		pausedAt3  = `autoscaling.keda.sh/paused-replicas: "3"`
		pausedAt20 = `autoscaling.keda.sh/paused-replicas: "20"`
	)
	zero, one, five, fifty := new(int32(0)), new(int32(1)), new(int32(5)), new(int32(50))
	for name, c := range map[string]struct {
		bounds    memberBounds
		own, want *unstructured.Unstructured
	}{
		"a pin is both bounds of an HPA":           {memberBounds{pinned: 20}, hpa(twoToTen), hpa("minReplicas: 20, maxReplicas: 20")},
		"also below its minimum":                   {memberBounds{pinned: 1}, hpa(twoToTen), hpa("minReplicas: 1, maxReplicas: 1")},
		"an expired pin lets it grow":              {memberBounds{pinned: 4, pinIsFloor: true, frozen: five}, hpa(twoToTen), hpa("minReplicas: 5, maxReplicas: 10")},
		"and keeps a count above its maximum":      {memberBounds{pinned: 20, pinIsFloor: true}, hpa(twoToTen), hpa("minReplicas: 20, maxReplicas: 20")},
		"a sleep leaves it alone":                  {memberBounds{stopped: true}, hpa(twoToTen), hpa(twoToTen)},
		"a freeze raises its minimum":              {memberBounds{frozen: five}, hpa(twoToTen), hpa("minReplicas: 5, maxReplicas: 10")},
		"and never lowers it":                      {memberBounds{frozen: one}, hpa(twoToTen), hpa(twoToTen)},
		"one of all changes fixes both":            {memberBounds{frozen: five, frozenAll: true}, hpa(twoToTen), hpa("minReplicas: 5, maxReplicas: 5")},
		"a maximum that a person lowered beats it": {memberBounds{frozen: fifty}, hpa(twoToTen), hpa("minReplicas: 10, maxReplicas: 10")},
		"an HPA that is off stays as it is":        {memberBounds{frozen: zero, frozenAll: true}, hpa(twoToTen), hpa(twoToTen)},
		"as does one of an unknown count":          {memberBounds{frozenAll: true}, hpa(twoToTen), hpa(twoToTen)},

		"a pin pauses KEDA at its count":       {memberBounds{pinned: 20}, keda(idle), annotated(pausedAt20, idle)},
		"over the user's own pause":            {memberBounds{pinned: 20}, annotated(pausedAt3, idle), annotated(pausedAt20, idle)},
		"which an expired pin keeps back too":  {memberBounds{pinned: 20, pinIsFloor: true}, annotated(pausedAt3, idle), annotated(pausedAt20, idle)},
		"a sleep pauses it without a count":    {memberBounds{stopped: true}, annotated(pausedAt3, idle), annotated(paused, idle)},
		"a window bounds its defaults":         {memberBounds{windows: window(3, 6)}, keda(""), keda("minReplicaCount: 3, maxReplicaCount: 6")},
		"also the maximum":                     {memberBounds{windows: window(200, 0)}, keda(""), keda("minReplicaCount: 200, maxReplicaCount: 200")},
		"a ceiling lets it idle":               {memberBounds{windows: window(0, 1)}, keda(idle), keda("idleReplicaCount: 0, minReplicaCount: 1, maxReplicaCount: 1")},
		"a floor below its minimum does not":   {memberBounds{windows: window(1, 0)}, keda(idle), keda("minReplicaCount: 2, maxReplicaCount: 10")},
		"nor does a freeze":                    {memberBounds{frozen: five}, keda(idle), keda("minReplicaCount: 5, maxReplicaCount: 10")},
		"it may wake under a freeze":           {memberBounds{frozen: zero}, keda(idle), keda(idle)},
		"but not under one of all changes":     {memberBounds{frozen: zero, frozenAll: true}, keda(idle), annotated(paused, idle)},
		"unless a person has given it a floor": {memberBounds{frozen: zero, frozenAll: true}, keda("minReplicaCount: 2"), keda("minReplicaCount: 2")},
	} {
		t.Run(name, func(t *testing.T) {
			object := c.own.DeepCopy()
			lowered, err := c.bounds.apply(object)
			if diff := cmp.Diff(c.want, object); diff != "" || err != nil {
				t.Fatalf("error %v, and -want +got:\n%s", err, diff)
			}
			if lowered != (render.Lowered{}) {
				annotations := object.GetAnnotations()
				annotations[render.LoweredAnnotation] = lowered.String()
				object.SetAnnotations(annotations)
			}
			err = render.Raise(object, nil)
			if diff := cmp.Diff(c.own, object); diff != "" || err != nil {
				t.Errorf("after it is put back: error %v, and -want +got:\n%s", err, diff)
			}
		})
	}
}

func TestAFreezeKeepsTheHighestCountThatEachMemberHasReported(t *testing.T) {
	freeze := func(h *hub) *hub {
		h.freezes = []replicas.Freeze{{Source: "ScalingFreeze incident", Until: noon.Add(time.Hour)}}
		return h.settle()
	}
	for name, c := range map[string]struct {
		steps func(*hub)
		want  map[string]int32
	}{
		"none without a freeze":         {func(*hub) {}, nil},
		"the counts at its start":       {func(h *hub) { freeze(h) }, map[string]int32{"a": 5, "b": 2}},
		"an increase":                   {func(h *hub) { freeze(h).ownCount(web, "b", 7).settle() }, map[string]int32{"a": 5, "b": 7}},
		"no decrease":                   {func(h *hub) { freeze(h).ownCount(web, "a", 1).restart().settle() }, map[string]int32{"a": 5, "b": 2}},
		"that of a member that is lost": {func(h *hub) { freeze(h).down("a").restart().settle() }, map[string]int32{"a": 5, "b": 2}},
		"none of one that was silent":   {func(h *hub) { freeze(h.down("a")) }, map[string]int32{"b": 2}},
		"none after its end":            {func(h *hub) { freeze(h).after(time.Hour).settle() }, nil},
		"none without an autoscaler":    {func(h *hub) { freeze(h).autoscaler(false).settle() }, nil},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHub(t).policy(web, evenly).create(web, "spec: {replicas: 4}").autoscaler(true).settle()
			c.steps(h.ownCount(web, "a", 5).settle())
			record, err := bindings.ReadRecord(h.BindingOf(web))
			if err != nil || !maps.Equal(record.Frozen, c.want) {
				t.Errorf("it keeps %v (error: %v), want %v", record.Frozen, err, c.want)
			}
		})
	}
}

// A freeze brings a decision only on the templates whose last one has read the freezes.
func TestAPlainWorkloadDoesNotReadTheFreezes(t *testing.T) {
	h := newHub(t).policy(web, evenly).create(web, "spec: {replicas: 4}").settle().scale(web, 6).settle()
	if h.freezeReads > 0 {
		t.Errorf("they were read %d times", h.freezeReads)
	}
	if h.autoscaler(true).settle().freezeReads == 0 {
		t.Error("they were not read for a workload with an autoscaler")
	}
}

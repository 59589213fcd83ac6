package binding

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/podspec"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
	"github.com/tideway-io/tideway/pkg/internal/model/record"
	"github.com/tideway-io/tideway/pkg/internal/model/targets"
)

const (
	retaining  = `metadata: {labels: {resourcetemplate.karmada.io/retain-replicas: "true"}}, `
	withClaims = "spec: {replicas: 2, template: {spec: {containers: [{name: app}]}}, volumeClaimTemplates: [{metadata: {name: data}}]}"
)

// window has a ScalingPlan bound web, or with no bounds ends that.
func (h *hub) window(bounds string) *hub {
	h.surroundings.ScalingPlans = nil
	if bounds != "" {
		h.surroundings.ScalingPlans = []windows.Plan{build.YAML[windows.Plan](`{metadata: {namespace: shop, name: hours}, status: {
			targets: [{apiVersion: apps/v1, kind: Deployment, name: web, level: 0}], levels: [{level: 0, window: night, ` + bounds + "}]}}")}
	}
	return h
}

// autoscaler gives web a HorizontalPodAutoscaler that is propagated, or takes that away.
func (h *hub) autoscaler(exists bool) *hub {
	h.surroundings.Autoscalers = nil
	if exists {
		h.surroundings.Autoscalers = targets.FromHPAs([]autoscalingv2.HorizontalPodAutoscaler{build.YAML[autoscalingv2.HorizontalPodAutoscaler](
			"{metadata: {namespace: shop, name: web, annotations: {clusterpropagationpolicy.karmada.io/name: all}}}")})
	}
	return h
}

func TestWindows(t *testing.T) {
	const unreadable = `{metadata: {annotations: {tideway.io/replicas: "?"}}}`
	cases{
		"bound a count that a pipeline has put back": {func(h *hub) { h.window("maxReplicas: 2").settle() }, want{held: "a=1 b=1"}},
		"raise one":                {func(h *hub) { h.window("minReplicas: 6").settle() }, want{held: "a=3 b=3"}},
		"a sleep keeps the copies": {func(h *hub) { h.window("sleep: true").settle() }, want{held: "a=0 b=0"}},
		"which wake though they have begun to keep their counts meanwhile": {
			func(h *hub) { h.window("sleep: true").settle().autoscaler(true).settle().window("").settle() }, want{held: "a=2 b=2"}},
		"which get their shares back even if nothing fits": {
			func(h *hub) {
				h.window("sleep: true").settle().restart().policy(web, onlyIn("z", evenly)).window("").settle()
			},
			want{held: "a=2 b=2", failure: workv1alpha2.ReasonNoClusterFit}},
		"a template whose own record is unreadable gets no count from one": {
			func(h *hub) { h.edit(web, unreadable).window("maxReplicas: 2").settle() },
			want{orders: "a:freeze(UnreadableRecord) b:freeze(UnreadableRecord)", failure: record.Reason, event: record.Reason}},
		"without one that record does not matter here": {func(h *hub) { h.edit(web, unreadable).scale(web, 6).settle() }, want{held: "a=3 b=3"}},
	}.check(t, runningEvenly)
}

func TestAGuardedCopySaysWhatToRestoreUntilItIsRaised(t *testing.T) {
	h := newHub(t)
	runningEvenly(h)
	h.surroundings.Watched = true
	h.window("sleep: true").settle().window("").pass(web)
	if m := h.plans[web].Targets["a"].Manifest; !strings.Contains(string(m.JSON()), `"tideway.io/lowered":"{\"version\":1,\"replicas\":2}"`) {
		t.Errorf("at zero after the window, the manifest is %s", m.JSON())
	}
	if !slices.Contains(h.last.Follow, web) {
		t.Errorf("the decision does not follow the copy's reports")
	}
	if m := h.ownCount(web, "a", 2).pass(web).plans[web].Targets["a"].Manifest; m.Lowers {
		t.Errorf("at its share again, the manifest is %s", m.JSON())
	}
}

func TestWhenAFrozenCopyIsRestored(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*hub)
		want   bool
	}{
		"at once without a policy":            {func(h *hub) { h.noPolicy(web) }, true},
		"not in a sleep under one that waits": {func(h *hub) { h.policy(web, "dependentOverrides: [x], "+evenly) }, false},
		"but after it":                        {func(h *hub) { h.policy(web, "dependentOverrides: [x], "+evenly).window("") }, true},
		"not while the user has suspended it": {func(h *hub) { h.policy(web, "suspension: {dispatching: true}, "+evenly).window("") }, false},
		"nor while its record cannot be used": {func(h *hub) { h.setRecord(web, "?").window("") }, false},
	} {
		h := newHub(t)
		runningEvenly(h)
		c.change(h.window("sleep: true").settle())
		if target := h.pass(web).plans[web].Targets["a"]; target.Action != delivery.Freeze || target.UndoWindows != c.want {
			t.Errorf("%s: got %+v", name, target)
		}
	}
}

func TestMembersThatKeepTheirCounts(t *testing.T) {
	cases{
		"are not scaled by the hub":                {func(h *hub) { h.scale(web, 6).settle() }, want{held: "a=2 b=7"}},
		"lose no grown copy to a low count":        {func(h *hub) { h.scale(web, 1).settle() }, want{held: "a=2 b=7"}},
		"nor after a restart":                      {func(h *hub) { h.restart().scale(web, 1).settle() }, want{held: "a=2 b=7"}},
		"take over the count of one that fails":    {func(h *hub) { h.down("b").restart().taint("b", corev1.TaintEffectNoExecute).settle() }, want{held: "a=9 b=7"}},
		"and of one that leaves":                   {func(h *hub) { h.unjoin("b", true).settle() }, want{held: "a=9"}},
		"and then choose for themselves again":     {func(h *hub) { h.unjoin("b", true).settle().ownCount(web, "a", 3).settle() }, want{held: "a=3"}},
		"get a warning when a placement drops one": {func(h *hub) { h.policy(web, inA).settle() }, want{event: "RetainedCopyRemoved"}},
	}.check(t, func(h *hub) {
		h.policy(web, evenly).create(web, retaining+fourPods).settle().ownCount(web, "b", 7).settle()
	})
}

func TestDividingEndsThoughAMemberKeepsItsCountAtZero(t *testing.T) {
	h := newHub(t)
	h.policy(web, "placement: {clusterAffinity: {clusterNames: [a, b]}}").create(web, retaining+fourPods).settle()
	h.ownCount(web, "a", 0).settle().policy(web, evenly).settle()
	if moving := h.plans[web].Origin.Moving; len(moving) > 0 {
		t.Errorf("it still waits: %s", moving)
	}
}

func TestTheLabelForAutoscalers(t *testing.T) {
	const applied = `{metadata: {annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"resourcetemplate.karmada.io/retain-replicas":"true"}'}}}`
	for name, c := range map[string]struct {
		change   func(*hub)
		retains  bool
		replicas int32
	}{
		"is there while one is propagated":                   {nothing, true, 4},
		"comes back if a manifest drops it":                  {func(h *hub) { h.edit(web, "{metadata: {labels: null}}") }, true, 4},
		"goes with the last, and leaves the members' count":  {func(h *hub) { h.autoscaler(false) }, false, 9},
		"also after a restart":                               {func(h *hub) { h.autoscaler(false).restart() }, false, 9},
		"stays if the user has put it in their own manifest": {func(h *hub) { h.edit(web, applied).autoscaler(false) }, true, 4},
		"and while the base cannot be read": {
			func(h *hub) { h.edit(web, `{metadata: {annotations: {tideway.io/replicas: "?"}}}`).autoscaler(false) }, true, 4},
	} {
		h := newHub(t).autoscaler(true)
		runningEvenly(h)
		c.change(h.ownCount(web, "b", 7).settle())
		template := h.settle().objects[web]
		if count := *render.Totals(template, []string{"spec", "replicas"}).Replicas; render.Retains(template) != c.retains || count != c.replicas {
			t.Errorf("%s: got %d, and the labels %v", name, count, template.GetLabels())
		}
	}
}

func TestAWorkloadWithClaims(t *testing.T) {
	unreadable := func(h *hub) *hub {
		h.remove(db).settle().lastPlacement.Data[bindings.LastPlacementKey] = "?"
		return h.create(db, withClaims).settle()
	}
	cases{
		"returns to them from zero":        {func(h *hub) { h.scale(db, 0).settle().scale(db, 2).settle() }, want{of: db, held: "a=2"}},
		"and when it is made again":        {func(h *hub) { h.remove(db).settle().restart().create(db, withClaims).settle() }, want{of: db, held: "a=2", event: "ReturnedToVolumeClaims"}},
		"even before the old one has gone": {func(h *hub) { h.create(db, withClaims).settle() }, want{of: db, held: "a=2", event: "ReturnedToVolumeClaims"}},
		"but not under another placement": {
			func(h *hub) { h.remove(db).settle().policy(db, inB).create(db, withClaims).settle() }, want{of: db, held: "b=2", event: "VolumeClaimsLeftBehind"}},
		"is warned of a move": {func(h *hub) { h.policy(db, inB).settle() }, want{of: db, held: "b=2", event: "VolumeClaimsLeftBehind"}},
		"starts nowhere while its last placement cannot be read": {
			func(h *hub) { unreadable(h) }, want{of: db, held: "none", failure: record.Reason, event: record.Reason}},
		"and anywhere once that is deleted": {
			func(h *hub) {
				unreadable(h).lastPlacement = nil
				h.settle()
			}, want{of: db, held: "a=1 b=1"}},
	}.check(t, func(h *hub) {
		h.taint("b", corev1.TaintEffectNoSchedule).policy(db, evenly).create(db, withClaims).settle().taint("b")
	})
}

func TestAGiverKeepsItsClaimsUntilItsPodsHaveGone(t *testing.T) {
	h := newHub(t).policy(db, inA).create(db, withClaims).edit(db, "{spec: {persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}}}").settle()
	deletesClaims := func() bool {
		object := &unstructured.Unstructured{}
		_ = object.UnmarshalJSON(h.plans[db].Targets["a"].Manifest.JSON())
		return podspec.DeletesClaims(object, podspec.WhenScaled)
	}
	h.slow.Insert("a") // so nothing waits for b
	before := h.settle().plans[db]
	h.policy(db, evenly).pass(db)
	// The answer to that write was lost.
	h.plans[db] = before
	h.pass(db)
	if deletesClaims() {
		t.Error("the move deletes claims")
	}
	h.restart().pass(db)
	if deletesClaims() {
		t.Error("the move deletes claims after a restart")
	}
	h.settle().expect(want{of: db, held: "a=1 b=1"})
	if !deletesClaims() {
		t.Error("the template's whenScaled does not apply again")
	}
}

func TestHasGiven(t *testing.T) {
	for name, c := range map[string]struct {
		action      delivery.Action
		state       delivery.State
		count, pods int32
		want        bool
	}{
		"at its share":                  {delivery.Apply, delivery.Applied, 2, 2, true},
		"with a pod that has yet to go": {delivery.Apply, delivery.Applied, 2, 3, false},
		"waiting for a drain":           {delivery.Apply, delivery.Waiting, 4, 4, false},
		"frozen before its drain ended": {delivery.Freeze, delivery.Applied, 4, 4, false},
	} {
		held := &delivery.Copy{Generation: 1, Status: fmt.Appendf(nil, `{"observedGeneration":1,"replicas":%d}`, c.pods)}
		held.Count = &c.count
		report := delivery.Report{State: c.state, Fresh: true, Copy: held}
		if got := hasGiven(model.Kind{}, delivery.Target{Action: c.action, Share: 2}, report); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

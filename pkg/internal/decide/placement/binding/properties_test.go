package binding

import (
	"maps"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"pgregory.net/rapid"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/build/property"
)

// step is one thing that a user, a member or time does, or a part of the hub's answer to it.
func step(t *rapid.T, h *hub) {
	cluster := rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "cluster")
	placements := []string{evenly, byRoom, inA, inB, nowhere, aThenB}
	extras := []string{"", withDeps, "preserveResourcesOnDeletion: true, ", "failover: {cluster: {purgeMode: Directly}}, " + withDeps, "activationPreference: Lazy, "}
	templates := []string{fourPods, usingBoth, retaining + fourPods}
	bound := func(change func(model.Ref) *hub) func() {
		return func() {
			if h.BindingOf(web) != nil {
				change(web)
			}
		}
	}
	steps := map[string]func(){
		"policy": func() {
			h.policy(web, rapid.SampledFrom(extras).Draw(t, "extra")+rapid.SampledFrom(placements).Draw(t, "placement"))
		},
		"no policy": func() { h.noPolicy(web) },
		"create":    func() { h.create(web, rapid.SampledFrom(templates).Draw(t, "template")) },
		"remove":    func() { h.remove(web) },
		"scale": func() {
			if h.objects[web] != nil {
				h.scale(web, rapid.IntRange(0, 7).Draw(t, "count"))
			}
		},
		"window":         func() { h.window(rapid.SampledFrom([]string{"", "sleep: true", "maxReplicas: 2"}).Draw(t, "bounds")) },
		"delete binding": bound(h.deleteBinding),
		"lose binding":   bound(h.loseBinding),
		"down":           func() { h.down(cluster) },
		"up":             func() { h.up(cluster).taint(cluster) },
		"taint":          func() { h.taint(cluster, corev1.TaintEffectNoExecute) },
		"wait":           func() { h.after(11 * time.Minute) },
		"restart":        func() { h.restart() },
		"pass":           func() { h.pass(web) },
		"deliver":        func() { h.deliver() },
		"settle":         func() { h.settle() },
	}
	steps[rapid.SampledFrom(slices.Sorted(maps.Keys(steps))).Draw(t, "step")]()
}

func afterRandomSteps(t *rapid.T) *hub {
	h := newHub(t)
	h.unchecked = true
	h.join("c").create(settings, "").create(data, "").policy(web, withDeps+evenly).create(web, usingBoth).settle()
	for range rapid.IntRange(1, 12).Draw(t, "steps") {
		step(t, h)
	}
	return h
}

func TestDecidingAgainOnTheCommittedOutcomeWritesNothing(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		h := afterRandomSteps(t)
		h.unchecked = false
		for _, ref := range []model.Ref{web, settings} {
			before := h.plans[ref]
			if !h.pass(ref).last.AppliesPolicy {
				continue // a binding that ends or is replaced takes several passes
			}
			// The plan is put back, as if the answer to the write had been lost, so the members have nothing new to say.
			orders := h.orders(ref)
			h.plans[ref] = before
			h.watch().pass(ref)
			if h.writes > 0 || h.orders(ref) != orders {
				t.Fatalf("%s had the orders %s, and then %s after %d more writes: %+v", ref, orders, h.orders(ref), h.writes, h.BindingOf(ref).Annotations)
			}
		}
	})
}

func TestARestartOfASettledHubChangesNothing(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		h := afterRandomSteps(t).up("a").up("b").up("c").settle()
		describe := func() string { return h.orders(web) + ", " + h.orders(settings) + ", " + h.orders(data) }
		before := describe()
		h.watch().restart().settle()
		if h.writes > 0 || describe() != before {
			t.Fatalf("the orders were %s, and are %s after %d writes", before, describe(), h.writes)
		}
	})
}

func TestAClaimIsNeverDeletedWhileItsTemplateExists(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		h := afterRandomSteps(t)
		for range 3 {
			h.pass(web).pass(data).deliver()
			for cluster, target := range ptr.Deref(h.plans[data], delivery.Plan{}).Targets {
				if target.Deletes() {
					t.Fatalf("it is deleted in %s: %s", cluster, h.orders(data))
				}
			}
		}
	})
}

package binding

import (
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
)

const usingBoth = `spec: {replicas: 2, template: {spec: {containers: [{name: app}],
	volumes: [{name: a, configMap: {name: settings}}, {name: b, persistentVolumeClaim: {claimName: data}}]}}}`

func TestDependenciesComeFirst(t *testing.T) {
	cases{
		"the workload waits for them": {
			func(h *hub) { h.create(settings, "").pass(web).pass(settings).pass(web) }, want{orders: "a:freeze(DependencyPending)"}},
		"also for one that the hub's watch has yet to bring": {
			func(h *hub) {
				h.behind = settings
				h.pass(web).scale(web, 3).settle()
			},
			want{orders: "a:freeze(DependencyPending)"}},
		"even if the pass that listed it made no plan": {
			func(h *hub) {
				h.edit(web, "{spec: {template: {spec: {volumes: null}}}}").settle()
				before := h.plans[web]
				h.behind = settings
				h.edit(web, usingBoth).pass(web)
				h.plans[web] = before
				h.pass(web)
			},
			want{orders: "a:freeze(DependencyPending)"}},
		"and then follows": {func(h *hub) { h.create(settings, "").settle() }, want{held: "a=2", event: "GetDependenciesSucceed"}},
		"one that the hub does not have holds nothing up": {func(h *hub) { h.pass(web) }, want{orders: "a=2"}},
		"nor does one that is skipped": {
			func(h *hub) {
				h.create(settings, "metadata: {labels: {resourcetemplate.karmada.io/claimed-by: me}}").settle()
			},
			want{held: "a=2", bindings: "web-deployment"}},
	}.check(t, func(h *hub) { h.policy(web, withDeps+inA).create(web, usingBoth) })
}

func TestAMissingDependencyCostsOneBarrier(t *testing.T) {
	h := newHub(t).policy(web, withDeps+inA).create(web, usingBoth).settle()
	var barriers []Barrier
	for _, ask := range h.asked {
		barriers = append(barriers, ask.Barriers...)
	}
	if diff := gocmp.Diff([]Barrier{h.memory.ConfirmedAllowed, {Template: settings, Optional: true}, {Template: data, Optional: true}}, barriers); diff != "" {
		t.Error(diff)
	}
}

func TestDependenciesLeaveLast(t *testing.T) {
	const noVolumes = "{spec: {template: {spec: {volumes: null}}}}"
	cases{
		"they move with their user": {func(h *hub) { h.policy(web, withDeps+inB).settle() }, want{of: settings, held: "b"}},
		"but stay while it may have a copy": {
			func(h *hub) { h.down("a").policy(web, withDeps+inB).settle().restart().settle() }, want{of: settings, orders: "a b"}},
		"a claim is kept": {func(h *hub) { h.policy(web, withDeps+inB).settle() }, want{of: data, orders: "a:keep(LastUserLeft) b"}},
		"until its own template goes": {
			func(h *hub) { h.remove(web).settle().remove(data).settle() }, want{of: data, held: "none"}},
		"they go when it is deleted":       {func(h *hub) { h.remove(web).settle() }, want{of: settings, held: "none"}},
		"and when it no longer names them": {func(h *hub) { h.edit(web, noVolumes).settle() }, want{of: settings, held: "none"}},
		"though only once every member has that": {
			func(h *hub) { h.down("a").edit(web, noVolumes).settle() }, want{of: settings, orders: "a"}},
		"they are released with a workload that is preserved": {
			func(h *hub) {
				h.policy(web, "preserveResourcesOnDeletion: true, "+withDeps+inA).settle().remove(web).pass(web).pass(web).deliver()
				h.pass(web).pass(settings)
			}, want{of: settings, orders: "a:release(LastUserLeft)"}},
		"they stay while their user's binding is made again": {
			func(h *hub) { h.deleteBinding(web).pass(web).pass(settings) }, want{of: settings, orders: "a"}},
		"and while it is lost":            {func(h *hub) { h.loseBinding(web).restart().pass(settings) }, want{of: settings, orders: "a"}},
		"and when it has lost its policy": {func(h *hub) { h.noPolicy(web).settle() }, want{of: settings, orders: "a"}},
		"and when its script for them fails": {
			func(h *hub) {
				h.failingScript("dependencyInterpretation", "GetDependencies", "broken").pass(web).pass(settings)
			},
			want{of: settings, orders: "a", event: "GetDependenciesFailed"}},
		"and when its record cannot be read, even where only that had it": {
			func(h *hub) {
				h.slow.Insert("b")
				h.policy(web, withDeps+inB).settle().setRecord(web, "?").settle()
			}, want{of: settings, orders: "a b"}},
		"one with a policy of its own is in both places": {func(h *hub) { h.policy(settings, inB).settle() }, want{of: settings, held: "a b"}},
		"and goes on following when that policy goes": {
			func(h *hub) { h.policy(settings, inB).settle().noPolicy(settings).settle() }, want{of: settings, orders: "a b:freeze(NoPolicy)"}},
		"users that disagree get a warning": {
			func(h *hub) {
				h.policy(db, "conflictResolution: Overwrite, "+withDeps+inB).create(db, usingBoth).settle()
			},
			want{of: settings, held: "a b", event: "DependencyPolicyConflict"}},
	}.check(t, func(h *hub) {
		h.policy(web, withDeps+inA).create(settings, "").create(data, "").create(web, usingBoth).settle()
	})
}

func TestADependencyThatCameDuringAFreezeIsStillWaitedFor(t *testing.T) {
	h := newHub(t).policy(web, withDeps+inA).create(web, usingBoth)
	h.behind = settings
	h.pass(web).noPolicy(web).pass(web).policy(web, withDeps+inA).pass(web).expect(want{orders: "a:freeze(DependencyPending)"})
}

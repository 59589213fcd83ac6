package binding

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/interpreter"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/override"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
	"github.com/tideway-io/tideway/pkg/internal/model/record"
)

// Parts of policies and templates.
const (
	evenly   = "placement: {replicaScheduling: {replicaSchedulingType: Divided, replicaDivisionPreference: Weighted}}"
	byRoom   = "placement: {replicaScheduling: {replicaSchedulingType: Divided, replicaDivisionPreference: Aggregated}}"
	inA      = "placement: {clusterAffinity: {clusterNames: [a]}}"
	inB      = "placement: {clusterAffinity: {clusterNames: [b]}}"
	nowhere  = "placement: {clusterAffinity: {clusterNames: [z]}}"
	aThenB   = "placement: {clusterAffinities: [{affinityName: first, clusterNames: [a]}, {affinityName: second, clusterNames: [b]}]}"
	withDeps = "propagateDeps: true, "

	fourPods = "spec: {replicas: 4, template: {spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}}"
)

// onlyIn narrows a placement to one cluster.
func onlyIn(cluster, placement string) string {
	return strings.Replace(placement, "{", "{clusterAffinity: {clusterNames: ["+cluster+"]}, ", 1)
}

// want is how a case ends. What it leaves empty is not checked.
type want struct {
	// of is the template that the rest is about. It is web if it is empty.
	of           model.Ref
	orders, held string
	// bindings are the names of all.
	bindings string
	// failure and remark are reasons in the plan's origin.
	failure string
	remark  model.Reason
	// event has been emitted since the hub's last watch. With quiet, nothing has been emitted or written since.
	event string
	quiet bool
}

type cases map[string]struct {
	run  func(*hub)
	want want
}

// check runs each case on a hub that start has prepared.
func (all cases) check(t *testing.T, start func(*hub)) {
	for name, c := range all {
		t.Run(name, func(t *testing.T) {
			h := newHub(t)
			start(h)
			c.run(h.watch())
			h.expect(c.want)
		})
	}
}

func (h *hub) expect(w want) {
	h.t.Helper()
	ref := cmp.Or(w.of, web)
	origin := Delivery{Plan: h.plans[ref]}.origin()
	for what, pair := range map[string][2]string{
		"the orders are":   {h.orders(ref), w.orders},
		"the copies are":   {h.held(ref), w.held},
		"the bindings are": {cmp.Or(strings.Join(slices.Sorted(maps.Keys(h.bindings)), " "), "none"), w.bindings},
		"the failure is":   {ptr.Deref(origin.Failure, placement.Failure{Reason: "none"}).Reason, w.failure},
	} {
		if pair[1] != "" && pair[0] != pair[1] {
			h.t.Fatalf("%s %q, want %q", what, pair[0], pair[1])
		}
	}
	if w.remark != "" && !slices.ContainsFunc(origin.Remark, func(wait model.Wait) bool { return wait.Reason == w.remark }) {
		h.t.Fatalf("the remarks are %q, want one for %s", origin.Remark, w.remark)
	}
	if w.event != "" && !slices.Contains(h.events, w.event) {
		h.t.Fatalf("the Events are %v, want %s", h.events, w.event)
	}
	if w.quiet && (h.writes > 0 || len(h.events) > 0) {
		h.t.Fatalf("there were %d writes and the Events %v", h.writes, h.events)
	}
}

func nothing(*hub) {}

// runningEvenly has web at two replicas in each of a and b.
func runningEvenly(h *hub) { h.policy(web, evenly).create(web, fourPods).settle() }

func TestANewTemplate(t *testing.T) {
	cases{
		"stays on the hub without a policy": {
			func(h *hub) { h.create(web, fourPods).pass(web) }, want{orders: "no plan", bindings: "none", quiet: true}},
		"is claimed, bound and planned in one pass": {
			func(h *hub) { h.policy(web, evenly).create(web, fourPods).pass(web) },
			want{orders: "a=2 b=2", bindings: "web-deployment", event: "ApplyPolicySucceed", failure: "none"}},
		"gets a binding that says so if nothing fits": {
			func(h *hub) { h.policy(web, nowhere).create(web, fourPods).settle() },
			want{held: "none", bindings: "web-deployment", failure: workv1alpha2.ReasonNoClusterFit}},
		"waits for an override that its policy depends on": {
			func(h *hub) { h.policy(web, "dependentOverrides: [x], "+evenly).create(web, fourPods).settle() }, want{bindings: "none"}},
		"gets no binding in a namespace that is being deleted": {
			func(h *hub) {
				h.terminating = true
				h.policy(web, evenly).create(web, fourPods).settle()
			}, want{bindings: "none"}},
		"is left alone while a migration holds it": {
			func(h *hub) {
				h.policy(web, evenly).create(web, `metadata: {annotations: {tideway.io/migrating: "true"}}, `+fourPods).settle()
			}, want{bindings: "none", quiet: true}},
		"is left to whoever has claimed it": {
			func(h *hub) {
				h.policy(web, evenly).create(web, "metadata: {labels: {resourcetemplate.karmada.io/claimed-by: me}}, "+fourPods).settle()
			}, want{bindings: "none", quiet: true}},
	}.check(t, nothing)
}

func TestABoundTemplate(t *testing.T) {
	cases{
		"costs nothing when idle":       {func(h *hub) { h.settle() }, want{orders: "a=2 b=2", quiet: true}},
		"costs nothing after a restart": {func(h *hub) { h.restart().settle() }, want{orders: "a=2 b=2", quiet: true}},
		"follows its count":             {func(h *hub) { h.scale(web, 6).pass(web) }, want{orders: "a=3 b=3"}},
		"is frozen when its policy goes": {
			func(h *hub) { h.noPolicy(web).scale(web, 6).settle() },
			want{orders: "a:freeze(NoPolicy) b:freeze(NoPolicy)", held: "a=2 b=2", event: "PolicyLost"}},
		"is frozen by a suspension in one cluster": {
			func(h *hub) {
				h.policy(web, "suspension: {dispatchingOnClusters: {clusterNames: [b]}}, "+evenly).scale(web, 6).settle()
			},
			want{orders: "a=3 b:freeze(Suspended)", held: "a=3 b=2"}},
		"is frozen while it is being deleted": {
			func(h *hub) { h.edit(web, `{metadata: {deletionTimestamp: "2027-01-01T00:00:00Z"}}`).settle() },
			want{orders: "a:freeze(TemplateTerminating) b:freeze(TemplateTerminating)"}},
		"keeps its shares when nothing fits": {
			func(h *hub) { h.policy(web, nowhere).settle() }, want{held: "a=2 b=2", failure: workv1alpha2.ReasonNoClusterFit}},
		"cannot be hidden by a migration's annotation": {
			func(h *hub) {
				h.edit(web, `{metadata: {annotations: {tideway.io/migrating: "true"}}, spec: {replicas: 6}}`).settle()
			},
			want{held: "a=3 b=3", event: "AnnotationIgnored"}},
		"is frozen where an override fails, and only there": {
			func(h *hub) {
				h.surroundings.Overrides = []*override.Policy{new(build.YAML[override.Policy](`{metadata: {namespace: shop, name: bad}, spec: {overrideRules: [
					{targetCluster: {clusterNames: [a]}, overriders: {plaintext: [{path: /spec/not/there, operator: remove}]}}]}}`))}
				h.scale(web, 6).settle()
			}, want{orders: "a:freeze(RenderFailed) b=3", event: "ApplyOverridePolicyFailed"}},
		"is frozen when the script for its count fails": {
			func(h *hub) { h.failingScript("replicaResource", "GetReplicas", "GetComponents is not here").pass(web) },
			want{orders: "a:freeze(ScriptFailed) b:freeze(ScriptFailed)", event: "GetReplicasFailed", failure: workv1alpha2.ReasonSchedulerError}},
		"names the script for its components, whatever the error says": {
			func(h *hub) { h.failingScript("componentResource", "GetComponents", "out of time").pass(web) }, want{event: "GetComponentsFailed"}},
	}.check(t, runningEvenly)
}

func (h *hub) failingScript(field, function, message string) *hub {
	h.surroundings.Customizations = []interpreter.Customization{build.YAML[interpreter.Customization](
		"{spec: {target: {apiVersion: apps/v1, kind: Deployment}, customizations: {" + field + ": {luaScript: x}}}}")}
	h.scripts = scripts{function: func() ([]any, error) { return nil, errors.New(message) }}
	return h
}

func TestAScaleCostsOneWriteAndNoQuestion(t *testing.T) {
	h := newHub(t)
	runningEvenly(h)
	h.watch().scale(web, 6).settle()
	if h.writes != 1 || len(h.asked) > 0 || len(h.last.Follow) > 0 || !h.last.WakeAt.IsZero() {
		t.Errorf("%d writes, the questions %+v, and then %+v", h.writes, h.asked, h.last)
	}
}

func TestANewBindingsEventsAndPlanGetItsUID(t *testing.T) {
	h := newHub(t).policy(web, withDeps+inA).create(web, fourPods).pass(web)
	uid := h.BindingOf(web).UID
	about := h.last.Events[len(h.last.Events)-1].About[0]
	if origin := h.plans[web].Origin; origin.BindingUID != uid || origin.BindingGeneration != 1 || about.UID != uid {
		t.Errorf("the binding is %s, the plan is from %+v, and the Event about %+v", uid, origin, about)
	}
}

func TestAPatchThatIsUndoneIsNotSentAgain(t *testing.T) {
	h := newHub(t).policy(web, evenly).create(web, fourPods)
	first := Decide(h.snapshot(web, Answers{}), noon)
	second := Decide(h.snapshot(web, Answers{Patches: []string{string(first.TemplatePatch)}}), noon)
	if first.TemplatePatch == nil || second.TemplatePatch != nil {
		t.Errorf("the patches are %s and %s", first.TemplatePatch, second.TemplatePatch)
	}
}

func TestDepartures(t *testing.T) {
	onlyA := func(b *bindings.Binding) { b.Spec.Clusters = []workv1alpha2.TargetCluster{{Name: "a", Replicas: 4}} }
	cases{
		"a placement drops a cluster": {
			func(h *hub) { h.scale(web, 4).policy(web, inA).down("b").settle() }, want{orders: "a=4 b:delete(PlacementDropped)"}},
		"the cause outlasts a restart": {
			func(h *hub) { h.policy(web, inA).down("b").settle().restart().pass(web) }, want{orders: "a=4 b:delete(PlacementDropped)"}},
		"it ends when the member has confirmed it": {
			func(h *hub) { h.policy(web, inA).down("b").settle().up("b").settle() }, want{orders: "a=4", held: "a=4"}},
		"a giver waits for the receiver's pods": {
			func(h *hub) {
				h.slow.Insert("a")
				h.policy(web, inA).settle()
			}, want{held: "a=4 b=2"}},
		"another scheduler drops one while no hub runs": {
			func(h *hub) {
				h.policy(web, "schedulerName: mine, "+evenly).settle().restart().editBinding(web, onlyA).pass(web)
			},
			want{orders: "a=4 b:delete(UserAsked)"}},
		"an edit of a frozen binding is no cause": {
			func(h *hub) { h.noPolicy(web).settle().editBinding(web, onlyA).settle() }, want{orders: "a:freeze(NoPolicy) b:keep()", held: "a=2 b=2"}},
		"and a later placement gives the kept copy none": {
			func(h *hub) { h.noPolicy(web).settle().editBinding(web, onlyA).settle().policy(web, inA).settle() }, want{orders: "a=4 b:keep()"}},
		"a cluster that is only in the plan in force is not deleted from": {
			func(h *hub) {
				h.join("c").plans[web].Targets["c"] = h.plans[web].Targets["a"]
				h.pass(web)
			}, want{orders: "a=2 b=2"}},
		"a cluster that leaves takes its copy with it": {
			func(h *hub) { h.unjoin("a", false).settle() }, want{orders: "b=4", held: "a=2 b=4"}},
		"unless the user asks otherwise": {
			func(h *hub) { h.unjoin("b", true).pass(web) }, want{orders: "a=4 b:delete(UserAsked)"}},
		"nothing waits for one that leaves and is down": {
			func(h *hub) { h.down("b").unjoin("b", true).pass(web) }, want{orders: "a=4"}},
	}.check(t, runningEvenly)
}

func TestADeletedTemplate(t *testing.T) {
	orphan := func(b *bindings.Binding) { b.OwnerReferences = nil }
	cases{
		"takes its copies and its binding with it": {
			func(h *hub) { h.remove(web).settle() }, want{orders: "no plan", held: "none", bindings: "none"}},
		"keeps its binding for a member that is down": {
			func(h *hub) { h.down("b").remove(web).settle().restart().settle() },
			want{orders: "a:delete(TemplateDeleted) b:delete(TemplateDeleted)", held: "b=2", bindings: "web-deployment"}},
		"releases copies that are to be preserved": {
			func(h *hub) {
				h.policy(web, "preserveResourcesOnDeletion: true, "+evenly).settle().remove(web).pass(web).pass(web)
			},
			want{orders: "a:release(TemplateDeleted) b:release(TemplateDeleted)"}},
		"releases them after an orphaning delete, but for one that was to go anyway": {
			func(h *hub) {
				h.down("b").policy(web, inA).settle().editBinding(web, orphan).remove(web).pass(web).pass(web)
			},
			want{orders: "a:release(TemplateDeleted) b:delete(PlacementDropped)"}},
		"makes way for a new one of its name": {
			func(h *hub) { h.create(web, "spec: {replicas: 2}").settle() }, want{held: "a=1 b=1", bindings: "web-deployment"}},
		"hands a dead member over to the new one, through any restart": {
			func(h *hub) {
				h.down("b").create(web, "spec: {replicas: 2}").pass(web).pass(web).deliver()
				h.pass(web).restart().pass(web).restart().settle()
			}, want{orders: "a=2 b:delete(TemplateDeleted)", bindings: "web-deployment"}},
		"is not inferred from a kind that is not served": {
			func(h *hub) {
				h.unserved = true
				h.settle()
			}, want{orders: "a:freeze(KindNotServed) b:freeze(KindNotServed)"}},
		"unless the hub has seen the deletion": {
			func(h *hub) {
				h.unserved, h.memory.SeenDeleted = true, h.objects[web].GetUID()
				h.settle()
			}, want{held: "none", bindings: "none"}},
		"or the binding is deleted, and no CRD is left": {
			func(h *hub) {
				h.unserved = true
				h.deleteBinding(web).settle()
			}, want{held: "none", bindings: "none"}},
	}.check(t, runningEvenly)
}

func TestOnlyAConfirmedSnapshotDeletes(t *testing.T) {
	h := newHub(t)
	runningEvenly(h)
	unconfirmed := Decide(h.remove(web).snapshot(web, Answers{}), noon)
	if len(unconfirmed.Ask.Barriers) != 1 || unconfirmed.Writes != nil || unconfirmed.Plan != nil {
		t.Fatalf("without a barrier: %+v", unconfirmed)
	}
	passed := Answers{Passed: unconfirmed.Ask.Barriers}
	if confirmed := Decide(h.snapshot(web, passed), noon); len(confirmed.Writes) != 1 || confirmed.Writes[0].Verb != Delete {
		t.Errorf("after it: %+v", confirmed)
	}
	if changed := Decide(h.deleteBinding(web).snapshot(web, passed), noon); !changed.Ask.Any() {
		t.Errorf("a barrier confirms a binding's deletion that came after it: %+v", changed)
	}
}

func TestADeletedOrLostBinding(t *testing.T) {
	// Placed afresh, web would go to b.
	start := func(h *hub) {
		h.taint("b", corev1.TaintEffectNoSchedule).policy(web, evenly).create(web, fourPods).settle().taint("b").taint("a", corev1.TaintEffectNoSchedule)
	}
	same := want{orders: "a=4", held: "a=4", bindings: "web-deployment"}
	cases{
		"is made again from its record": {func(h *hub) { h.deleteBinding(web).settle() }, same},
		"goes by a temporary one":       {func(h *hub) { h.deleteBinding(web).pass(web) }, want{orders: "a=4", bindings: bindings.TemporaryName(web)}},
		"though the hub dies before it has deleted that": {
			func(h *hub) {
				temporary := h.deleteBinding(web).pass(web).BindingOf(web)
				h.pass(web).bindings[temporary.Name] = temporary
				h.restart().settle()
			}, same},
		"freezes the copies while another finalizer keeps it": {
			func(h *hub) {
				h.editBinding(web, func(b *bindings.Binding) { b.Finalizers = append(b.Finalizers, "other") }).deleteBinding(web).settle()
			}, want{orders: "a:freeze(BindingTerminating)", bindings: "web-deployment " + bindings.TemporaryName(web)}},
		"stays in a namespace that is being deleted": {
			func(h *hub) {
				h.terminating = true
				h.deleteBinding(web).settle()
			}, want{orders: "a:freeze(BindingTerminating)", bindings: "web-deployment"}},
		"has the members asked if it was removed by force": {func(h *hub) { h.loseBinding(web).pass(web) }, want{orders: "a:keep() b:keep()", bindings: "none"}},
		"is then made from what they hold":                 {func(h *hub) { h.loseBinding(web).settle() }, same},
		"also after a restart":                             {func(h *hub) { h.loseBinding(web).restart().settle() }, same},
		"keeps their pods during a move that comes at the same time": {
			func(h *hub) {
				h.loseBinding(web).policy(web, inB).pass(web).deliver()
				h.pass(web)
			}, want{orders: "a=4 b=4"}},
		"keeps track of a member that cannot be asked": {
			func(h *hub) { h.loseBinding(web).down("a").restart().settle().up("a").settle() }, want{orders: "a:keep() b=4", held: "a=4 b=4"}},
		"keeps track of the copies if the policy has gone too": {
			func(h *hub) { h.noPolicy(web).settle().loseBinding(web).settle() }, want{orders: "a:keep()", bindings: "web-deployment"}},
	}.check(t, start)
}

func TestLazyPolicies(t *testing.T) {
	const lazy = "activationPreference: Lazy, "
	cases{
		"one that comes after the template waits": {func(h *hub) { h.create(web, fourPods).policy(web, lazy+inA).settle().restart().settle() }, want{bindings: "none"}},
		"until the template is edited":            {func(h *hub) { h.create(web, fourPods).policy(web, lazy+inA).settle().scale(web, 2).settle() }, want{held: "a=2"}},
		"one that comes first does not":           {func(h *hub) { h.policy(web, lazy+inA).create(web, fourPods).settle() }, want{held: "a=4"}},
		"an edit of one waits":                    {func(h *hub) { h.policy(web, lazy+inA).create(web, fourPods).settle().policy(web, lazy+inB).settle() }, want{held: "a=4"}},
		"and takes effect with the template's next": {
			func(h *hub) {
				h.policy(web, lazy+inA).create(web, fourPods).settle().policy(web, lazy+inB).scale(web, 2).settle()
			}, want{held: "b=2"}},
	}.check(t, nothing)

	h := newHub(t).policy(web, lazy+inA).create(web, fourPods).settle().scale(web, 2)
	asked := Decide(h.snapshot(web, Answers{}), noon).Ask.Barriers
	if len(asked) != 1 || asked[0].Policy.Name != "web" {
		t.Fatalf("an edit wakes the template after the barriers %+v", asked)
	}
	if !Decide(h.scale(web, 3).snapshot(web, Answers{Passed: asked}), noon).Ask.Any() {
		t.Error("a barrier confirms the policy for an edit that came after it")
	}
}

func TestNamespaces(t *testing.T) {
	cases{
		"go to every member, with no binding": {func(h *hub) { h.join("c").settle() }, want{of: shop, held: "a b c", bindings: "none"}},
		"are taken back":                      {func(h *hub) { h.remove(shop).settle() }, want{of: shop, held: "none", orders: "no plan"}},
		"also from a member that was down during a restart": {
			func(h *hub) { h.down("b").remove(shop).restart().settle().up("b").settle() }, want{of: shop, held: "none"}},
		"stay in a cluster that has left and joined again": {
			func(h *hub) { h.join("b").remove(shop).pass(shop) }, want{of: shop, orders: "a:delete(TemplateDeleted) b:release(TemplateDeleted)"}},
	}.check(t, func(h *hub) { h.create(shop, "").settle() })
}

func TestARecordThatCannotBeUsed(t *testing.T) {
	frozen := want{orders: "a:freeze(UnreadableRecord) b:freeze(UnreadableRecord)", held: "a=2 b=2", bindings: "web-deployment", failure: record.Reason}
	for name, text := range map[string]string{"unreadable": `{"move":`, "from a later release": `{"version":3}`, "absurd": `{"version":2,"starts":{"a":-5}}`} {
		for then, change := range map[string]func(*hub){
			"a scale":                 func(h *hub) { h.scale(web, 0) },
			"a new placement":         func(h *hub) { h.policy(web, inA) },
			"the template's deletion": func(h *hub) { h.remove(web).deleteBinding(web) },
			"the binding's deletion":  func(h *hub) { h.deleteBinding(web) },
		} {
			t.Run(name+", then "+then, func(t *testing.T) {
				h := newHub(t)
				runningEvenly(h)
				change(h.setRecord(web, text))
				h.watch().settle().expect(frozen)
				if h.writes > 0 || !slices.Equal(h.events, []string{record.Reason}) {
					t.Errorf("there were %d writes and the Events %v", h.writes, h.events)
				}
			})
		}
	}
	cases{
		"no longer freezes once it is removed": {func(h *hub) { h.setRecord(web, "?").scale(web, 6).settle().setRecord(web, "").settle() }, want{held: "a=3 b=3"}},
		"nor then keeps a deleted template's copies": {
			func(h *hub) { h.setRecord(web, "?").remove(web).settle().setRecord(web, "").settle() }, want{held: "none", bindings: "none"}},
	}.check(t, runningEvenly)
}

func TestOnlyAMigrationHoldsATemplate(t *testing.T) {
	const annotated, hidden = `annotations: {tideway.io/migrating: "true"}`, "labels: {resourcetemplate.karmada.io/claimed-by: me}"
	const inherited, claimed = "tideway.io/inherited: new", "clusterpropagationpolicy.karmada.io/name: all"
	with := func(annotations string) *bindings.Binding {
		return new(build.YAML[bindings.Binding]("metadata: {annotations: {" + annotations + "}}"))
	}
	planFor := func(template types.UID) *delivery.Plan {
		return &delivery.Plan{Origin: delivery.Origin{Template: template, Binding: "a-configmap"}}
	}
	for name, c := range map[string]struct {
		metadata string
		binding  *bindings.Binding
		plan     *delivery.Plan
		want     bool
	}{
		"before its binding arrives":        {metadata: annotated, want: true},
		"with the migration's binding":      {metadata: annotated, binding: with(inherited), want: true},
		"skipped, with that binding":        {metadata: hidden, binding: with(inherited), want: true},
		"handed over":                       {binding: with(inherited)},
		"annotated after the hub placed it": {metadata: annotated, binding: with(claimed)},
		"a dependency":                      {metadata: annotated, binding: with("")},
		"annotated again after a migration": {metadata: annotated, binding: with(inherited + ", " + claimed)},
		"hidden after a migration":          {metadata: hidden, binding: with(inherited + ", " + claimed)},
		"while its binding is made again":   {metadata: annotated, plan: planFor("1")},
		"after an earlier one of its name":  {metadata: annotated, plan: planFor("0"), want: true},
	} {
		template := build.Object(`{apiVersion: v1, kind: ConfigMap, metadata: {namespace: shop, name: a, uid: "1", ` + c.metadata + "}}")
		s := &Snapshot{Ref: model.RefOf(template), Template: template, Binding: c.binding, Delivery: Delivery{Plan: c.plan}}
		if got := isMigrating(s, &effects{}); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestKarmadasSharesStandUntilSomethingChanges(t *testing.T) {
	cases{
		"after the handover": {func(h *hub) { h.settle().restart().settle() }, want{held: "a=3 b=1", remark: ReasonPlacementFallsShort}},
		"a new count":        {func(h *hub) { h.settle().scale(web, 6).settle() }, want{held: "a=3 b=3"}},
	}.check(t, func(h *hub) {
		runningEvenly(h)
		h.editBinding(web, func(b *bindings.Binding) {
			b.Annotations = map[string]string{bindings.InheritedAnnotation: bindings.InheritedNew}
			b.Spec.Clusters = []workv1alpha2.TargetCluster{{Name: "a", Replicas: 3}, {Name: "b", Replicas: 1}}
		}).restart()
	})
}

func TestAPreservedCopyIsDroppedOnlyOnceItsTemplateIsKnownToExist(t *testing.T) {
	const preserve = "preserveResourcesOnDeletion: true, "
	h := newHub(t).policy(web, preserve+inA).create(web, fourPods).settle()
	h.slow.Insert("b")
	h.policy(web, preserve+inB).settle().slow.Delete("b")
	h.deliver()
	unconfirmed := h.decide(h.snapshot(web, Answers{}))
	if len(unconfirmed.Ask.Barriers) != 1 || unconfirmed.Writes != nil {
		t.Fatalf("without a barrier: %+v", unconfirmed)
	}
	h.remove(web).pass(web).pass(web).expect(want{orders: "a:release(TemplateDeleted) b:release(TemplateDeleted)"})
}

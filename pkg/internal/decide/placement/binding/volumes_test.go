package binding

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/override"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/podspec"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

// deletesClaimsInA says whether the plan in force has the cluster a delete the claims of the pods that it loses.
func (h *hub) deletesClaimsInA() bool {
	target := h.plans[db].Targets["a"]
	if target.Action != delivery.Apply || target.Manifest == nil {
		return false
	}
	object := &unstructured.Unstructured{}
	if err := object.UnmarshalJSON(target.Manifest.JSON()); err != nil {
		h.t.Fatalf("reading a manifest: %v", err)
	}
	return podspec.DeletesClaims(object, podspec.WhenScaled)
}

// aLeaves has the cluster a go without a last order.
func (h *hub) aLeaves() *hub {
	delete(h.clusters, "a")
	return h
}

func TestACopyThatIsTakenUpWithASmallerShareKeepsItsClaims(t *testing.T) {
	create := func(h *hub) *hub { return h.create(db, withClaims).scale(db, 4) }
	assign := func(shares ...workv1alpha2.TargetCluster) func(*bindings.Binding) {
		return func(b *bindings.Binding) { b.Spec.Clusters = shares }
	}
	// Each begins with all four replicas in a, and ends just before a is given two.
	histories := map[string]func(*hub){
		"after an unjoin and a move": func(h *hub) {
			h.aLeaves().policy(db, inB).settle().join("a").policy(db, evenly)
		},
		"after an unjoin, when nothing else fitted": func(h *hub) {
			h.aLeaves().settle().join("a").policy(db, evenly)
		},
		"after a failover": func(h *hub) {
			h.join("c").taint("c", corev1.TaintEffectNoSchedule).policy(db, "failover: {cluster: {purgeMode: Gracefully}}, placement: {clusterAffinity: {clusterNames: [a, b]}, spreadConstraints: [{maxGroups: 1}]}").settle()
			h.down("a").taint("a", corev1.TaintEffectNoExecute).settle().up("a").taint("a").policy(db, evenly)
		},
		"after an unjoin in the middle of a move": func(h *hub) {
			h.down("a").policy(db, evenly).settle().taint("b", corev1.TaintEffectNoSchedule)
			h.policy(db, "placement: {clusterAffinity: {clusterNames: [a]}}").aLeaves().settle().join("a").taint("b").policy(db, evenly)
		},
		"after an unjoin and the loss of the binding": func(h *hub) {
			h.aLeaves().policy(db, inB).settle().loseBinding(db).settle().join("a").policy(db, evenly)
		},
		"when the search for a lost binding's copies finds it": func(h *hub) {
			h.aLeaves().policy(db, inB).settle().join("a").policy(db, evenly).loseBinding(db).pass(db)
		},
		"after an unjoin, by a new template of the same name": func(h *hub) {
			template := h.objects[db].Object["spec"]
			h.aLeaves().settle().remove(db).settle().join("a").policy(db, evenly)
			h.lastPlacement = nil
			create(h).objects[db].Object["spec"] = template
		},
		"after an unjoin, from another scheduler": func(h *hub) {
			h.policy(db, "schedulerName: mine, "+evenly).settle().aLeaves().settle()
			h.editBinding(db, assign(workv1alpha2.TargetCluster{Name: "b", Replicas: 4})).settle().join("a")
			h.editBinding(db, assign(workv1alpha2.TargetCluster{Name: "a", Replicas: 2}, workv1alpha2.TargetCluster{Name: "b", Replicas: 2}))
		},
	}
	askers := map[string]func(*hub){
		"the template": func(h *hub) { h.edit(db, "{spec: {persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}}}") },
		"an override": func(h *hub) {
			h.surroundings.Overrides = []*override.Policy{new(build.YAML[override.Policy](`{metadata: {name: delete}, spec: {overrideRules: [
				{overriders: {plaintext: [{path: /spec/persistentVolumeClaimRetentionPolicy, operator: add, value: {whenScaled: Delete}}]}}]}}`))}
		},
	}
	for name, history := range histories {
		for asker, ask := range askers {
			t.Run(name+", where "+asker+" asks for their deletion", func(t *testing.T) {
				h := create(newHub(t).policy(db, inA))
				ask(h)
				history(h.settle())
				for range 10 {
					count := *h.copies[db]["a"].Count
					if h.pass(db).deletesClaimsInA() && h.plans[db].Targets["a"].Share < count {
						t.Fatalf("a goes down from %d and deletes claims: %s", count, h.orders(db))
					}
					h.deliver()
				}
				h.settle().expect(want{of: db, held: "a=2 b=2"})
				if !h.deletesClaimsInA() {
					t.Error("whenScaled does not apply again")
				}
			})
		}
	}
}

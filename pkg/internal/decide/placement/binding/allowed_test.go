package binding

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
)

const frozenInA = "a:freeze(ClusterNotAllowed)"

// allow sets the selector of shop, and gives each cluster its name as a label.
func (h *hub) allow(selector string) *hub {
	for name, cluster := range h.clusters {
		cluster.Labels = map[string]string{"name": name}
	}
	h.surroundings.Namespace.SetAnnotations(map[string]string{policyv1alpha1.AllowedClustersAnnotation: selector})
	return h
}

func TestATighterLimit(t *testing.T) {
	slowly := func(h *hub) *hub {
		h.slow.Insert("b")
		return h.allow("name=b").settle()
	}
	cases{
		"moves a workload":        {func(h *hub) { h.allow("name=b").settle() }, want{held: "b=4"}},
		"with the new copy first": {func(h *hub) { slowly(h) }, want{orders: frozenInA + " b=4", held: "a=2 b=4"}},
		"also across a restart":   {func(h *hub) { slowly(h).restart().settle() }, want{held: "a=2 b=4"}},
		"leaves it if nothing is allowed": {
			func(h *hub) { h.allow("name=z").scale(web, 8).settle() }, want{held: "a=2 b=2", failure: workv1alpha2.ReasonNoClusterFit}},
		"makes no lost copy again": {
			func(h *hub) {
				delete(h.copies[web], "a")
				h.allow("name=z").settle()
			}, want{held: "b=2"}},
		"does not keep a deleted template's copies": {func(h *hub) { h.allow("name=z").settle().remove(web).settle() }, want{held: "none", bindings: "none"}},
		"is no failover's way out": {
			func(h *hub) { h.allow("name=b").settle().taint("b", corev1.TaintEffectNoExecute).settle() }, want{held: "b=4", remark: ReasonCannotEvict}},
		"binds another scheduler": {
			func(h *hub) {
				h.policy(web, "schedulerName: other, "+evenly).settle().join("c").allow("name=b").editBinding(web, func(b *bindings.Binding) {
					b.Spec.Clusters = []workv1alpha2.TargetCluster{{Name: "a", Replicas: 3}, {Name: "b", Replicas: 3}, {Name: "c", Replicas: 3}}
				}).settle()
			}, want{held: "a=2 b=3"}},
		"ends Karmada's shares": {
			func(h *hub) {
				h.allow("name=b").editBinding(web, func(b *bindings.Binding) {
					b.Annotations = map[string]string{bindings.InheritedAnnotation: bindings.InheritedNew}
				}).restart().settle()
			}, want{held: "b=4"}},
		"holds for a binding that was lost":  {func(h *hub) { h.loseBinding(web).allow("name=b").restart().settle() }, want{held: "b=4"}},
		"moves nothing back when it is gone": {func(h *hub) { h.allow("name=b").settle().allow("name").settle() }, want{held: "b=4"}},
	}.check(t, runningEvenly)
}

func TestALimitThatIsNotKnown(t *testing.T) {
	unchanged := want{held: "a=2 b=2", failure: placement.ReasonAllowedUnknown}
	cases{
		"a selector that does not parse": {func(h *hub) { h.allow("name b").scale(web, 8).settle() }, unchanged},
		"an empty one":                   {func(h *hub) { h.allow("").policy(web, inB).settle() }, unchanged},
		"a Namespace that is gone": {
			func(h *hub) {
				h.surroundings.Namespace = nil
				h.scale(web, 8).settle()
			}, unchanged},
		"ends no move": {
			func(h *hub) {
				h.slow.Insert("b")
				h.policy(web, inB).settle().allow("")
				h.slow.Clear()
				h.copies[web]["b"] = h.applied(h.plans[web], "b", nil)
				h.settle()
			}, want{held: "a=2 b=4"}},
		"once it is mended": {func(h *hub) { h.allow("").scale(web, 8).settle().allow("name").settle() }, want{held: "a=4 b=4", failure: "none"}},
	}.check(t, runningEvenly)
}

func TestDependenciesUnderALimit(t *testing.T) {
	cases{
		"leave after their workload": {func(h *hub) { h.allow("name=b").settle() }, want{of: settings, held: "b"}},
		"but for a claim":            {func(h *hub) { h.allow("name=b").settle() }, want{of: data, held: "a b"}},
		"stay frozen while it stays": {func(h *hub) { h.allow("name=z").settle() }, want{of: settings, orders: frozenInA + " b:freeze(ClusterNotAllowed)"}},
		"come first when it is lifted": {
			func(h *hub) {
				delete(h.copies[settings], "a")
				h.allow("name=b").pass(settings).allow("name").pass(web)
			}, want{orders: "a:freeze(DependencyPending) b=2"}},
	}.check(t, func(h *hub) {
		h.create(settings, "").create(data, "").policy(web, withDeps+"placement: {}").create(web, usingBoth).settle()
		// The claim would keep the workload where it is.
		h.edit(web, "{spec: {template: {spec: {volumes: [{name: settings, configMap: {name: settings}}]}}}}").settle()
	})
}

func TestALimitIsConfirmedOnce(t *testing.T) {
	const none, namespace, withClusters = "no barrier", "the Namespace", "the Namespace and the Clusters"
	another := func(h *hub) *hub { return h.policy(settings, inB).create(settings, "").settle() }
	for name, c := range map[string]struct {
		prepare func(*hub)
		want    string
	}{
		"before the first copy":        {nothing, namespace},
		"not for the next template":    {func(h *hub) { h.settle().remove(web).settle().create(web, fourPods) }, none},
		"nor after a restart":          {func(h *hub) { h.settle().restart() }, none},
		"a Namespace that is missing":  {func(h *hub) { h.settle().surroundings.Namespace = nil }, withClusters},
		"a new limit":                  {func(h *hub) { h.settle().allow("name") }, withClusters},
		"a limit that is known":        {func(h *hub) { another(h.allow("name")) }, none},
		"labels that change who is in": {func(h *hub) { h.allow("name").settle().clusters["a"].Labels = nil }, withClusters},
		"labels that do not":           {func(h *hub) { h.allow("name").settle().clusters["a"].Labels["more"] = "" }, none},
	} {
		h := newHub(t).policy(web, evenly).create(web, fourPods)
		c.prepare(h)
		got := none
		for _, ask := range h.watch().pass(web).asked {
			for _, barrier := range ask.Barriers {
				switch {
				case barrier.Template == shop && barrier.Clusters:
					got = withClusters
				case barrier.Template == shop:
					got = namespace
				}
			}
		}
		if got != c.want {
			t.Errorf("%s: it asks for %s, want %s", name, got, c.want)
		}
	}
}

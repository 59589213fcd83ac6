package moves

import (
	"context"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

// script is a Feed that has one change at a time, and is interrupted after the last.
type script []Change

func (s *script) Next(context.Context) ([]Change, error) {
	if len(*s) == 0 {
		return nil, context.Canceled
	}
	next := (*s)[:1]
	*s = (*s)[1:]
	return next, nil
}

func east(taints ...corev1.Taint) *clusterv1alpha1.Cluster {
	cluster := build.Cluster("east").Obj()
	cluster.Spec.Taints = taints
	return cluster
}

func placedIn(name, cluster string) *bindings.Binding {
	b := &bindings.Binding{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name}}
	b.Spec.Resource = workv1alpha2.ObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: name}
	b.Spec.Placement, b.Spec.Replicas = &policyv1alpha1.Placement{}, 2
	b.Spec.Clusters = []workv1alpha2.TargetCluster{{Name: cluster, Replicas: 2}}
	return b
}

func TestHowAWaitEnds(t *testing.T) {
	drained, web := Change{Cluster: east(drainTaint)}, Change{Binding: placedIn("web", "east")}
	for name, c := range map[string]struct {
		feed script
		want string
	}{
		"not before the watch shows the drain": {script{{Binding: placedIn("web", "west")}}, "interrupted while waiting"},
		"with a workload that is deleted":      {script{drained, {Binding: web.Binding, Deleted: true}}, "<nil>"},
		"not before one that came meanwhile has left": {
			script{drained, {Binding: placedIn("late", "east")}, {Binding: placedIn("web", "west")}}, "waiting for Deployment shop/late: the hub has not"},
		"when somebody removes the taint": {script{drained, {Cluster: east()}}, "somebody has undone the drain of east"},
		"when the cluster is unjoined":    {script{drained, {Cluster: east(drainTaint), Deleted: true}}, "cluster east has left the fleet"},
		"with a reminder meanwhile":       {script{drained, {}, {Binding: placedIn("web", "west")}}, "waiting for Deployment shop/web"},
		"with a name as plain text":       {script{drained, {Binding: placedIn("a\x1b[2Jb", "east")}}, "[2Jb"},
	} {
		var out strings.Builder
		_, err := Drain.wait(t.Context(), &Hub{out: &out}, east(), &c.feed, []Change{web})
		if got := fmt.Sprint(out.String(), err); !strings.Contains(got, c.want) || strings.Contains(got, "\x1b") {
			t.Errorf("%s: it printed %q, want %q", name, got, c.want)
		}
	}
}

func TestAChangeJudgesOneBindingHoweverManyThereAre(t *testing.T) {
	const many = 10_000
	var judged int
	p := newProgress(&Hub{out: &strings.Builder{}}, func(b *bindings.Binding) verdict {
		judged++
		return judgeDrain(b, east())
	})
	for _, cluster := range []string{"east", "west"} {
		for i := range many {
			p.see(Change{Binding: placedIn(fmt.Sprint("web", i), cluster)})
		}
	}
	if moved := len(p.report().Moves); judged != 2*many || p.open != 0 || moved != many {
		t.Errorf("it judged %d times, and has %d open and %d moved", judged, p.open, moved)
	}
}

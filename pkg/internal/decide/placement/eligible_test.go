package placement

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

func TestEligible(t *testing.T) {
	for name, c := range map[string]struct {
		placement string
		change    func(*Input)
		want      string
	}{
		"every candidate":          {placement: equalWeights, want: "a b c"},
		"none beside the copies":   {placement: "{}"},
		"only those with a weight": {placement: static(2, 1), want: "a b"},
		"one that is down":         {placement: dynamic, change: func(in *Input) { in.Clusters = fleet(build.Cluster("b").NotReady()) }, want: "a b c"},
		"or was failed over from":  {placement: dynamic, change: func(in *Input) { in.Evicting, in.Caps = []string{"b"}, counts("c=0") }, want: "a b c"},
		"none that is tainted":     {placement: dynamic, change: func(in *Input) { in.Clusters = fleet(build.Cluster("b").Taint("own", corev1.TaintEffectNoSchedule)) }, want: "a c"},
		"none that is not allowed": {placement: dynamic, change: func(in *Input) {
			in.Clusters, in.Allowed = fleet(build.Cluster("a").Label("team", "x")), ParseAllowed("shop", "team=x")
		}, want: "a"},
	} {
		in := settled(c.placement, "a=0", 0)
		if c.change != nil {
			c.change(&in)
		}
		if got := strings.Join(Eligible(in), " "); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

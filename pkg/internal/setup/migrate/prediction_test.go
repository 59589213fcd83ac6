package migrate

import (
	"testing"
	"time"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

func TestATaintThatWouldEvictIsAnObjection(t *testing.T) {
	for name, c := range map[string]struct {
		effect, tolerations, placedIn string
		objects                       bool
	}{
		"untolerated":           {"NoExecute", "", "east", true},
		"tolerated for a while": {"NoExecute", "{key: old, operator: Exists, tolerationSeconds: 60}", "east", true},
		"tolerated":             {"NoExecute", "{key: old, operator: Exists}", "east", false},
		"only for new ones":     {"NoSchedule", "", "east", false},
		"on another cluster":    {"NoExecute", "", "west", false},
	} {
		cluster := build.YAML[clusterv1alpha1.Cluster]("{metadata: {name: east}, spec: {taints: [{key: old, effect: " + c.effect + "}]}}")
		b := build.YAML[bindings.Binding]("{spec: {clusters: [{name: " + c.placedIn + "}], placement: {clusterTolerations: [" + c.tolerations + "]}}}")
		if got := (&prediction{binding: &b}).eviction(&cluster, time.Unix(0, 0)); (got != "") != c.objects {
			t.Errorf("%s: the objection is %q", name, got)
		}
	}
}

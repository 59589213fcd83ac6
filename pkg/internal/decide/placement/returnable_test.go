package placement

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

func TestReturnable(t *testing.T) {
	a := func() *build.ClusterBuilder { return build.Cluster("a") }
	draining := func() *build.ClusterBuilder { return a().Taint("drain", corev1.TaintEffectNoExecute) }
	for name, c := range map[string]struct {
		placement string
		cluster   *build.ClusterBuilder
		without   map[string][]string
		want      bool
	}{
		"a healthy cluster":                 {"{}", a(), nil, true},
		"a cordoned one":                    {"{}", a().Taint(clusterv1alpha1.TaintUnschedulable, corev1.TaintEffectNoSchedule), nil, true},
		"one that is not Ready":             {"{}", a().NotReady(), nil, true},
		"one that is kept for others":       {"{}", a().Taint("dedicated", corev1.TaintEffectNoSchedule), nil, false},
		"one that is being drained":         {"{}", draining(), nil, false},
		"a drain that is tolerated for now": {"{clusterTolerations: [{key: drain, operator: Exists, effect: NoExecute, tolerationSeconds: 60}]}", draining(), nil, false},
		"a drain that is always tolerated":  {"{clusterTolerations: [{key: drain, operator: Exists}]}", draining(), nil, true},
		"one that no longer matches":        {"{clusterAffinity: {labelSelector: {matchLabels: {region: eu}}}}", a().Label("region", "us"), nil, false},
		"one that an opponent has taken":    {"{}", a(), map[string][]string{"other": {"a"}}, false},
		"one that is leaving":               {"{}", a().Terminating(), nil, false},
	} {
		in := settled(c.placement, "", 2)
		in.Clusters, in.Without = fleet(c.cluster), c.without
		if got := slices.Contains(Returnable(in), "a"); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

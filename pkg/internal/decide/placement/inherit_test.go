package placement

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
	"github.com/tideway-io/tideway/pkg/internal/model/build/property"
)

func TestInheritedSharesStandUntilAUserChangesSomething(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		in, _ := drawInput(t)
		for _, cluster := range in.Clusters {
			in.Current = append(in.Current, workv1alpha2.TargetCluster{Name: cluster.Name, Replicas: rapid.Int32Range(1, 99).Draw(t, "share")})
		}
		in.Replicas = new(int32(Total(in.Current)))
		d, fingerprint, fits := Inherit(in)
		if diff := cmp.Diff(in.Current, d.Clusters); !fits || diff != "" {
			t.Fatalf("the shares are not kept: %s", diff)
		}
		stands := func(change func(*Input)) bool {
			changed := in
			changed.Clusters = append([]*clusterv1alpha1.Cluster{}, in.Clusters...)
			change(&changed)
			_, now, fits := Inherit(changed)
			return fits && now == fingerprint
		}
		if !stands(func(in *Input) {
			in.Clusters[0] = build.Cluster("a").NotReady().Taint(clusterv1alpha1.TaintNotReady, corev1.TaintEffectNoSchedule).Obj()
		}) {
			t.Error("an outage ends them")
		}
		for name, change := range map[string]func(*Input){
			"a new count":     func(in *Input) { in.Replicas = new(*in.Replicas + 1) },
			"a rebalancer":    func(in *Input) { in.Fresh = true },
			"a new placement": func(in *Input) { in.Placement.ClusterTolerations = []corev1.Toleration{{Key: "k"}} },
			"a new label":     func(in *Input) { in.Clusters[0] = build.Cluster("a").Label("k", "v").Obj() },
			"a new cluster":   func(in *Input) { in.Clusters = append(in.Clusters, build.Cluster("z").Obj()) },
			"an unjoin":       func(in *Input) { in.Clusters[0] = build.Cluster("a").Terminating().Obj() },
		} {
			if stands(change) {
				t.Errorf("they outlast %s", name)
			}
		}
	})
}

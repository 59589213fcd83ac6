package bindingclient

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/capacity"
)

func TestQuotaIndexHasTheBindingsThatCount(t *testing.T) {
	for name, spec := range map[string]workv1alpha2.ResourceBindingSpec{
		"no workload":             {Clusters: []workv1alpha2.TargetCluster{{Name: "east"}}},
		"not placed":              {Replicas: 2},
		"replicas in one cluster": {Clusters: []workv1alpha2.TargetCluster{{Name: "east"}, {Name: "west", Replicas: 2}}},
		"components":              {Clusters: []workv1alpha2.TargetCluster{{Name: "east"}}, Components: []workv1alpha2.Component{{Replicas: 1}}},
	} {
		usage := capacity.Usage{}
		usage.Add(&spec, spec.Clusters)
		if pods := usage[corev1.ResourcePods]; usesQuota(&spec) != (pods > 0) {
			t.Errorf("%s: usesQuota is %t for %d thousandths of a pod", name, usesQuota(&spec), pods)
		}
	}
}

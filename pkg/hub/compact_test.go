package hub

import (
	"testing"
	"unsafe"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
)

func TestACompactedBindingIsEqualAndSharesItsNames(t *testing.T) {
	trim := trimForCache()
	var names []*byte
	for range 2 {
		binding := &workv1alpha2.ResourceBinding{}
		err := yaml.Unmarshal([]byte(`
metadata: {name: web, namespace: shop, labels: {a: b}}
spec: {clusters: [{name: east, replicas: 2}, {name: west}], placement: {clusterAffinity: {clusterNames: [east, west]}}}
status:
  conditions: [{type: Scheduled, status: "True", reason: Success, message: placed}]
  aggregatedStatus: [{clusterName: east, status: {replicas: 2}}, {clusterName: north}, {clusterName: west, health: Healthy, status: {replicas: 0}}]`), binding)
		if err != nil {
			t.Fatal(err)
		}
		want := binding.DeepCopy()
		if _, err := trim(binding); err != nil {
			t.Fatal(err)
		}
		_ = append(binding.Status.AggregatedStatus[0].Status.Raw, '!') // which must not reach the next
		if diff := cmp.Diff(want, binding); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
		names = append(names, unsafe.StringData(binding.Spec.Clusters[0].Name), unsafe.StringData(binding.Status.AggregatedStatus[0].ClusterName))
	}
	if names[0] != names[1] || names[0] != names[3] {
		t.Errorf("one cluster's name is at %v", names)
	}
}

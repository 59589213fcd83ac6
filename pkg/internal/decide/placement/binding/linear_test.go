package binding

import (
	"fmt"
	goruntime "runtime"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
)

func TestParallelismIsPassedOnWithAFewLooksAtEachCluster(t *testing.T) {
	// The first third is running, the second has finished, and the last waits for its turn.
	var clusters []workv1alpha2.TargetCluster
	parts, finished := map[string]int32{}, map[string]bool{}
	for i := range 900 {
		clusters = append(clusters, workv1alpha2.TargetCluster{Name: longName(i), Replicas: int32(1 - i/600)})
		parts[longName(i)], finished[longName(i)] = 1, i/300 == 1
	}
	var looks int
	got := passOnParallelism(clusters, parts, func(cluster string) bool { looks++; return finished[cluster] })
	for _, target := range got {
		if (target.Replicas == 0) != finished[target.Name] {
			t.Fatalf("%s gets %d", target.Name, target.Replicas)
		}
	}
	if looks > 2*len(clusters) {
		t.Errorf("it looked at %d runs", looks)
	}
}

func TestDeparturesCostTheSameForEachCluster(t *testing.T) {
	bytesForEach := func(members int) uint64 {
		h := fleetOf(t, members).policy(web, evenly).create(web, fourPods).scale(web, 2*members).pass(web)
		s := h.scale(web, 1).snapshot(web, Answers{})
		var before, after goruntime.MemStats
		goruntime.ReadMemStats(&before)
		Decide(s, noon)
		goruntime.ReadMemStats(&after)
		return (after.TotalAlloc - before.TotalAlloc) / uint64(members)
	}
	if few, many := bytesForEach(50), bytesForEach(500); many > 2*few {
		t.Errorf("each of 50 clusters allocates %d bytes, and each of 500 %d", few, many)
	}
}

func BenchmarkJobAfterARestart(b *testing.B) {
	for _, members := range []int{100, 1000} {
		b.Run(fmt.Sprint(members), func(b *testing.B) {
			h := fleetOf(b, members).policy(job, "placement: {}").create(job, "spec: {template: {spec: {containers: [{name: app}]}}}").pass(job)
			stored := h.BindingOf(job)
			for _, target := range stored.Spec.Clusters {
				item := workv1alpha2.AggregatedStatusItem{ClusterName: target.Name, Status: &runtime.RawExtension{Raw: []byte(`{"active":1}`)}}
				stored.Status.AggregatedStatus = append(stored.Status.AggregatedStatus, item)
			}
			s := h.restart().snapshot(job, Answers{})
			for b.Loop() {
				Decide(s, noon)
			}
		})
	}
}

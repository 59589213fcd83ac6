package capacity

import (
	"fmt"
	"runtime"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"
)

func podOn(node, name string, requests corev1.ResourceList) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       corev1.PodSpec{NodeName: node, Containers: []corev1.Container{{Resources: corev1.ResourceRequirements{Requests: requests}}}},
	}
}

func TestRunningSumsAreThoseOfAFreshCount(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pick := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "choice") }
		amounts := func() corev1.ResourceList {
			return corev1.ResourceList{corev1.ResourceName(pick("cpu", "memory")): resource.MustParse(pick("0", "100m", "1.5Gi", "8"))}
		}
		var running Tally
		nodes, pods := map[string]*corev1.Node{}, map[string]*corev1.Pod{}
		for range 40 {
			node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: pick("a", "b")}, Spec: corev1.NodeSpec{Unschedulable: pick("", "", "cordoned") != ""}}
			node.Status.Allocatable = amounts()
			node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionStatus(pick("True", "True", "False"))}}
			pod := podOn(pick("", "a", "b"), pick("x", "y", "z"), amounts())
			pod.Status.Phase = corev1.PodPhase(pick("Running", "Running", "Succeeded"))
			before := running.Sums()
			var changed bool
			switch pick("node", "pod", "pod", "no node", "no pod") {
			case "node":
				changed, nodes[node.Name] = running.AddNode(node), node
			case "pod":
				changed, pods[pod.Name] = running.SetPod(pod), pod
			case "no node":
				changed = running.RemoveNode(node)
				delete(nodes, node.Name)
			default:
				changed = running.RemovePod(pod)
				delete(pods, pod.Name)
			}
			var fresh Tally
			for _, node := range nodes {
				fresh.AddNode(node)
			}
			for _, pod := range pods {
				fresh.AddPod(pod)
			}
			if got, want := running.Sums(), fresh.Sums(); !got.Equal(want) || !changed && !got.Equal(before) {
				t.Fatalf("changed is %t, and the sums went from %v to %v; want %v", changed, before, got, want)
			}
			if len(running.nodes) != len(fresh.nodes) || len(running.sizes) != len(fresh.sizes) {
				t.Fatal("something that is gone is still remembered")
			}
		}
	})
}

func TestAPodCostsAFewDozenBytes(t *testing.T) {
	const pods = 100_000
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	var tally Tally
	before := heap()
	for i := range pods {
		tally.SetPod(podOn(fmt.Sprint("node", i%1000), fmt.Sprint("pod", i), corev1.ResourceList{"cpu": *resource.NewMilliQuantity(int64(i%50), resource.DecimalSI)}))
	}
	each := (heap() - before) / pods
	t.Logf("a pod costs %d bytes", each)
	if each > 80 || len(tally.pods) != pods {
		t.Errorf("%d pods cost %d bytes each", len(tally.pods), each)
	}
}

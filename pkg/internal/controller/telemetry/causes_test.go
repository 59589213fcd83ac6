package telemetry

import (
	"maps"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
)

// reasonsByCluster has one reason for each short copy.
type reasonsByCluster map[string][]string

func (r reasonsByCluster) Each(visit func(cluster, reason string)) {
	for cluster, reasons := range r {
		for _, reason := range reasons {
			visit(cluster, reason)
		}
	}
}

func TestCausesAreCountedInReadyMembersUnderFixedReasons(t *testing.T) {
	member := func(name string, ready metav1.ConditionStatus) clusterv1alpha1.Cluster {
		return clusterv1alpha1.Cluster{
			ObjectMeta: metav1.ObjectMeta{Name: name}, Status: clusterv1alpha1.ClusterStatus{Conditions: []metav1.Condition{{Type: "Ready", Status: ready}}},
		}
	}
	got := scraped{}
	measureCauses(reasonsByCluster{
		"east": {"ImagePullBackOff", "Unheard"}, "west": {"ImagePullBackOff", "Invented"}, "silent": {"Unschedulable"}, "gone": {"Unschedulable"},
	}, []clusterv1alpha1.Cluster{member("east", "True"), member("west", "True"), member("silent", "Unknown")}, got.gauge)

	counts := got[shortCopies]
	if len(counts) != len(causeReasons) {
		t.Errorf("there are %d series for %d reasons", len(counts), len(causeReasons))
	}
	maps.DeleteFunc(counts, func(_ string, count float64) bool { return count == 0 })
	if diff := cmp.Diff(map[string]float64{"ImagePullBackOff": 2, "Other": 2}, counts); diff != "" {
		t.Error(diff)
	}
}

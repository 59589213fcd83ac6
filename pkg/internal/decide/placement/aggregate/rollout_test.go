package aggregate

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tideway-io/tideway/pkg/internal/model"
)

// Without a partition, kubectl rollout status ends once the pods are ready and the two revisions are equal.
func TestAStatefulSetsRevisionsDifferUntilItsLastStage(t *testing.T) {
	template := &appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{Generation: 2}, Status: appsv1.StatefulSetStatus{ObservedGeneration: 2}}
	atRest := []byte(`{"replicas":1,"readyReplicas":1,"updatedReplicas":1,"currentRevision":"a","updateRevision":"a"}`)
	in := Input{Placed: true, Divided: true, Members: []Member{{Exists: true, Current: true, Desired: 1, Status: atRest}}}
	for _, staging := range []Staging{{}, {Unfinished: model.Waitf("RollingOut", "it soaks")}} {
		in.Staging = staging
		status, complete := StatefulSet(template, in)
		if looksComplete := status.CurrentRevision == status.UpdateRevision; looksComplete == staging.isUnderWay() || complete != looksComplete {
			t.Errorf("with %+v the revisions are %q and %q, and complete is %v", staging, status.CurrentRevision, status.UpdateRevision, complete)
		}
	}
}

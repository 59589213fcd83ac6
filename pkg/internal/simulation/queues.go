package simulation

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	autoscalingv1alpha1 "github.com/tideway-io/tideway/apis/autoscaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/autoscale"
	"github.com/tideway-io/tideway/pkg/internal/simulation/apiserver"
	"github.com/tideway-io/tideway/pkg/internal/simulation/builtin"
)

// With Queues, the first workload's FederatedHPA has a minReplicas of 0 and follows a queue. Its load is that queue's length.

const (
	queueMetric = "waiting"
	// noData is the length of a queue of which no adapter has a value.
	noData = -1
)

func (h *history) followsQueue(w *workload) bool { return h.has(Queues) && w.sizing == byFederatedHPA }

// federatedHPA asks for one pod for each message, if it follows a queue.
func (h *history) federatedHPA(w *workload) *unstructured.Unstructured {
	object := w.autoscaler(autoscalingAPI, "FederatedHPA")
	if !h.followsQueue(w) {
		return object
	}
	spec := object.Object["spec"].(fields)
	spec["minReplicas"] = int64(0)
	spec["metrics"] = list{fields{"type": "External", "external": fields{
		"metric": fields{"name": queueMetric}, "target": fields{"type": "AverageValue", "averageValue": "1"},
	}}}
	sharing := oneOf(h, autoscalingv1alpha1.SharedMetricsAnnotation, autoscalingv1alpha1.PerClusterMetricsAnnotation)
	object.SetAnnotations(map[string]string{sharing: queueMetric})
	return object
}

func (h *history) setQueue(w *workload, length int) {
	h.note(Cause, "a queue changes", w, length)
	w.load = length
	h.fleet.Loads.SetQueue(builtin.Queue{Namespace: namespace, Metric: queueMetric}, length)
	h.fleet.Audit.SeeQueue(w.kind, namespace, w.name, length == 0)
}

func (h *history) someQueueLength() int { return oneOf(h, 0, 0, noData, 1, 2, mostReplicas) }

// emptyAndFillQueue gives the autoscaler time to stop the workload. Then a user may switch it off, before the queue changes again.
func (h *history) emptyAndFillQueue() bool {
	w := h.workloads[0]
	if !w.exists || !h.canRunSteps() {
		return false
	}
	h.setQueue(w, 0)
	h.run(300, 20*time.Second)
	if w.exists && h.chance(0.3) {
		h.note(Cause, "a user scales up and back to zero", w)
		h.setCount(w, 1)
		h.setCount(w, 0)
	}
	h.setQueue(w, oneOf(h, noData, 1, 1, mostReplicas))
	h.run(300, 20*time.Second)
	return true
}

// checkQueueIsServed needs a fleet at rest.
func (h *history) checkQueueIsServed(w *workload, count int) error {
	switch {
	case w.load == 0 && count > 0:
		return fmt.Errorf("its FederatedHPA leaves it at %d, though its queue is empty", count)
	case w.load <= 0 || count > 0:
		return nil
	case h.fleet.Audit.StoppedByAutoscaler(w.kind, namespace, w.name):
		return fmt.Errorf("its FederatedHPA does not wake it, though %d messages wait", w.load)
	}
	autoscaler := apiserver.Find[autoscalingv1alpha1.FederatedHPA](h.fleet.Hub.Server, namespace, w.name)
	if autoscale.Condition(autoscaler.Status, autoscalingv1alpha1.ConditionWorkWaiting).Status != corev1.ConditionTrue {
		return fmt.Errorf("it is at zero, and its FederatedHPA does not say that %d messages wait", w.load)
	}
	return nil
}

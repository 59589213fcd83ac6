package overview

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	autoscalingv1alpha1 "github.com/tideway-io/tideway/apis/autoscaling/v1alpha1"
)

// checkWaitingWork tells of a workload that stays at zero though its autoscaler's metrics show work. A rule or a freeze is meant
// to do that for a while.
func (f *finder) checkWaitingWork(autoscaler *object) {
	for _, c := range autoscaler.conditions {
		if c.Type != string(autoscalingv1alpha1.ConditionWorkWaiting) || c.Status != metav1.ConditionTrue {
			continue
		}
		if c.Reason == autoscalingv1alpha1.ReasonStoppedByRule || c.Reason == autoscalingv1alpha1.ReasonFrozen {
			f.note(Waiting, c.LastTransitionTime.Time, c.Message, "")
		} else {
			f.note(Stuck, c.LastTransitionTime.Time, c.Message, "Unless it is meant to stay off, start it with "+command("kubectl scale --replicas=1", f.workload)+".")
		}
	}
}

package overview

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/explain/why"
)

// Pin is the ScalingPin that has a workload's count.
type Pin struct {
	// Source is its kind and name.
	Source   string    `json:"source"`
	Replicas int32     `json:"replicas"`
	Until    time.Time `json:"until"`
	// Expired is true while a freeze keeps its count, or Tideway is yet to restore the workload's own.
	Expired bool   `json:"expired,omitempty"`
	Reason  string `json:"reason,omitempty"`
}

// Freeze is a ScalingFreeze, or without a namespace a ClusterScalingFreeze.
type Freeze struct {
	// Source is its kind and name.
	Source    string `json:"source"`
	Namespace string `json:"namespace,omitempty"`
	// All is true if it stops increases too.
	All    bool      `json:"all,omitempty"`
	Until  time.Time `json:"until"`
	Reason string    `json:"reason,omitempty"`
}

func (f Freeze) compare(other Freeze) int { return cmp.Compare(f.Source, other.Source) }

func (f Freeze) forDecider() replicas.Freeze {
	return replicas.Freeze{Source: f.Source, All: f.All, Until: f.Until, Reason: f.Reason}
}

// addFreeze leaves out one that is being deleted, which has let go.
func (s *snapshot) addFreeze(o *object, spec scalingv1alpha1.FreezeSpec) {
	if f, namespace := replicas.FreezeOf(o, spec), o.ref.Namespace; o.GetDeletionTimestamp() == nil {
		s.freezes[namespace] = append(s.freezes[namespace], Freeze{Source: f.Source, Namespace: namespace, All: f.All, Until: f.Until, Reason: f.Reason})
	}
}

// freezesIn are those that bear on a namespace's workloads, also if they have expired.
func (s *snapshot) freezesIn(namespace string) (all []replicas.Freeze) {
	if namespace == "" {
		return nil
	}
	for _, f := range slices.Concat(s.freezes[""], s.freezes[namespace]) {
		all = append(all, f.forDecider())
	}
	return all
}

// freezeOf returns the one that counts in a namespace, or nil.
func (s *snapshot) freezeOf(namespace string, now time.Time) *Freeze {
	counts := replicas.FreezeAt(s.freezesIn(namespace), now)
	for _, f := range slices.Concat(s.freezes[""], s.freezes[namespace]) {
		if counts != nil && f.Source == counts.Source {
			return &f
		}
	}
	return nil
}

func (s *snapshot) freezesInEffect(now time.Time) (all []Freeze) {
	for _, namespace := range slices.Sorted(maps.Keys(s.freezes)) {
		all = append(all, s.freezes[namespace]...)
	}
	return slices.DeleteFunc(all, func(f Freeze) bool { return !now.Before(f.Until) })
}

// pinOf returns nil for a workload that is not pinned.
func pinOf(report why.Report, now time.Time) *Pin {
	for _, step := range report.Steps {
		if step.Step == "pin" {
			return &Pin{Source: step.Source, Replicas: step.Sets[replicas.Count], Until: step.Until, Expired: !now.Before(step.Until), Reason: step.Reason}
		}
	}
	return nil
}

// checkPin finds no fault with a pin that has expired and let go, or that a higher one beats.
func (f *finder) checkPin(pin *scalingv1alpha1.ScalingPin) {
	const notRunning = "Check that tideway is running, and read its log."
	ready := meta.FindStatusCondition(pin.Status.Conditions, scalingv1alpha1.ConditionReady)
	until := pin.Spec.Until.Time
	switch {
	case pin.DeletionTimestamp != nil:
		f.noteSlow(pin.DeletionTimestamp.Time, "it is deleted, and its workload's count is yet to be restored", notRunning)
	case !f.now.Before(until):
		if len(pin.Finalizers) > 0 && ready != nil && ready.Reason == scalingv1alpha1.ReasonInEffect && f.now.Sub(until) > overdue {
			f.note(Stuck, until, "it has expired, and its workload's count is yet to be restored", notRunning)
		}
	case ready == nil || ready.ObservedGeneration != pin.Generation:
		if written := f.all[f.about].written; f.now.Sub(cmp.Or(written, pin.CreationTimestamp.Time)) > overdue {
			f.note(Stuck, written, "it has not taken effect", notRunning)
		}
	case ready.Status == metav1.ConditionFalse && ready.Reason != scalingv1alpha1.ReasonOtherPinWins:
		f.note(Stuck, ready.LastTransitionTime.Time, ready.Message, "Mend what the message names, or remove the pin with "+command("kubectl delete", f.about)+".")
	}
}

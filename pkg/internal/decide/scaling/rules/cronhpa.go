package rules

import (
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	autoscalingv1alpha1 "github.com/tideway-io/tideway/apis/autoscaling/v1alpha1"
	extensionsv1 "github.com/tideway-io/tideway/apis/extensions/v1"
)

// FromCronHPA returns a CronHPA in the form that the rest of this package takes, with its schedules in a zone.
func FromCronHPA(object *extensionsv1.CronHPA, zone string) *autoscalingv1alpha1.CronFederatedHPA {
	view := &autoscalingv1alpha1.CronFederatedHPA{ObjectMeta: *object.ObjectMeta.DeepCopy(), Status: object.Status.CronFederatedHPAStatus}
	view.SetGroupVersionKind(extensionsv1.GroupVersion.WithKind(extensionsv1.CronHPAKind))
	view.Spec.ScaleTargetRef = object.Spec.ScaleTargetRef
	seen := map[string]int{}
	for _, entry := range object.Spec.Crons {
		// Named by its content, an entry keeps its history when others are added or moved.
		name := fmt.Sprintf("%q to %d", strings.Join(strings.Fields(entry.Schedule), " "), entry.TargetReplicas)
		if seen[name]++; seen[name] > 1 {
			name += fmt.Sprintf(" (%d)", seen[name])
		}
		view.Spec.Rules = append(view.Spec.Rules, autoscalingv1alpha1.CronFederatedHPARule{
			Name: name, Schedule: entry.Schedule, TimeZone: &zone, TargetReplicas: new(entry.TargetReplicas),
		})
	}
	return view
}

// IsCronHPA is true for what FromCronHPA returned.
func IsCronHPA(object *autoscalingv1alpha1.CronFederatedHPA) bool {
	return object.Kind == extensionsv1.CronHPAKind
}

func firingKind(object *autoscalingv1alpha1.CronFederatedHPA) string {
	if IsCronHPA(object) {
		return extensionsv1.CronHPAKind
	}
	return ""
}

// Inherited returns the Starts of a CronHPA that only TKE's controller has handled: its entries count from that
// controller's last success. For any other it returns nil.
func Inherited(object *extensionsv1.CronHPA, zone string, now time.Time) Starts {
	last := object.Status.LastScheduleTime
	if last == nil || last.After(now) || object.Annotations[StartsAnnotation] != "" || len(object.Status.Conditions) > 0 {
		return nil
	}
	view, starts := FromCronHPA(object, zone), Starts{}
	for _, rule := range view.Spec.Rules {
		starts[rule.Name] = Start{Hash: hashOf(view, rule), Time: last.UTC(), Generation: object.Generation}
	}
	return starts
}

// CronHPAStatus returns a CronHPA's status with what Status returned in it.
func CronHPAStatus(before extensionsv1.CronHPAStatus, status autoscalingv1alpha1.CronFederatedHPAStatus) extensionsv1.CronHPAStatus {
	last := before.LastScheduleTime
	for _, history := range status.ExecutionHistories {
		if past := history.SuccessfulExecutions; len(past) > 0 && (last == nil || last.Before(&past[0].ExecutionTime)) {
			last = &metav1.Time{Time: past[0].ExecutionTime.Time}
		}
	}
	return extensionsv1.CronHPAStatus{LastScheduleTime: last, CronFederatedHPAStatus: status}
}

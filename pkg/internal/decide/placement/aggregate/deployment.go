package aggregate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/tideway-io/tideway/pkg/internal/model/conditions"
)

// The reasons that Kubernetes' own controller gives, which clients look for.
const (
	reasonComplete = "NewReplicaSetAvailable"
	reasonUpdating = "ReplicaSetUpdated"
	reasonTimedOut = "ProgressDeadlineExceeded"
)

// Deployment returns a template's next status, and whether every member has finished its rollout.
func Deployment(template *appsv1.Deployment, in Input) (status appsv1.DeploymentStatus, complete bool) {
	before, desired := template.Status, ptr.Deref(template.Spec.Replicas, 1)
	seen := before.ObservedGeneration == template.Generation
	in.stillRollsOut = !isRolledOut(template)
	r := in.sum(template, desired, seen, func(m Member, p progress) bool { return p.looksComplete(m.Desired) })
	timedOut := in.firstCondition(appsv1.DeploymentProgressing, func(c workloadCondition) bool { return c.Reason == reasonTimedOut })
	if in.Staging.isUnderWay() {
		timedOut = nil
	}
	if in.Staging.Failed {
		// Clients believe the verdict only once the generation is observed.
		timedOut, r.observed = in.Staging.progressing(), true
	}

	// Sums can look finished while a member is not. Clients must then keep waiting: for the generation if that is
	// still possible, or else for one more replica.
	if r.looksComplete(desired) && !r.complete && (seen || r.observed) {
		if seen || timedOut != nil {
			r.Replicas++
			r.Unavailable++
		} else {
			r.observed = false
		}
	}
	status = appsv1.DeploymentStatus{
		ObservedGeneration: before.ObservedGeneration, Replicas: r.Replicas, UpdatedReplicas: r.Updated,
		ReadyReplicas: r.Ready, AvailableReplicas: r.Available, UnavailableReplicas: r.Unavailable,
	}
	if r.observed {
		status.ObservedGeneration = template.Generation
	}

	for _, c := range []*appsv1.DeploymentCondition{in.available(template, r), in.progressing(template, r, timedOut), in.replicaFailure()} {
		if c == nil {
			continue
		}
		c.Message, c.LastUpdateTime = conditions.Shorten(c.Message), metav1.NewTime(in.Now).Rfc3339Copy()
		c.LastTransitionTime = c.LastUpdateTime
		if was := find(before.Conditions, c.Type); was != nil && was.Status == c.Status {
			c.LastTransitionTime = was.LastTransitionTime
			if was.Reason == c.Reason && was.Message == c.Message {
				c.LastUpdateTime = was.LastUpdateTime
			}
		}
		status.Conditions = append(status.Conditions, *c)
	}
	return status, r.complete
}

// isRolledOut is true if the hub has called the template's generation finished.
func isRolledOut(template *appsv1.Deployment) bool {
	was := find(template.Status.Conditions, appsv1.DeploymentProgressing)
	return was != nil && was.Reason == reasonComplete && template.Status.ObservedGeneration == template.Generation
}

// looksComplete is the test of kubectl rollout status.
func (p progress) looksComplete(desired int32) bool {
	return p.Updated >= desired && p.Replicas <= p.Updated && p.Available >= p.Updated
}

func condition(t appsv1.DeploymentConditionType, status corev1.ConditionStatus, reason, message string) *appsv1.DeploymentCondition {
	return &appsv1.DeploymentCondition{Type: t, Status: status, Reason: reason, Message: message}
}

func find(list []appsv1.DeploymentCondition, t appsv1.DeploymentConditionType) *appsv1.DeploymentCondition {
	if i := slices.IndexFunc(list, func(c appsv1.DeploymentCondition) bool { return c.Type == t }); i >= 0 {
		return &list[i]
	}
	return nil
}

// firstCondition returns a condition that a member holds about this generation, with the member's name added. It also names the
// other members that hold one.
func (in Input) firstCondition(t appsv1.DeploymentConditionType, wanted func(workloadCondition) bool) *appsv1.DeploymentCondition {
	var first *appsv1.DeploymentCondition
	var others []string
	for _, m := range in.Members {
		status := m.workload()
		if !m.Current || m.Behind || status.ObservedGeneration < m.Generation {
			continue
		}
		i := slices.IndexFunc(status.Conditions, func(c workloadCondition) bool { return c.Type == t && wanted(c) })
		if i >= 0 && first == nil {
			c := status.Conditions[i]
			first = condition(t, c.Status, c.Reason, m.Name+": "+c.Message)
		} else if i >= 0 {
			others = append(others, m.Name)
		}
	}
	if len(others) > 0 {
		first.Message = strings.TrimSuffix(first.Message, ".") + "; also in " + someOf(others)
	}
	return first
}

// someOf names as many clusters as fit a message, and counts the rest.
func someOf(clusters []string) string {
	const mostNamed = 10
	if len(clusters) <= mostNamed {
		return strings.Join(clusters, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(clusters[:mostNamed], ", "), len(clusters)-mostNamed)
}

// available holds if every member has its minimum, or if a divided workload has it as a whole.
func (in Input) available(template *appsv1.Deployment, r rollout) *appsv1.DeploymentCondition {
	enough := func(available, desired int32) bool { return available >= desired-maxUnavailable(template, desired) }
	everywhere := in.Placed && !slices.ContainsFunc(in.Members, func(m Member) bool {
		return !enough(m.workload().Available, m.Desired)
	})
	if everywhere || in.Divided && enough(r.Available, ptr.Deref(template.Spec.Replicas, 1)) {
		return condition(appsv1.DeploymentAvailable, corev1.ConditionTrue, "MinimumReplicasAvailable", "The members have the minimum of available replicas.")
	}
	return condition(appsv1.DeploymentAvailable, corev1.ConditionFalse, "MinimumReplicasUnavailable", "The members lack the minimum of available replicas.")
}

func maxUnavailable(template *appsv1.Deployment, desired int32) int32 {
	rolling := template.Spec.Strategy.RollingUpdate
	if rolling == nil {
		return 0
	}
	// The hub has validated both.
	unavailable, _ := intstr.GetScaledValueFromIntOrPercent(cmp.Or(rolling.MaxUnavailable, &intstr.IntOrString{}), int(desired), false)
	if surge, _ := intstr.GetScaledValueFromIntOrPercent(cmp.Or(rolling.MaxSurge, &intstr.IntOrString{}), int(desired), true); surge == 0 {
		unavailable = max(unavailable, 1)
	}
	return min(int32(unavailable), desired)
}

func (in Input) progressing(template *appsv1.Deployment, r rollout, timedOut *appsv1.DeploymentCondition) *appsv1.DeploymentCondition {
	switch {
	case timedOut != nil:
		return timedOut
	case template.Spec.Paused:
		return condition(appsv1.DeploymentProgressing, corev1.ConditionUnknown, "DeploymentPaused", "The Deployment is paused.")
	case in.Staging.isUnderWay():
		return in.Staging.progressing()
	case r.complete || isRolledOut(template): // a rollout that has finished stays so when pods fail later
		return condition(appsv1.DeploymentProgressing, corev1.ConditionTrue, reasonComplete, "Every member has finished the rollout.")
	}
	return condition(appsv1.DeploymentProgressing, corev1.ConditionTrue, reasonUpdating, "The members are rolling out.")
}

func (in Input) replicaFailure() *appsv1.DeploymentCondition {
	if !in.Failure.IsZero() {
		return condition(appsv1.DeploymentReplicaFailure, corev1.ConditionTrue, "FailedSchedule", in.Failure.String())
	}
	if i := slices.IndexFunc(in.Members, func(m Member) bool { return len(m.Failures) > 0 }); i >= 0 {
		return condition(appsv1.DeploymentReplicaFailure, corev1.ConditionTrue, "FailedApply", in.Members[i].Name+": "+in.Members[i].Failures.String())
	}
	return in.firstCondition(appsv1.DeploymentReplicaFailure, func(c workloadCondition) bool { return c.Status == corev1.ConditionTrue })
}

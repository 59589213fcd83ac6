package aggregate

import (
	"cmp"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/tideway-io/tideway/pkg/internal/model/conditions"
)

func replicaSet(template *appsv1.ReplicaSet, in Input) (appsv1.ReplicaSetStatus, bool) {
	seen := template.Status.ObservedGeneration == template.Generation
	r := in.sum(template, ptr.Deref(template.Spec.Replicas, 1), seen, func(m Member, p progress) bool { return p.Available >= m.Desired })
	sum := appsv1.ReplicaSetStatus{ObservedGeneration: template.Status.ObservedGeneration, Replicas: r.Replicas, ReadyReplicas: r.Ready, AvailableReplicas: r.Available}
	if r.observed {
		sum.ObservedGeneration = template.Generation
	}
	return sum, r.complete
}

func daemonSet(template *appsv1.DaemonSet, in Input) (sum appsv1.DaemonSetStatus, complete bool) {
	sum.ObservedGeneration = template.Status.ObservedGeneration
	if in.observed() {
		sum.ObservedGeneration = template.Generation
	}
	for m, s := range statuses[appsv1.DaemonSetStatus](in) {
		if m.Behind {
			s.UpdatedNumberScheduled = 0
		}
		sum.CurrentNumberScheduled += s.CurrentNumberScheduled
		sum.DesiredNumberScheduled += s.DesiredNumberScheduled
		sum.UpdatedNumberScheduled += s.UpdatedNumberScheduled
		sum.NumberReady += s.NumberReady
		sum.NumberAvailable += s.NumberAvailable
		sum.NumberUnavailable += s.NumberUnavailable
		sum.NumberMisscheduled += s.NumberMisscheduled
	}
	// After an edit to its configuration alone, only this count can keep clients waiting for the last stage.
	if in.Staging.isUnderWay() {
		sum.UpdatedNumberScheduled = min(sum.UpdatedNumberScheduled, max(0, sum.DesiredNumberScheduled-1))
	}
	return sum, in.observed() && sum.NumberAvailable >= sum.DesiredNumberScheduled
}

func jobCondition(status batchv1.JobStatus, t batchv1.JobConditionType) *batchv1.JobCondition {
	if i := slices.IndexFunc(status.Conditions, func(c batchv1.JobCondition) bool { return c.Type == t && c.Status == corev1.ConditionTrue }); i >= 0 {
		return &status.Conditions[i]
	}
	return nil
}

func later(a, b *metav1.Time) *metav1.Time {
	if a == nil || a.Before(b) {
		return b
	}
	return a
}

// job keeps to the API server's rules: counters never fall, an end has the condition that announces it, and a Job that has
// ended has a start and no active pod.
func job(template *batchv1.Job, in Input) (sum batchv1.JobStatus, ended bool) {
	before := template.Status
	if jobEnd(before) != nil {
		return before, true
	}
	started, complete := len(in.Members) > 0, len(in.Members) > 0
	var failure string
	var first, last *metav1.Time
	for m, s := range statuses[batchv1.JobStatus](in) {
		sum.Active, sum.Succeeded, sum.Failed = sum.Active+s.Active, sum.Succeeded+s.Succeeded, sum.Failed+s.Failed
		started, complete = started && s.StartTime != nil, complete && jobCondition(s, batchv1.JobComplete) != nil
		last = later(last, s.CompletionTime)
		if first == nil || s.StartTime.Before(first) {
			first = s.StartTime
		}
		if c := jobCondition(s, batchv1.JobFailed); c != nil && failure == "" {
			failure = conditions.Shorten(m.Name + ": " + cmp.Or(c.Message, c.Reason))
		}
	}
	sum.Succeeded += in.PartsElsewhere.Done
	if lost := in.PartsElsewhere.Lost; complete && lost > 0 {
		failure = fmt.Sprintf("%d completions were not seen, because their cluster left the fleet", lost)
	}
	sum.Succeeded, sum.Failed, sum.StartTime = max(sum.Succeeded, before.Succeeded), max(sum.Failed, before.Failed), before.StartTime
	now := metav1.NewTime(in.Now).Rfc3339Copy()
	ended = complete || failure != ""
	if started || ended {
		sum.StartTime = cmp.Or(sum.StartTime, first, &now)
	}
	end := func(t batchv1.JobConditionType, reason, message string) {
		sum.Active, sum.Conditions = 0, append(sum.Conditions, batchv1.JobCondition{
			Type: t, Status: corev1.ConditionTrue, Reason: reason, Message: message, LastProbeTime: now, LastTransitionTime: now,
		})
	}
	if failure != "" {
		end(batchv1.JobFailureTarget, "JobFailed", failure)
		end(batchv1.JobFailed, "JobFailed", failure)
	} else if complete {
		sum.CompletionTime = later(last, sum.StartTime)
		end(batchv1.JobSuccessCriteriaMet, batchv1.JobReasonCompletionsReached, "every member has reached its completions")
		end(batchv1.JobComplete, "Completed", "every member has completed")
	}
	return sum, ended
}

func cronJob(template *batchv1.CronJob, in Input) (batchv1.CronJobStatus, bool) {
	sum := batchv1.CronJobStatus{LastScheduleTime: template.Status.LastScheduleTime, LastSuccessfulTime: template.Status.LastSuccessfulTime}
	for _, s := range statuses[batchv1.CronJobStatus](in) {
		sum.Active = append(sum.Active, s.Active...)
		sum.LastScheduleTime, sum.LastSuccessfulTime = later(sum.LastScheduleTime, s.LastScheduleTime), later(sum.LastSuccessfulTime, s.LastSuccessfulTime)
	}
	return sum, true
}

func podReady(status corev1.PodStatus) bool {
	return slices.ContainsFunc(status.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue })
}

func pod(template *corev1.Pod, in Input) (corev1.PodStatus, bool) {
	if hasEnded(template.Status.Phase) && template.Spec.RestartPolicy != corev1.RestartPolicyAlways {
		return template.Status, true
	}
	sum := corev1.PodStatus{QOSClass: template.Status.QOSClass}
	sum.Phase = worst(in, corev1.PodPending, corev1.PodFailed, corev1.PodPending, corev1.PodRunning, corev1.PodSucceeded)
	ready := corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionTrue}
	for m, s := range statuses[corev1.PodStatus](in) {
		// The API server follows containers by name, so each member's need their own.
		brief := func(all, more []corev1.ContainerStatus) []corev1.ContainerStatus {
			for _, c := range more {
				all = append(all, corev1.ContainerStatus{Name: m.Name + "/" + c.Name, Ready: c.Ready, State: c.State})
			}
			return all
		}
		sum.ContainerStatuses, sum.InitContainerStatuses = brief(sum.ContainerStatuses, s.ContainerStatuses), brief(sum.InitContainerStatuses, s.InitContainerStatuses)
		if !podReady(s) {
			ready.Status = corev1.ConditionFalse
		}
	}
	if len(in.Members) > 0 {
		sum.Conditions = []corev1.PodCondition{ready}
	}
	return sum, sum.Phase != corev1.PodPending
}

func autoscaler(_ *autoscalingv2.HorizontalPodAutoscaler, in Input) (sum autoscalingv2.HorizontalPodAutoscalerStatus, complete bool) {
	for _, s := range statuses[autoscalingv2.HorizontalPodAutoscalerStatus](in) {
		sum.CurrentReplicas, sum.DesiredReplicas = sum.CurrentReplicas+s.CurrentReplicas, sum.DesiredReplicas+s.DesiredReplicas
	}
	return sum, true
}

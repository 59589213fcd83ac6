package cause

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
)

const (
	// patience is how long something that every start goes through may take, before it is a cause.
	patience = 30 * time.Second
	// crashMemory is how long a container that runs again, and is not Ready, counts as crashing. A kubelet forgets a crash
	// after the same time.
	crashMemory = 10 * time.Minute
)

// weight orders what pods show. A heavier cause hides the lighter ones.
type weight int

const (
	// starting is a pod that is not Ready, and may well be soon.
	starting weight = iota
	// slow is one that has not turned Ready in time, and reports no failure.
	slow
	// failing is one that reports a failure.
	failing
)

// symptom is what one pod that is not Ready shows.
type symptom struct {
	workv1alpha2.Cause
	weight  weight
	created time.Time
}

func symptomf(w weight, reason, format string, arguments ...any) symptom {
	return symptom{weight: w, Cause: workv1alpha2.Cause{Reason: reason, Message: fmt.Sprintf(format, arguments...)}}
}

// slowAfter is nothing until a deadline, and the symptom from then on.
func slowAfter(deadline, now time.Time, reason, format string, arguments ...any) symptom {
	if now.Before(deadline) {
		return symptom{}
	}
	return symptomf(slow, reason, format, arguments...)
}

func symptomsOf(pods []corev1.Pod, now time.Time) []symptom {
	var symptoms []symptom
	for i := range pods {
		pod := &pods[i]
		serves := conditionOf(pod, corev1.PodReady).Status == corev1.ConditionTrue && pod.DeletionTimestamp == nil
		if serves || pod.Status.Phase == corev1.PodSucceeded {
			continue
		}
		s := symptomOf(pod, now)
		s.Pod, s.created = pod.Name, pod.CreationTimestamp.Time
		symptoms = append(symptoms, s)
	}
	return symptoms
}

func conditionOf(pod *corev1.Pod, conditionType corev1.PodConditionType) corev1.PodCondition {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == conditionType {
			return condition
		}
	}
	return corev1.PodCondition{}
}

func symptomOf(pod *corev1.Pod, now time.Time) symptom {
	scheduled, ready := conditionOf(pod, corev1.PodScheduled), conditionOf(pod, corev1.PodReady)
	onlyPodUnready := ready.Status == corev1.ConditionFalse && conditionOf(pod, corev1.ContainersReady).Status == corev1.ConditionTrue
	gate := unmetGate(pod)
	switch {
	case onlyPodUnready && gate == "":
		// A kubelet sets both conditions. Only the node controller sets this one alone.
		return symptomf(failing, workv1alpha2.CauseNodeNotReady, "node %s is not Ready", pod.Spec.NodeName)
	case pod.DeletionTimestamp != nil:
		return slowAfter(pod.DeletionTimestamp.Add(patience), now, "Terminating", "the pod is past its grace period, and has not gone")
	case onlyPodUnready:
		return slowAfter(ready.LastTransitionTime.Add(patience), now, "ReadinessGatesNotReady", "the readiness gate %s is not True", gate)
	case scheduled.Status == corev1.ConditionFalse && scheduled.Reason != "":
		return symptomf(failing, scheduled.Reason, "%s", scheduled.Message)
	case pod.Status.Phase == corev1.PodFailed && pod.Status.Reason != "":
		return symptomf(failing, pod.Status.Reason, "its node has ended the pod")
	}

	var worst symptom
	containers := slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers)
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		i := slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == status.Name })
		if i < 0 || status.Ready {
			continue
		}
		if s := containerSymptom(pod, containers[i], status, now); s.weight > worst.weight {
			worst = s
			worst.Container = status.Name
		}
	}
	if worst.weight > starting || pod.Status.Phase != corev1.PodPending {
		return worst
	}
	deadline := pod.CreationTimestamp.Add(patience)
	if scheduled.Status != corev1.ConditionTrue && pod.Spec.NodeName == "" {
		return slowAfter(deadline, now, workv1alpha2.CausePending, "no scheduler has looked at the pod")
	}
	return slowAfter(deadline, now, workv1alpha2.CausePending, "the pod has a node, which has not started it")
}

func unmetGate(pod *corev1.Pod) corev1.PodConditionType {
	for _, gate := range pod.Spec.ReadinessGates {
		if conditionOf(pod, gate.ConditionType).Status != corev1.ConditionTrue {
			return gate.ConditionType
		}
	}
	return ""
}

// containerSymptom is for a container that is not Ready. It gives the same for all the states that one failure goes through.
// A runtime's own messages are left out, since they can quote the container's environment and its output.
func containerSymptom(pod *corev1.Pod, container corev1.Container, status corev1.ContainerStatus, now time.Time) symptom {
	waiting := ptr.Deref(status.State.Waiting, corev1.ContainerStateWaiting{})
	switch waiting.Reason {
	case "ErrImagePull", "RegistryUnavailable", "SignatureValidationFailed", workv1alpha2.CauseImagePullBackOff:
		return symptomf(failing, workv1alpha2.CauseImagePullBackOff, "the image %s cannot be pulled", container.Image)
	case "InvalidImageName", "ErrImageNeverPull", "ImageInspectError":
		return symptomf(failing, waiting.Reason, "the image %s cannot be used", container.Image)
	case workv1alpha2.CauseConfigError:
		// The kubelet names the object or the key that is missing, and no value.
		return symptomf(failing, waiting.Reason, "container %s: %s", container.Name, waiting.Message)
	}

	if exit := lastCrash(pod, container, status, now); exit != nil {
		reason, how := workv1alpha2.CauseCrashLoopBackOff, ""
		if pod.Spec.RestartPolicy == corev1.RestartPolicyNever {
			reason = "Error"
		}
		if exit.Reason != "" && exit.Reason != "Error" {
			how = " (" + exit.Reason + ")"
		}
		return symptomf(failing, reason, "container %s exits with code %d%s", container.Name, exit.ExitCode, how)
	}

	switch {
	case status.State.Running != nil:
		return runningSymptom(pod, container, status, now)
	case waiting.Reason == "" || waiting.Reason == "PodInitializing":
		return symptom{}
	case waiting.Reason == "ContainerCreating":
		const message = "container %s has not been created; its node may be pulling the image, or waiting for a volume or the network"
		return slowAfter(pod.CreationTimestamp.Add(patience), now, waiting.Reason, message, container.Name)
	}
	return symptomf(failing, waiting.Reason, "container %s cannot be started", container.Name)
}

// lastCrash is how a container has ended that should not have, or nil.
func lastCrash(pod *corev1.Pod, container corev1.Container, status corev1.ContainerStatus, now time.Time) *corev1.ContainerStateTerminated {
	exit := cmp.Or(status.State.Terminated, status.LastTerminationState.Terminated)
	switch {
	case exit == nil:
		return nil
	case status.State.Running != nil && now.Sub(exit.FinishedAt.Time) > crashMemory:
		return nil
	case exit.ExitCode == 0 && (runsFirst(pod, container) || pod.Spec.RestartPolicy != corev1.RestartPolicyAlways):
		return nil
	}
	return exit
}

// runsFirst is true for an init container that is no sidecar.
func runsFirst(pod *corev1.Pod, container corev1.Container) bool {
	isInit := slices.ContainsFunc(pod.Spec.InitContainers, func(c corev1.Container) bool { return c.Name == container.Name })
	return isInit && ptr.Deref(container.RestartPolicy, "") != corev1.ContainerRestartPolicyAlways
}

// runningSymptom gives a probe the time that its own settings allow.
func runningSymptom(pod *corev1.Pod, container corev1.Container, status corev1.ContainerStatus, now time.Time) symptom {
	started := status.State.Running.StartedAt
	if runsFirst(pod, container) {
		return slowAfter(started.Add(patience), now, "PodInitializing", "the init container %s has not finished", container.Name)
	}
	name, probe := "readiness", container.ReadinessProbe
	if container.StartupProbe != nil && !ptr.Deref(status.Started, false) {
		name, probe = "startup", container.StartupProbe
	}
	if probe == nil {
		return symptom{}
	}
	allowed := time.Duration(int64(probe.InitialDelaySeconds)+int64(probe.PeriodSeconds)*int64(probe.FailureThreshold)) * time.Second
	return slowAfter(started.Add(allowed), now, workv1alpha2.CauseUnhealthy, "container %s fails its %s probe%s", container.Name, name, describeProbe(probe))
}

// describeProbe leaves out a command and a path, which may hold a token.
func describeProbe(probe *corev1.Probe) string {
	switch {
	case probe.HTTPGet != nil:
		return " (HTTP on port " + probe.HTTPGet.Port.String() + ")"
	case probe.TCPSocket != nil:
		return " (TCP on port " + probe.TCPSocket.Port.String() + ")"
	case probe.GRPC != nil:
		return fmt.Sprintf(" (gRPC on port %d)", probe.GRPC.Port)
	}
	return ""
}

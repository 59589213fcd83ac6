// Package podfault says which simulated pods fail, and gives them the status that a kubelet would. The sandbox and the
// simulation share it, so that one manifest serves both.
package podfault

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/podspec"
)

const (
	// MissingTag in an image's tag means that it cannot be pulled.
	MissingTag = "missing"
	// ExitCodeKey has the code, from 1 to 255, with which a container exits as soon as it starts. It is the name of an
	// environment variable, or a key in a ConfigMap or a Secret that the container mounts or takes variables from.
	ExitCodeKey = "SANDBOX_EXIT_CODE"
	// StatusAnnotation on a pod is the HTTP status, such as "500", with which it refuses everything, its probes included.
	StatusAnnotation = "sandbox.tideway.io/http-status"
)

// Kind is a way to fail.
type Kind int

// The ways to fail.
const (
	None Kind = iota
	ImageMissing
	Crashes
	ProbeFails
)

// Fault is what keeps a pod from turning Ready. The zero value is none.
type Fault struct {
	Kind      Kind
	Container string
	// ExitCode is that of a crash.
	ExitCode int32
}

// Lookup returns the value of ExitCodeKey in a ConfigMap or a Secret of the pod's namespace, or "".
type Lookup func(kind, name string) string

// Of returns the fault of a pod that starts now. Its init containers always succeed.
func Of(annotations map[string]string, spec corev1.PodSpec, lookup Lookup) Fault {
	status, _ := strconv.Atoi(annotations[StatusAnnotation]) // none refuses nothing
	for _, container := range spec.Containers {
		if strings.Contains(tagOf(container.Image), MissingTag) {
			return Fault{Kind: ImageMissing, Container: container.Name}
		}
		if code := exitCodeOf(container, spec.Volumes, lookup); code != 0 {
			return Fault{Kind: Crashes, Container: container.Name, ExitCode: code}
		}
		if probe := container.ReadinessProbe; probe != nil && probe.HTTPGet != nil && status >= http.StatusBadRequest {
			return Fault{Kind: ProbeFails, Container: container.Name}
		}
	}
	return Fault{}
}

func tagOf(image string) string {
	_, tag, _ := strings.Cut(image[strings.LastIndex(image, "/")+1:], ":")
	return tag
}

func exitCodeOf(container corev1.Container, volumes []corev1.Volume, lookup Lookup) int32 {
	var values []string
	for _, variable := range container.Env {
		if variable.Name == ExitCodeKey {
			values = append(values, variable.Value)
		}
	}
	mounted := slices.DeleteFunc(slices.Clone(volumes), func(volume corev1.Volume) bool {
		return !slices.ContainsFunc(container.VolumeMounts, func(mount corev1.VolumeMount) bool { return mount.Name == volume.Name })
	})
	for _, source := range podspec.Dependencies(corev1.PodSpec{Containers: []corev1.Container{container}, Volumes: mounted}, "") {
		if source.Kind == "ConfigMap" || source.Kind == "Secret" {
			values = append(values, lookup(source.Kind, source.Name))
		}
	}
	for _, value := range values {
		if code, err := strconv.ParseUint(strings.TrimSpace(value), 10, 8); err == nil && code != 0 {
			return int32(code)
		}
	}
	return 0
}

// Run is how long a pod with a fault has been tried.
type Run struct {
	// Started is when its node took it, and Restarted when its container last crashed.
	Started, Restarted time.Time
	Restarts           int32
}

// Status is what a kubelet writes of a pod with the fault.
func (f Fault) Status(pod *corev1.Pod, run Run) corev1.PodStatus {
	started := metav1.NewTime(run.Started)
	unready := fmt.Sprintf("containers with unready status: [%s]", f.Container)
	status := corev1.PodStatus{Phase: corev1.PodRunning, StartTime: &started, Conditions: []corev1.PodCondition{
		{Type: corev1.PodInitialized, Status: corev1.ConditionTrue, LastTransitionTime: started},
		{Type: corev1.PodReady, Status: corev1.ConditionFalse, LastTransitionTime: started, Reason: "ContainersNotReady", Message: unready},
		{Type: corev1.ContainersReady, Status: corev1.ConditionFalse, LastTransitionTime: started, Reason: "ContainersNotReady", Message: unready},
		{Type: corev1.PodScheduled, Status: corev1.ConditionTrue, LastTransitionTime: started},
	}}
	for _, container := range pod.Spec.Containers {
		state := corev1.ContainerStatus{
			Name: container.Name, Image: container.Image, Ready: container.Name != f.Container, Started: new(true),
			State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: started}},
		}
		if container.Name == f.Container {
			status.Phase = f.fail(&state, pod, run)
		}
		status.ContainerStatuses = append(status.ContainerStatuses, state)
	}
	return status
}

// fail puts the fault into a running container's status, and returns the pod's phase.
func (f Fault) fail(status *corev1.ContainerStatus, pod *corev1.Pod, run Run) corev1.PodPhase {
	if f.Kind == ProbeFails {
		return corev1.PodRunning
	}
	status.Started = new(false)
	if f.Kind == ImageMissing {
		message := fmt.Sprintf("Back-off pulling image %[1]q: ErrImagePull: failed to resolve reference %[1]q: not found", status.Image)
		status.State = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ImagePullBackOff", Message: message}}
		return corev1.PodPending
	}
	at := metav1.NewTime(run.Restarted)
	crash := corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: f.ExitCode, Reason: "Error", StartedAt: at, FinishedAt: at}}
	if pod.Spec.RestartPolicy == corev1.RestartPolicyNever {
		status.State = crash
		return corev1.PodFailed
	}
	message := fmt.Sprintf("back-off 10s restarting failed container=%s pod=%s_%s(%s)", status.Name, pod.Name, pod.Namespace, pod.UID)
	status.State = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff", Message: message}}
	status.LastTerminationState, status.RestartCount = crash, run.Restarts
	return corev1.PodRunning
}

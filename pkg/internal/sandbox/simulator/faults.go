package simulator

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tideway-io/tideway/pkg/internal/sandbox/podfault"
)

// failingStatusFunc is the name by which kwok's templates call failingStatus.
const failingStatusFunc = "FailingStatus"

// failingStatus returns the status, as JSON, of a pod that fails to start, and "" for any other. fields is the pod as kwok's
// templates have it.
func failingStatus(ctx context.Context, member kubernetes.Interface, fields map[string]any) (string, error) {
	pod := &corev1.Pod{}
	text, err := json.Marshal(fields)
	if err == nil {
		err = json.Unmarshal(text, pod)
	}
	if err != nil {
		return "", fmt.Errorf("reading the pod: %w", err)
	}
	var lookupErr error
	fault := podfault.Of(pod.Annotations, pod.Spec, func(kind, name string) string {
		code, err := exitCodeIn(ctx, member, kind, pod.Namespace, name)
		lookupErr = cmp.Or(lookupErr, client.IgnoreNotFound(err))
		return code
	})
	if fault.Kind == podfault.None || lookupErr != nil {
		return "", lookupErr
	}

	run := podfault.Run{Started: time.Now(), Restarted: time.Now(), Restarts: 1}
	if pod.Status.StartTime != nil {
		run.Started = pod.Status.StartTime.Time
	}
	for _, status := range pod.Status.ContainerStatuses {
		run.Restarts += status.RestartCount
	}
	text, err = json.Marshal(fault.Status(pod, run))
	return string(text), err
}

func exitCodeIn(ctx context.Context, member kubernetes.Interface, kind, namespace, name string) (string, error) {
	if kind == "Secret" {
		secret, err := member.CoreV1().Secrets(namespace).Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return "", err
		}
		return string(secret.Data[podfault.ExitCodeKey]), nil
	}
	configMap, err := member.CoreV1().ConfigMaps(namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return "", err
	}
	return configMap.Data[podfault.ExitCodeKey], nil
}

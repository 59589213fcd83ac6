package cli

import (
	"testing"

	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

func TestRolloutRefusesWhatCannotApply(t *testing.T) {
	hub, kubeconfigPath := serveHub(t)
	for _, name := range []string{"web", "api"} {
		deployment := build.Object("{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: default, name: " + name + "}, spec: {replicas: 2}}")
		if _, err := hub.Writer("test").Create(deployment); err != nil {
			t.Fatal(err)
		}
	}
	cache := t.TempDir()
	rollout := func(args ...string) []string {
		return append([]string{"rollout", "--kubeconfig", kubeconfigPath, "--cache-dir", cache}, args...)
	}
	for _, verb := range []string{"diff", "approve", "abort", "retry", "history", "undo"} {
		refuses(t, "create a RolloutStrategy, and name that in the annotation tideway.io/rollout", rollout(verb, "deployment/web")...)
		refuses(t, "name a workload", rollout(verb)...)
		refuses(t, `"none" not found`, rollout(verb, "deployment", "none")...)
	}
	refuses(t, "name 2 workloads", rollout("approve", "deployment/web", "deployment/api")...)
	refuses(t, "--output is only for a staged workload", rollout("status", "deployment/web", "-o", "json")...)
}

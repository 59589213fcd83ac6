package e2e

import (
	"fmt"
	"strings"
	"testing"
)

const (
	guard = "watchdogs/guard"
	// marks are a workload's count, its saved count, and the Watchdogs that hold it.
	marks = `{.spec.replicas} {.metadata.annotations.dependency-watchdog\.gardener\.cloud/replicas} {.metadata.annotations.tideway\.io/held-by}`
)

func watchdog(name, probe string, dependents ...string) string {
	return fmt.Sprintf("{apiVersion: scaling.tideway.io/v1alpha1, kind: Watchdog, metadata: {name: %s}, spec: {initialDelay: 0s, probeInterval: 500ms, %s, dependentResourceInfos: [%s]}}",
		name, probe, strings.Join(dependents, ", "))
}

func dependent(name, down, up string) string {
	return fmt.Sprintf("{ref: %s, scaleDown: {%s}, scaleUp: {%s}}", targetDeployment(name), down, up)
}

func TestAdmissionNamesAWatchdogsMistake(t *testing.T) {
	s := parallelScope(t)
	one := dependent("web", "", "")
	for want, manifest := range map[string]string{
		"set exactly one of":                  watchdog("bad", "clusters: {}, kubeConfigSecretName: probe", one),
		"nodeLeaseFailureFraction":            watchdog("bad", "clusters: {}, nodeLeaseFailureFraction: 60", one),
		"spec.kcmNodeMonitorGraceDuration":    watchdog("bad", "clusters: {}, kcmNodeMonitorGraceDuration: 0s", one),
		"must be a duration above zero":       watchdog("bad", "clusters: {}, probeTimeout: soon", one),
		"dependentResourceInfos[0].ref":       watchdog("bad", "clusters: {}", "{scaleDown: {}, scaleUp: {}}"),
		"dependentResourceInfos[0].scaleUp.i": watchdog("bad", "clusters: {}", dependent("web", "", "initialDelay: -1s")),
	} {
		s.awaitRefusal(hub, manifest, want)
	}
}

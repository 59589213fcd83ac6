package e2e

import (
	"fmt"
	"strings"
	"testing"
)

const (
	shopPlan = "scalingplans/shop"
	bounds   = "{.spec.minReplicas} {.spec.maxReplicas}"
	// suspension is whether a CronJob is suspended, and by which plan.
	suspension = `{.spec.suspend} {.metadata.annotations.tideway\.io/suspended-by}`

	everyDeployment = "{apiVersion: apps/v1, kind: Deployment, selector: {}}"
	// These are the times of a window that is open, and of one that is not.
	opened = `from: "2020-01-01T00:00:00Z", until: "2199-01-01T00:00:00Z"`
	closed = `from: "2198-01-01T00:00:00Z", until: "2199-01-01T00:00:00Z"`
)

func scalingPlan(name, targets string, windows ...string) string {
	return fmt.Sprintf("{apiVersion: scaling.tideway.io/v1alpha1, kind: ScalingPlan, metadata: {name: %s}, spec: {targets: [%s], windows: [%s]}}",
		name, targets, strings.Join(windows, ", "))
}

func window(name, times, rest string) string {
	return fmt.Sprintf("{name: %s, %s, %s}", name, times, rest)
}

func sleeping(times string) string { return window("night", times, "sleep: true") }

func tier(name string, level int) string {
	return fmt.Sprintf("{apiVersion: apps/v1, kind: Deployment, name: %s, level: %d}", name, level)
}

func cronJob(name string, suspended bool) string {
	return fmt.Sprintf(`{apiVersion: batch/v1, kind: CronJob, metadata: {name: %s}, spec: {suspend: %t, schedule: "0 0 29 2 *",
		jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: app, image: "app:1"}]}}}}}}`, name, suspended)
}

func (s scope) wake(c *cluster, args ...string) (string, error) {
	return tidectl(append([]string{"wake", "--kubeconfig", c.kubeconfig(), "-n", s.namespace}, args...)...)
}

func TestAdmissionNamesAPlansMistake(t *testing.T) {
	s := parallelScope(t)
	one := targetDeployment("web")
	for want, manifest := range map[string]string{
		"maxReplicas must be at least minReplicas": scalingPlan("bad", one, window("day", opened, "minReplicas: 5, maxReplicas: 2")),
		"either end or duration":                   scalingPlan("bad", one, sleeping(`start: "0 22 * * *"`)),
		"until must be later than from":            scalingPlan("bad", one, sleeping(`from: "2030-01-01T00:00:00Z", until: "2030-01-01T01:00:00+02:00"`)),
		"a window that sleeps has no":              scalingPlan("bad", one, window("night", opened, "sleep: true, minReplicas: 1")),
		"give each window its own name":            scalingPlan("bad", one, sleeping(opened), sleeping(closed)),
		"set either name or selector":              scalingPlan("bad", "{apiVersion: apps/v1, kind: Deployment}", sleeping(opened)),
		"spec.windows[0].start":                    scalingPlan("bad", one, sleeping("start: dusk, duration: 8h")),
		"spec.windows[0].leadTime":                 scalingPlan("bad", one, sleeping(opened+", leadTime: soon")),
		"it can never open":                        scalingPlan("bad", one, sleeping(opened+`, except: {dates: ["2020-01-01"]}`)),
		"spec.timeZone":                            strings.Replace(scalingPlan("bad", one, sleeping(opened)), "spec: {", "spec: {timeZone: Europe/Olso, ", 1),
	} {
		s.awaitRefusal(hub, manifest, want)
	}
	s.awaitRefusal(hub, "{apiVersion: scaling.tideway.io/v1alpha1, kind: Calendar, metadata: {name: $NS}, spec: {dates: [2026-02-30]}}", "spec.dates[0]")
}

// planBoundsANativeHPA is part of TestStandalone. It shows that the chart's rights suffice for a plan.
func planBoundsANativeHPA(s scope, c *cluster) {
	const hpa = "horizontalpodautoscalers/shop"
	s.apply(c, workload("Deployment", "shop", 1), nativeHPA("shop", targetDeployment("shop"), "maxReplicas: 9, "+byCPU),
		scalingPlan("shop", targetDeployment("shop"), window("day", opened, "minReplicas: 3, maxReplicas: 4")))
	s.await(c, hpa, bounds, "3 4")
	s.await(c, shopPlan, verdict("Ready"), "InEffect: *")
	s.kubectl(c, "delete", shopPlan, "--timeout", patience.String())
	s.check(c, hpa, bounds, "1 9")
}

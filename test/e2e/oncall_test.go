package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// farEnd is that of a pin or a freeze that no test outlasts.
const farEnd = `until: "2199-01-01T00:00:00Z"`

func lastingPin(name, target string, count int, reason string) string {
	return fmt.Sprintf("{apiVersion: scaling.tideway.io/v1alpha1, kind: ScalingPin, metadata: {name: %s}, spec: {scaleTargetRef: %s, replicas: %d, %s, reason: %q}}",
		name, target, count, farEnd, reason)
}

func lastingFreeze(kind, reason string) string {
	return fmt.Sprintf("{apiVersion: scaling.tideway.io/v1alpha1, kind: %s, metadata: {name: incident}, spec: {%s, reason: %q}}", kind, farEnd, reason)
}

func TestATeamHandlesAnIncident(t *testing.T) {
	s := parallelScope(t)
	ada := s.person("ada", s.namespace)
	s.kubectl(hub, "create", "rolebinding", "team", "--clusterrole=edit", "--group="+s.namespace)
	s.await(ada, "scalingpins", "{.kind}", "*List")
	asAda := func(command string) (string, error) {
		args := strings.Fields(command)
		if slices.Contains([]string{"pin", "unpin", "freeze"}, args[0]) {
			args = append(args, "--timeout", patience.String())
		}
		return tidectl(append(args, "--kubeconfig", ada.kubeconfig())...)
	}
	says := func(command string, wants ...string) {
		t.Helper()
		contains(t, must(t)(asAda(command)), wants...)
	}
	s.apply(ada, policy("web", deployments, inMember1), deployment(1), scalingPlan("hours", targetDeployment("web"), window("day", opened, "minReplicas: 2, maxReplicas: 4")))
	s.await(member1, web, replicas, "2")

	says("scale deployment/web --replicas 6 --cache-dir "+t.TempDir(), "the count will be 4, not 6: 2 to 4, by window day of ScalingPlan hours, until 2199-01-01T00:00:00Z",
		"tidectl pin deployment/web 6 --for 1h -n "+s.namespace)
	s.await(member1, web, replicas, "4")
	says("pin deployment/web 6 --for 2h --reason launch", "the count is 6 until", "Now that would be 4, in place of its base of 6")
	s.await(member1, web, replicas, "6")

	refused(t, "forbidden")(asAda("freeze -A --for 2h"))
	says("freeze --for 2h --reason outage", "Namespace "+s.namespace+" is frozen until", "failover goes on")
	says("status", "FROZEN", ": outage", "PINNED", ": launch")
	says("why deployment/web", "nothing automatic lowers the count", "the pin overrides it")
	says("thaw", "(outage)", "is no longer frozen")

	says("unpin deployment/web", "is no longer pinned, and has 4 replicas")
	s.check(hub, "scalingpins", "{.items}", "[]")
	s.await(member1, web, replicas, "4")
}

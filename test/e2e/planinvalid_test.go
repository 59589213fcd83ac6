package e2e

import (
	"fmt"
	"testing"
	"time"
)

func TestAnInvalidPlansSleepStillEnds(t *testing.T) {
	s := parallelScope(t)
	s.applyGlobal(hub, "{apiVersion: scaling.tideway.io/v1alpha1, kind: Calendar, metadata: {name: $NS}, spec: {dates: [2019-01-01]}}")
	s.apply(hub, deployment(2), scalingPlan("shop", targetDeployment("web"), sleeping(opened+", except: {calendars: [$NS]}")))
	s.await(hub, web, replicas, "0")
	s.kubectl(hub, "delete", "calendars/"+s.namespace)
	s.await(hub, shopPlan, verdict("Ready"), "InvalidSpec: *")
	s.check(hub, web, replicas, "0")

	// The morning that the plan foresaw is brought forward, so that no clock is raced.
	morning := time.Now().Add(time.Second).UTC().Format(time.RFC3339)
	s.kubectl(hub, "patch", shopPlan, "--subresource=status", "--type=merge", "-p", fmt.Sprintf(`{"status":{"nextChange":{"time":%q,"description":"no window"}}}`, morning))
	s.await(hub, web, replicas, "2")

	s.apply(hub, scalingPlan("shop", targetDeployment("web"), window("day", opened, "minReplicas: 4, except: {calendars: [$NS]}")))
	s.await(hub, web, replicas, "4")
	s.patch(hub, shopPlan, `{"spec":{"suspend":true}}`)
	s.await(hub, web, replicas, "2")
	s.patch(hub, shopPlan, `{"spec":{"suspend":false}}`)
	s.await(hub, web, replicas, "4")
	s.kubectl(hub, "delete", shopPlan, "--timeout", patience.String())
	s.check(hub, web, replicas, "2")
}

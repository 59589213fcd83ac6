package scenarios

import (
	"fmt"
	"testing"
	"time"
)

func TestAnInvalidPlansSleepStillEnds(t *testing.T) {
	s := newScope(t)
	s.apply(hub, "{apiVersion: scaling.tideway.io/v1alpha1, kind: Calendar, metadata: {name: $NS}, spec: {dates: [2019-01-01]}}")
	morning := s.now().Add(time.Hour).Truncate(time.Second)
	night := fmt.Sprintf(`from: "2020-01-01T00:00:00Z", until: %q, except: {calendars: [$NS]}`, morning.Format(time.RFC3339))
	h := s.record(hub, "deployments")
	s.apply(hub, deployment(2), scalingPlan("shop", targetDeployment("web"), sleeping(night)))
	s.await(hub, web, replicas, "0")
	s.settle()
	s.kubectl(hub, "delete", "calendars/"+s.namespace)
	s.await(hub, shopPlan, verdict("Ready"), "InvalidSpec: *")
	s.check(hub, web, replicas, "0")

	// The sleep ends when the plan foresaw that it would.
	s.advance(time.Hour)
	h.awaitCounts("web", "2 0 2")
	if woke := h.reached("web", 2).at; !woke.Equal(morning) {
		t.Errorf("it woke at %s, want %s", woke, morning)
	}

	s.apply(hub, scalingPlan("shop", targetDeployment("web"), window("day", opened, "minReplicas: 4, except: {calendars: [$NS]}")))
	s.await(hub, web, replicas, "4")
	s.patch(hub, shopPlan, `{"spec":{"suspend":true}}`)
	s.await(hub, web, replicas, "2")
	s.patch(hub, shopPlan, `{"spec":{"suspend":false}}`)
	s.await(hub, web, replicas, "4")
	s.kubectl(hub, "delete", shopPlan)
	s.check(hub, web, replicas, "2")
}

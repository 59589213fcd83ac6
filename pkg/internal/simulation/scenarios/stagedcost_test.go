package scenarios

import (
	"testing"
	"time"
)

func TestAStagedScaleCostsThreeWritesOnTheHub(t *testing.T) {
	for name, before := range map[string]func(scope){
		"after the first release": func(scope) {},
		"after a rollout": func(s scope) {
			s.patch(hub, settings, `{"data":{"key":"two"}}`)
			s.await(member3, settings, "{.data.key}", "two")
			s.await(hub, webRollout, phase, "Complete")
		},
		"after a rollback": func(s scope) {
			s.patch(hub, settings, `{"data":{"SANDBOX_EXIT_CODE":"3"}}`)
			s.await(hub, webRollout, phase, "RolledBack")
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScope(t)
			s.release(strategy(canary, rollingBack), staged(policy("web", deployments, withDeps+evenly)), configMap("settings", "one"), mounting(deployment(3), "settings"))
			before(s)
			s.rest()

			writes := s.countWrites(hub)
			s.scale(hub, web, 6)
			s.awaitReady(hub, web, 6)
			s.advance(5 * time.Second)
			if sent := writes(); len(sent) != 3 {
				t.Errorf("the hub got these writes, and not three: %q", sent)
			}
		})
	}
}

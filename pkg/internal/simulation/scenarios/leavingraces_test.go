package scenarios

import (
	"testing"
	"time"

	"github.com/tideway-io/tideway/pkg/internal/simulation/apiserver"
)

// A copy in a member that has left could neither be restored nor removed.
func TestAClusterDoesNotLeaveBeforeABindingThatHasJustChosenIt(t *testing.T) {
	inBoth := policy("web", deployments, inTwo)
	leave := func(s scope) {
		s.must(s.fleet.Member(member2.name).Unjoin(true))
		s.advance(3 * time.Second)
		if s.get(hub, "clusters/member2", uid) == absent {
			s.Error("member2 has left, though a binding is about to name it")
		}
	}
	for name, chooseAndLeave := range map[string]func(scope){
		"the watch of bindings is late": func(s scope) {
			catchUp := s.lag("cache of ResourceBinding")
			s.apply(hub, inBoth)
			s.await(member2, web, replicas, "1")
			leave(s)
			catchUp()
		},
		"the binding is being written": func(s scope) {
			s.apply(hub, inBoth)
			s.duringWrite(hub, webBinding, func() { leave(s) })
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScope(t, withMembers(2))
			s.apply(hub, policy("web", deployments, inMember1), deployment(2))
			s.awaitRollout(web)
			s.rest()

			chooseAndLeave(s)
			s.await(hub, "clusters/member2", uid, absent)
			s.advance(time.Minute)
			s.check(member2, web, uid, absent)
			s.check(member1, web, settledAt, "2 2")
		})
	}
}

func TestClustersThatLeaveTogetherShareOneListOfTheBindings(t *testing.T) {
	s := newScope(t)
	lists := 0
	s.onRequest(hub, "resourcebindings", func(request apiserver.Request, serve func() error) error {
		if request.Verb == "list" {
			lists++
		}
		return serve()
	})
	s.restartHub()
	ofAStart := lists

	start := s.killHub()
	for _, member := range s.members {
		s.must(s.fleet.Member(member.name).Unjoin(false))
	}
	lists = 0
	start()
	s.await(hub, "clusters", "{.items[*].metadata.name}", "")
	if lists != ofAStart+1 {
		t.Errorf("the bindings were listed %d times, want once beside the %d of a start", lists, ofAStart)
	}
}

package scenarios

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

const storedHash = `{.metadata.annotations.tideway\.io/hash}`

// twoCopies has web run twice in the push member member1, and in the pull member member2.
func twoCopies(t *testing.T) scope {
	s := newScope(t, withMembers(2), pulling(member2))
	s.apply(hub, policy("web", deployments, duplicated), deployment(2))
	s.awaitRollout(web)
	s.rest()
	return s
}

func TestACountAloneIsOnePatchOfEachCopy(t *testing.T) {
	s := twoCopies(t)
	hash := s.get(member1, web, storedHash)
	for _, count := range []int{3, 0, 2} {
		pushed, pulled := s.countWrites(member1), s.countWrites(member2)
		s.scale(hub, web, count)
		s.awaitRollout(web)
		s.advance(5 * time.Second)
		s.awaitEach(web, replicas+" "+storedHash, fmt.Sprint(count, " ", hash), fmt.Sprint(count, " ", hash))
		if len(pushed()) != 1 || len(pulled()) != 1 {
			t.Errorf("a scale to %d took %q and %q", count, pushed(), pulled())
		}
	}
}

func TestACopyThatWasScaledIsStillRepaired(t *testing.T) {
	s := twoCopies(t)
	s.scale(hub, web, 1)
	s.awaitRollout(web)
	for _, member := range []*cluster{member1, member2} {
		s.scale(member, web, 4)
		s.await(member, web, replicas, "1")
		s.patch(member, web, `{"spec":{"template":{"spec":{"containers":[{"name":"app","image":"other"}]}}}}`)
		s.await(member, web, "{.spec.template.spec.containers[0].image} "+replicas, "app:1 1")
	}
}

func TestAMemberThatRefusesACountIsReported(t *testing.T) {
	s := twoCopies(t)
	s.refuse(member1, web, "too many")
	s.refuse(member2, web, "too many")
	s.scale(hub, web, 3)
	s.await(hub, webBinding, verdict("FullyApplied"), "FullyAppliedFailed: member1: *too many; member2: *too many")
}

func TestCopiesOfFormat1AreTakenOverWithoutAWrite(t *testing.T) {
	s := twoCopies(t)
	startHub, startAgent := s.killHub(), s.killAgent(member2)
	content, marks, _ := strings.Cut(s.get(member1, web, storedHash), ".")
	for _, member := range []*cluster{member1, member2} {
		owners := s.get(member, web, "{.metadata.managedFields}")
		s.patch(member, web, fmt.Sprintf(`{"metadata":{"annotations":{"tideway.io/hash":"0123456789abcdef0123.%s.%s"}}}`, marks, content))
		s.patch(member, web, `{"metadata":{"managedFields":`+owners+`}}`)
		s.scale(member, web, 5) // which takes the count from our apply, as a write of the scale subresource did
		s.scale(member, web, 2)
	}
	pushed, pulled := s.countWrites(member1), s.countWrites(member2)
	startHub()
	startAgent()
	s.advance(time.Minute)
	s.check(hub, webBinding, verdict("FullyApplied"), "FullyAppliedSuccess*")
	if len(pushed())+len(pulled()) > 0 {
		t.Errorf("the members got %q and %q", pushed(), pulled())
	}
}

func TestAScaleWhoseAnswerIsLostIsUndone(t *testing.T) {
	s := twoCopies(t)
	catchUp := s.lag("member1 deployments*")
	end := s.loseAnswers(member1, web)
	s.scale(hub, web, 5)
	s.await(member1, web, replicas, "5")
	end()
	s.scale(hub, web, 2)
	s.await(member1, web, replicas, "2")
	catchUp()
	s.awaitRollout(web)
}

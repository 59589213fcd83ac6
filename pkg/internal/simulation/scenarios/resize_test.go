package scenarios

import (
	"errors"
	"fmt"
	"strconv"
	"testing"

	"github.com/tideway-io/tideway/pkg/internal/simulation/apiserver"
)

func TestEachCountTakesOneWriteInAMember(t *testing.T) {
	s := newScope(t, withMembers(2), pulling(member2))
	s.apply(hub, policy("all", deployments+", {apiVersion: apps/v1, kind: StatefulSet}", duplicated), deployment(1), workload("StatefulSet", "db", 1))
	for _, object := range []string{web, "statefulsets/db"} {
		s.awaitRollout(object)
		for i, count := range []int{3, 1, 2, 0, 2} {
			s.scale(hub, object, count)
			s.awaitRollout(object)
			s.settle()
			for _, member := range s.members {
				s.check(member, object, replicas+" {.metadata.generation}", fmt.Sprint(count, " ", i+2))
				if count > 0 {
					s.check(member, object, "{.status.readyReplicas}", strconv.Itoa(count))
				}
			}
		}
	}
}

func TestDriftIsRepairedAfterAChangeOfCount(t *testing.T) {
	s := newScope(t, withMembers(2), pulling(member2))
	s.apply(hub, policy("all", deployments, duplicated), deployment(1))
	s.awaitRollout(web)
	s.scale(hub, web, 2)
	s.awaitRollout(web)
	for _, member := range s.members {
		s.scale(member, web, 4)
		s.await(member, web, replicas, "2")
	}

	s.scale(hub, web, 1)
	s.awaitRollout(web)
	for _, member := range s.members {
		s.kubectl(member, "set", "image", web, "app=other")
		s.await(member, web, "{.spec.template.spec.containers[0].image} "+replicas, "app:1 1")
	}
}

func TestMembersAdmissionSeesEveryChangeOfCount(t *testing.T) {
	s := newScope(t, withMembers(2), pulling(member2))
	s.apply(hub, policy("all", deployments, duplicated), deployment(2))
	s.awaitRollout(web)
	s.scale(hub, web, 1)
	s.awaitRollout(web)

	// Like a rule for the resource deployments, this one is not asked about deployments/scale.
	for _, member := range s.members {
		s.server(member).Admit = func(change apiserver.Change) error {
			if change.Subresource == "" && change.New != nil && change.New.Int("spec", "replicas") > 2 {
				return errors.New("too many")
			}
			return nil
		}
	}
	s.scale(hub, web, 3)
	s.await(hub, webBinding, verdict("FullyApplied"), "FullyAppliedFailed: member1: *too many; member2: *too many")
	s.rest()
	for _, member := range s.members {
		s.check(member, web, replicas, "1")
	}
}

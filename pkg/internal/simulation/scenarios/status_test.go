package scenarios

import (
	"fmt"
	"strings"
	"testing"
)

// awaitObserved waits until the members have all seen the template's current generation.
func (s scope) awaitObserved(object string) {
	s.Helper()
	s.await(hub, object, "{.status.observedGeneration}", s.get(hub, object, "{.metadata.generation}"))
}

// checkRolloutWaits fails unless kubectl rollout status would still wait, now and once the fleet has settled.
func (s scope) checkRolloutWaits(object string) {
	s.Helper()
	for range 2 {
		if verdict := s.rolloutVerdict(object); !strings.Contains(verdict, "Waiting for") {
			s.Errorf("the verdict on %s is %q, want it to wait", object, verdict)
		}
		s.settle()
	}
}

func TestRolloutVerdictIsThatOfOneCluster(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ placement, ready string }{"divided": {evenly, "3"}, "duplicated": {duplicated, "9"}} {
		t.Run(name, func(t *testing.T) {
			s := newScope(t)
			s.apply(hub, policy("web", deployments, c.placement), deployment(3))
			s.await(hub, web, condition("Available", "status"), "True")
			s.awaitRollout(web)
			s.check(hub, web, "{.status.readyReplicas} "+condition("Progressing", "reason"), c.ready+" NewReplicaSetAvailable")
			s.await(hub, webBinding, "{.status.aggregatedStatus[*].health}", "Healthy Healthy Healthy")

			s.patch(hub, web, startup("never"))
			s.awaitObserved(web)
			s.checkRolloutWaits(web)
			s.check(hub, web, condition("Available", "status"), "True")

			s.patch(hub, web, `{"spec":{"progressDeadlineSeconds":1}}`)
			s.until("the verdict", "error: *exceeded its progress deadline", func() (string, error) { return s.rolloutVerdict(web), nil })

			s.patch(hub, web, `{"spec":{"progressDeadlineSeconds":600}}`)
			s.patch(hub, web, startup("0s"))
			s.awaitRollout(web)
			for _, member := range members {
				count := s.get(member, web, replicas)
				s.check(member, web, "{.status.observedGeneration} {.status.replicas} {.status.updatedReplicas} {.status.availableReplicas}",
					s.get(member, web, "{.metadata.generation}")+strings.Repeat(" "+count, 3))
			}
		})
	}
}

func TestStatefulSetReportsRevisions(t *testing.T) {
	s := newScope(t)
	const db = "statefulsets/db"
	s.apply(hub, policy("db", "{apiVersion: apps/v1, kind: StatefulSet}", evenly), workload("StatefulSet", "db", 3))
	s.awaitRollout(db)
	first := s.get(member1, db, "{.status.updateRevision}")
	s.check(hub, db, "{.status.readyReplicas} {.status.currentRevision} {.status.updateRevision}", "3 "+first+" "+first)

	s.patch(hub, db, startup("1s"))
	s.awaitRollout(db)
	second := s.get(member1, db, "{.status.updateRevision}")
	s.await(hub, db, "{.status.updatedReplicas} {.status.currentRevision} {.status.updateRevision}", "3 "+second+" "+second)

	s.patch(hub, db, startup("never"))
	s.awaitObserved(db)
	s.await(hub, db, "{.status.readyReplicas}/{.status.currentRevision}", "/"+second)
	s.checkRolloutWaits(db)
}

// Helm 4 waits until the counts equal spec.replicas, and Helm 3 for a ReplicaSet with the same pod template.
func TestHelmFindsWhatItWaitsFor(t *testing.T) {
	s := newScope(t)
	s.apply(hub, deployment(2))
	s.kubectl(hub, "annotate", web, "meta.helm.sh/release-name=shop")
	s.apply(hub, policy("web", deployments+", {apiVersion: apps/v1, kind: ReplicaSet}", duplicated))
	s.awaitRollout(web)
	s.check(hub, web, "{.status.replicas} {.status.updatedReplicas} {.status.readyReplicas}", "2 2 2")
	s.check(hub, "replicasets/web-tideway", "{.metadata.ownerReferences[0].uid} {.spec.template} {.status.readyReplicas}", s.get(hub, web, uid+" {.spec.template} 2"))

	s.patch(hub, web, startup("never"))
	s.awaitObserved(web)
	s.await(hub, "replicasets/web-tideway", "{.spec.template} {.status.readyReplicas}", s.get(hub, web, "{.spec.template} "))
	s.check(hub, "resourcebindings", "{.items[*].metadata.name}", "web-deployment")
}

// A burst has the templates' status go first, and must not lose the bindings'.
func TestEveryBindingReportsAfterABurst(t *testing.T) {
	s := newScope(t, withMembers(1))
	const workloads = 120
	documents := []string{policy("all", deployments, inMember1)}
	for i := range workloads {
		documents = append(documents, workload("Deployment", fmt.Sprint("app", i), 0))
	}
	restart := s.killHub()
	s.apply(hub, documents...)
	restart()
	s.await(hub, "deployments", "{range .items[*]}"+condition("Progressing", "reason")+"{end}", strings.Repeat("NewReplicaSetAvailable", workloads))
	s.await(hub, "resourcebindings", "{range .items[*]}{.status.aggregatedStatus[0].health}{end}", strings.Repeat("Healthy", workloads))
}

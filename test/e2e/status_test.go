package e2e

import (
	"fmt"
	"strings"
	"testing"
)

const observed = "{.metadata.generation} {.status.observedGeneration}"

// awaitObserved waits until the members have all seen the template's current generation.
func (s scope) awaitObserved(object string) {
	s.Helper()
	generation := s.get(hub, object, "{.metadata.generation}")
	s.await(hub, object, observed, generation+" "+generation)
}

func TestRolloutVerdictIsThatOfOneCluster(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ placement, ready string }{"divided": {evenly, "3"}, "duplicated": {duplicated, "9"}} {
		t.Run(name, func(t *testing.T) {
			s := parallelScope(t)
			s.apply(hub, policy("web", deployments, c.placement), deployment(3))
			s.kubectl(hub, "wait", "--for=condition=Available", web, "--timeout", patience.String())
			s.awaitRollout(web)
			s.check(hub, web, "{.status.readyReplicas} "+condition("Progressing", "reason"), c.ready+" NewReplicaSetAvailable")
			s.check(hub, webBinding, "{.status.aggregatedStatus[*].health}", "Healthy Healthy Healthy")

			s.patch(hub, web, startup("never"))
			s.awaitObserved(web)
			contains(t, s.rolloutVerdict(web), "Waiting for")
			s.check(hub, web, condition("Available", "status"), "True")

			s.patch(hub, web, `{"spec":{"progressDeadlineSeconds":1}}`)
			refused(t, "exceeded its progress deadline")(s.try(hub, "", "rollout", "status", web, "--timeout", patience.String()))

			s.patch(hub, web, `{"spec":{"progressDeadlineSeconds":600}}`)
			s.patch(hub, web, startup("0s"))
			s.awaitRollout(web)
			for _, member := range members {
				contains(t, s.kubectl(member, "rollout", "status", web, "--watch=false"), "successfully rolled out")
			}
		})
	}
}

func TestStatefulSetReportsRevisions(t *testing.T) {
	s := parallelScope(t)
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
	contains(t, s.rolloutVerdict(db), "Waiting for")
}

// Helm 4 waits until the counts equal spec.replicas, and Helm 3 for a ReplicaSet with the same pod template.
func TestHelmFindsWhatItWaitsFor(t *testing.T) {
	s := parallelScope(t)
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
	ownLane(t)
	s := ownFleet(t, 1).in(t, "default")
	const workloads = 120
	documents := []string{policy("all", deployments, inMember1)}
	for i := range workloads {
		documents = append(documents, workload("Deployment", fmt.Sprint("app", i), 0))
	}
	restart := s.outage(t, "tideway")
	s.in(t, "tideway-system").kubectl(s.hub, "delete", "lease", "tideway-hub")
	s.apply(s.hub, documents...)
	restart()
	s.await(s.hub, "deployments", "{range .items[*]}"+condition("Progressing", "reason")+"{end}", strings.Repeat("NewReplicaSetAvailable", workloads))
	s.await(s.hub, "resourcebindings", "{range .items[*]}{.status.aggregatedStatus[0].health}{end}", strings.Repeat("Healthy", workloads))
}

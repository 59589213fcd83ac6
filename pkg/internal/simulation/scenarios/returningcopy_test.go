package scenarios

import (
	"strings"
	"testing"
	"time"
)

func TestACopyThatAnUnjoinLeftRunningKeepsItsClaimsWhenItGetsASmallerShare(t *testing.T) {
	s := newScope(t, withMembers(2))
	const db = "statefulsets/db"
	const whenScaled, claims = "{.spec.persistentVolumeClaimRetentionPolicy.whenScaled}", "{.items[*].metadata.uid}"
	s.apply(hub, policy("db", statefulSets, inMember1), strings.Replace(workload("StatefulSet", "db", 4), "spec: {",
		`spec: {podManagementPolicy: Parallel, persistentVolumeClaimRetentionPolicy: {whenScaled: Delete},
		volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}], `, 1))
	s.awaitRollout(db)
	before := s.get(member1, "persistentvolumeclaims", claims)
	s.unjoin(member1)
	s.apply(hub, policy("db", statefulSets, inMember2))
	s.await(member2, db, "{.status.readyReplicas}", "4")
	s.join(member1)
	s.rest()

	s.apply(hub, policy("db", statefulSets, evenly))
	s.await(member1, db, whenScaled+" "+replicas+" {.status.replicas}", "Delete 2 2")
	s.advance(time.Minute)
	s.check(member1, "persistentvolumeclaims", claims, before)
}

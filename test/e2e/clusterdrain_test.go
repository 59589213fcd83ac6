package e2e

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
)

// It has the fleet to itself, since a drain moves every test's workloads.
func TestADrainAndAnUndrainNeverDip(t *testing.T) {
	s := exclusiveScope(t)
	s.apply(hub, deployment(6), workload("Deployment", "only", 1), policy("only", targetDeployment("only"), inMember1))
	s.patch(hub, web, `{"spec":{"template":{"metadata":{"annotations":{"sandbox.tideway.io/startup":"1s"}}}}}`)
	s.apply(hub, policy("web", targetDeployment("web"), weighted))
	s.awaitEach(web, settledAt, "3 3", "2 2", "1 1")
	s.awaitRollout(web)
	s.awaitRollout("deployments/only")
	t.Cleanup(func() { s.patch(hub, "clusters/member1", `{"spec":{"taints":null}}`) })
	awaitSeen := s.keepReady("web", 6)
	awaitSeen(3, 2, 1)

	preview, _ := s.tryVerb("", "drain", "member1", "--dry-run")
	contains(t, preview, "/web member1 3 -> 0, member2 2 -> 4, member3 1 -> 2", "/only NoClusterFit")
	s.refuses("the drain of member1 is not complete", "drain", "member1", "--timeout", patience.String())
	s.check(member1, web, replicas, absent)
	s.check(member1, "deployments/only", settledAt, "1 1")
	contains(t, manySpaces.ReplaceAllString(s.kubectl(hub, "get", "clusters", "member1"), " "), "CORDON DRAIN", " NoSchedule")
	// Earlier tests may have left objects of their own.
	const anyReason = "NoClusterFit,NoRoom,Duplicated,VolumeClaims,Running,NoOverlap,Tolerated,Suspended,Frozen"
	s.prints("cluster/member1 already draining\n*cluster/member1 drained", "drain", "member1", "--ignore", anyReason)
	awaitSeen(0, 4, 2)

	s.prints("*/web: member1 0 -> 3, member2 4 -> 2, member3 2 -> 1\n*cluster/member1 undrained", "undrain", "member1", "--timeout", patience.String())
	s.check(member1, web, settledAt, "3 3")
	awaitSeen(3, 2, 1)
	s.prints("Unchanged: 2\nrebalanced: 0 moved", "rebalance", "--timeout", patience.String())
}

// keepReady watches a Deployment's copies, and fails the test if one shrinks or goes while too few are ready in all.
//
// One member's watch may be behind another's. So what seems to be a dip is confirmed by reading the other members, in which
// the ready pods only grow during a move. Between two moves, wait until the watches have seen each member's count.
func (s scope) keepReady(name string, total int32) (awaitSeen func(each ...int32)) {
	ctx, cancel := context.WithCancel(s.Context())
	serving := func(d *appsv1.Deployment) int32 { return min(d.Status.ReadyReplicas, *d.Spec.Replicas) }
	var watchers sync.WaitGroup
	var lock sync.Mutex
	ready := map[string]int32{}
	see := func(member *cluster, count int32) {
		lock.Lock()
		defer lock.Unlock()
		fell := count < ready[member.name]
		ready[member.name] = count
		if !fell {
			return
		}
		confirmed, sum := maps.Clone(ready), int32(0)
		for _, other := range members {
			if held, err := other.typed.AppsV1().Deployments(s.namespace).Get(s.Context(), name, metav1.GetOptions{}); err == nil && other != member {
				confirmed[other.name] = max(ready[other.name], serving(held))
			}
			sum += confirmed[other.name]
		}
		if sum < total {
			s.Errorf("only %v are ready, of %d", confirmed, total)
		}
	}
	for _, member := range members {
		changes, err := member.typed.AppsV1().Deployments(s.namespace).Watch(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + name})
		s.must(err)
		watchers.Go(func() {
			for event := range changes.ResultChan() {
				if event.Type == watch.Deleted {
					see(member, 0)
				} else if held, isCopy := event.Object.(*appsv1.Deployment); isCopy {
					see(member, serving(held))
				}
			}
		})
	}
	s.Cleanup(func() {
		cancel()
		watchers.Wait()
	})
	return func(each ...int32) {
		s.until("what the watches have seen", fmt.Sprint(each), func() (string, error) {
			lock.Lock()
			defer lock.Unlock()
			var seen []int32
			for _, member := range members {
				seen = append(seen, ready[member.name])
			}
			return fmt.Sprint(seen), nil
		})
	}
}

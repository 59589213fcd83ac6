package main

import (
	"errors"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/sandbox/bench/measure"
)

// floors times the writes that no controller can avoid: the hub's object, each member's, and the hub's status.
func (b *bench) floors() {
	everywhere := slices.Concat([]*cluster{b.hub}, b.members)
	for _, c := range everywhere {
		c.addNamespace(floorNamespace)
	}
	byHand := func(count int32, write func(*cluster, string, int, int32) error) (toMembers, toReady time.Duration) {
		began := time.Now()
		each(b.workloads, func(i int) (err error) {
			for _, c := range everywhere {
				err = errors.Join(err, write(c, floorNamespace, i, count))
			}
			return err
		})
		toMembers = time.Since(began)
		b.awaitAll(floorNamespace, count, true, b.members...)
		b.awaitAll(floorNamespace, count, false, b.hub)
		each(b.workloads, func(i int) error { return b.hub.declareReady(floorNamespace, nameOf(i)) })
		return toMembers, time.Since(began)
	}
	_, b.floor.create = byHand(1, (*cluster).add)
	b.floor.toMembers, b.floor.toReady = byHand(2, (*cluster).resize)
	b.floor.single = b.median(func(i int) time.Duration {
		began := time.Now()
		check(b.hub.resize(floorNamespace, i, 3))
		each(len(b.members), func(m int) error { return b.members[m].resize(floorNamespace, i, 3) })
		for _, m := range b.members {
			m.await(floorNamespace, i, 3, false)
		}
		return time.Since(began)
	})
}

func (b *bench) create() {
	b.hub.addNamespace(namespace)
	check(b.objects.Create(b.ctx, &policyv1alpha1.PropagationPolicy{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "evenly"},
		Spec: policyv1alpha1.PropagationSpec{
			ResourceSelectors: []policyv1alpha1.ResourceSelector{{APIVersion: "apps/v1", Kind: "Deployment"}},
			Placement:         policyv1alpha1.Placement{ReplicaScheduling: &policyv1alpha1.ReplicaSchedulingStrategy{ReplicaSchedulingType: "Divided"}},
		},
	}))
	b.share++
	done, began := b.cost("a creation"), time.Now()
	each(b.workloads, func(i int) error { return b.hub.add(namespace, i, b.total()) })
	b.awaitAll(namespace, b.total(), true, b.hub)
	b.against("creating all, until the hub shows them ready", time.Since(began), b.floor.create)
	done(b.workloads, b.workloads)
}

func (b *bench) single() {
	b.share++
	done := b.cost("a scale")
	b.against("one scale, until the members have it (median)", b.median(func(i int) time.Duration { return b.scaleOne(i, b.members) }), b.floor.single)
	done(min(singles, b.workloads), min(singles, b.workloads))
}

func (b *bench) cron() {
	b.share++
	due := time.Now().UTC().Add(15*time.Second + time.Duration(b.workloads)*50*time.Millisecond).Truncate(time.Second)
	each(b.workloads, func(i int) error {
		return b.objects.Create(b.ctx, measure.CronRule(namespace, nameOf(i), due, b.total()))
	})
	done := b.cost("a firing")
	if time.Now().After(due) {
		check(errors.New("the rules were due before the hub had taken them in"))
	}
	time.Sleep(time.Until(due))
	b.awaitAll(namespace, b.share, false, b.members...)
	b.against("all rules due at once, until the members have it", time.Since(due), b.floor.toMembers)
	b.awaitAll(namespace, b.total(), true, b.hub)
	b.against("the same, until the hub shows all ready", time.Since(due), b.floor.toReady)
	done(b.workloads, 0)

	stored, err := b.hub.client.Discovery().RESTClient().Get().AbsPath("/apis/work.karmada.io/v1alpha2/resourcebindings").DoRaw(b.ctx)
	check(err)
	b.report.Figure("a workload's binding", "%.1f KiB", float64(len(stored))/1024/float64(b.workloads))
	b.report.Figure("peak memory", "%.0f MiB", b.leader.peakMiB())
}

func (b *bench) idle() {
	const span = 30 * time.Second
	before, cpu := b.allWrites(), cpuOf(b.leader.PID)
	time.Sleep(span)
	cpu = cpuOf(b.leader.PID) - cpu
	writes := b.allWrites() - before
	b.report.Figure(fmt.Sprint("in ", span, " with nothing to do"), "%.0f writes, %v of CPU", writes, cpu)
	b.report.Bound(writes == 0, "a settled fleet gets no writes")
}

// allWrites is for the hub and every member.
func (b *bench) allWrites() (total float64) {
	for _, c := range slices.Concat([]*cluster{b.hub}, b.members) {
		objects, events := c.writes()
		total += objects + events
	}
	return total
}

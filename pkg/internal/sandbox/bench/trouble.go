package main

import (
	"fmt"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/sandbox/bench/measure"
)

func (b *bench) frozen() {
	others, victim := b.members[1:], b.members[0]
	scaleOthers := func() time.Duration {
		b.share++
		return b.median(func(i int) time.Duration { return b.scaleOne(i, others) })
	}
	usual, pid := scaleOthers(), b.apiServerOf(victim)
	check(syscall.Kill(pid, syscall.SIGSTOP))
	during := scaleOthers()
	check(syscall.Kill(pid, syscall.SIGCONT))
	b.report.Figure("one scale in the others, with a member frozen", "%v, against %v: %+.0f%%", during.Round(time.Millisecond), usual.Round(time.Millisecond), 100*(during.Seconds()/usual.Seconds()-1))
	b.report.Bound(during < usual*12/10, "a frozen member slows the others by under 20%")
	for i := range min(singles, b.workloads) {
		b.hub.await(namespace, i, b.total(), true)
	}
}

// relaunch returns once a new process has checked every copy.
func (b *bench) relaunch() {
	b.leader.Stop(syscall.SIGTERM)
	b.leader = b.launch()
	b.awaitRecheck()
}

func (b *bench) awaitRecheck() {
	until(b.ctx, "the re-check", 500*time.Millisecond, func() bool {
		return b.leader.sum("tideway_member_copies", `state="applied"`) >= float64(b.workloads*len(b.members)) && b.leader.sum("workqueue_depth", "") == 0
	})
	b.quiet()
}

func (b *bench) restart() {
	b.quiet()
	before := b.allWrites()
	b.relaunch()
	writes := b.allWrites() - before
	b.report.Figure("a restart", "%.0f writes, %.0f MiB at the peak", writes, b.leader.peakMiB())
	b.report.Bound(writes == 0, "a restart writes nothing")

	b.share++
	b.leader.Stop(syscall.SIGTERM)
	began := time.Now()
	b.leader = b.launch()
	synced := time.Since(began)
	took := b.scaleOne(b.workloads-1, b.members)
	b.report.Figure("a scale, made as soon as /readyz passes", "%v, after a start of %v", took.Round(time.Millisecond), synced.Round(time.Millisecond))
	b.report.Bound(took < 2*time.Second, "a change arrives within 2 s of the caches syncing")
	b.awaitRecheck()
}

func (b *bench) standby() {
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		b.share++
		next := b.launch()
		began := time.Now()
		b.leader.Stop(signal)
		b.leader = next
		until(b.ctx, "the standby", 20*time.Millisecond, func() bool { return next.sum("leader_election_master_status", "") == 1 })
		leads := time.Since(began)
		b.scaleOne(0, b.members)
		acts := time.Since(began)
		b.report.Figure(fmt.Sprint("a standby, after the leader is ", signal), "leads in %v; a scale has arrived in %v", leads.Round(time.Millisecond), acts.Round(time.Millisecond))
		b.report.Bound(leads < 2*time.Second || signal == syscall.SIGKILL && leads < 20*time.Second, "a standby leads within 2 s of a clean stop, and 20 s of a kill")
		b.report.Bound(acts-leads < 2*time.Second, "a change arrives within 2 s of a takeover")
		b.awaitRecheck()
	}
}

func (b *bench) pods() {
	const strangers = 20000
	b.relaunch()
	without, crowded := b.leader.peakMiB(), b.members[0]
	each(strangers, func(i int) error {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("stranger-", i)}, Spec: measure.PodSpec()}
		_, err := crowded.client.CoreV1().Pods(metav1.NamespaceDefault).Create(b.ctx, pod, metav1.CreateOptions{})
		return err
	})
	counted := func(n int64) func(*clusterv1alpha1.Cluster) bool {
		return func(c *clusterv1alpha1.Cluster) bool { return c.Status.ResourceSummary.Allocating.Pods().Value() == n }
	}
	b.awaitCluster(crowded, counted(strangers))
	running := b.leader.peakMiB()

	// With one fewer, the status shows when the new process has counted them too.
	b.leader.Stop(syscall.SIGTERM)
	check(crowded.client.CoreV1().Pods(metav1.NamespaceDefault).Delete(b.ctx, "stranger-0", metav1.DeleteOptions{}))
	b.relaunch()
	b.awaitCluster(crowded, counted(strangers-1))
	b.report.Figure("peak memory, with 20,000 other pods in a member", "%+.0f MiB as they come, %+.0f MiB at a start", running-without, b.leader.peakMiB()-without)
	b.report.Bound(max(running, b.leader.peakMiB())-without < 30, "other pods add under 30 MiB")
}

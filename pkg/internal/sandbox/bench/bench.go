package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/model/scheme"
	"github.com/tideway-io/tideway/pkg/internal/sandbox"
	"github.com/tideway-io/tideway/pkg/internal/sandbox/bench/measure"
	"github.com/tideway-io/tideway/pkg/internal/setup/join"
)

const (
	namespace = "shops"
	// floorNamespace is one that the hub does not propagate.
	floorNamespace = "kube-floor"
	// singles is how many scales give a median.
	singles = 30
	// patience is the longest wait for anything.
	patience = 15 * time.Minute
)

// bench is one run on real members.
type bench struct {
	ctx       context.Context
	folder    sandbox.Folder
	launcher  *measure.Launcher
	report    *measure.Report
	workloads int

	hub     *cluster
	members []*cluster
	objects client.Client
	leader  *process

	floor struct{ create, toMembers, toReady, single time.Duration }
	// share rises with every phase, so that each write is a change.
	share int32
}

// phase is a part of the run that -phases can name.
type phase struct {
	name string
	run  func(*bench)
}

// phases run in this order, after the floors and the creation of the workloads.
func phases() []phase {
	return []phase{
		{"single", (*bench).single}, {"cron", (*bench).cron}, {"idle", (*bench).idle}, {"frozen", (*bench).frozen},
		{"restart", (*bench).restart}, {"standby", (*bench).standby}, {"pods", (*bench).pods}, {"proxy", (*bench).proxy},
	}
}

func (b *bench) run(members int, wanted []string) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	fmt.Fprintf(b.report.Out, "%d members, %d workloads\n", members, b.workloads)
	b.assemble(members)
	b.floors()
	b.create()
	for _, phase := range phases() {
		if slices.Contains(wanted, phase.name) {
			phase.run(b)
		}
	}
	return nil
}

// check makes run return an error. Only run's goroutine may call it.
func check(err error) {
	if err != nil {
		panic(err)
	}
}

func (b *bench) assemble(members int) {
	b.hub, b.leader = connect(b.ctx, sandbox.Hub, b.folder.Kubeconfig(sandbox.Hub), false), b.launch()
	var err error
	b.objects, err = client.New(b.hub.config, client.Options{Scheme: scheme.New()})
	check(err)
	for i := range members {
		name := fmt.Sprint("member", i+1)
		b.members = append(b.members, connect(b.ctx, name, b.folder.Kubeconfig(name), true))
		check(join.Join(b.ctx, join.Request{Name: name, Hub: b.hub.config, Member: b.members[i].config}))
	}
	for _, m := range b.members {
		b.awaitCluster(m, func(c *clusterv1alpha1.Cluster) bool { return c.Ready() && c.Status.ResourceSummary != nil })
	}
}

func (b *bench) awaitCluster(m *cluster, holds func(*clusterv1alpha1.Cluster) bool) {
	until(b.ctx, m.name+"'s status", 100*time.Millisecond, func() bool {
		var c clusterv1alpha1.Cluster
		return b.objects.Get(b.ctx, client.ObjectKey{Name: m.name}, &c) == nil && holds(&c)
	})
}

func (b *bench) total() int32 { return b.share * int32(len(b.members)) }

// each makes up to 16 calls at once.
func each(n int, do func(i int) error) {
	check(measure.Each(n, do))
}

func (b *bench) awaitAll(in string, count int32, ready bool, clusters ...*cluster) {
	for _, c := range clusters {
		for i := range b.workloads {
			c.await(in, i, count, ready)
		}
	}
}

// scaleOne returns how long some members take to get a workload's new share.
func (b *bench) scaleOne(workload int, members []*cluster) time.Duration {
	began := time.Now()
	check(b.hub.resize(namespace, workload, b.total()))
	for _, m := range members {
		m.await(namespace, workload, b.share, false)
	}
	return time.Since(began)
}

// median times some workloads one at a time, with a pause in which the fleet comes to rest.
func (b *bench) median(timed func(workload int) time.Duration) time.Duration {
	var times measure.Times
	for i := range min(singles, b.workloads) {
		times = append(times, timed(i))
		time.Sleep(300 * time.Millisecond)
	}
	return times.Median()
}

// quiet returns the hub's writes and Events, once no more come.
func (b *bench) quiet() (objects, events float64) {
	objects, events = b.hub.writes()
	until(b.ctx, "a quiet hub", 0, func() bool {
		time.Sleep(2 * time.Second)
		before := objects + events
		objects, events = b.hub.writes()
		return objects+events == before
	})
	return objects, events
}

// apiServerOf returns a process ID.
func (b *bench) apiServerOf(c *cluster) int {
	status, err := b.folder.Status(b.ctx)
	check(err)
	return status.Parts[slices.IndexFunc(status.Parts, func(p sandbox.PartStatus) bool { return p.Name == c.name })].PIDs[0]
}

// cost returns a function that reports what each of some operations has cost since. own are the benchmark's own writes.
func (b *bench) cost(operation string) func(operations, own int) {
	objects, events := b.quiet()
	pids := []int{b.leader.PID, b.apiServerOf(b.hub), b.apiServerOf(b.members[0])}
	var cpu []time.Duration
	for _, pid := range pids {
		cpu = append(cpu, cpuOf(pid))
	}
	return func(operations, own int) {
		objectsNow, eventsNow := b.quiet()
		n := float64(operations)
		used := func(i int) float64 { return (cpuOf(pids[i]) - cpu[i]).Seconds() * 1000 / n }
		b.report.Figure("hub writes for "+operation, "%.1f, and %.1f Events", (objectsNow-objects-float64(own))/n, (eventsNow-events)/n)
		b.report.Figure("CPU for "+operation, "%.1f ms in tideway, %.1f in the hub's API server, %.1f in a member's", used(0), used(1), used(2))
	}
}

func (b *bench) against(figure string, took, floor time.Duration) {
	b.report.Figure(figure, "%v, %.2f times the floor of %v", took.Round(time.Millisecond), took.Seconds()/floor.Seconds(), floor.Round(time.Millisecond))
}

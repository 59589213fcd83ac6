package main

import (
	"context"
	"time"

	"github.com/tideway-io/tideway/pkg/internal/sandbox/bench/measure"
)

// process is a tideway hub or agent, whose failures end the run.
type process struct {
	*measure.Process
	ctx context.Context
}

// launch starts a hub, and returns once its caches are synced.
func (b *bench) launch(flags ...string) *process { return b.awaitStart(b.launcher.StartHub(flags...)) }

func (b *bench) awaitStart(started *measure.Process, err error) *process {
	check(err)
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	check(started.AwaitReady(ctx))
	return &process{Process: started, ctx: b.ctx}
}

// sum adds the series of a metric that have a label, written as in state="applied".
func (p *process) sum(name, label string) float64 {
	metrics, err := p.Metrics(p.ctx)
	check(err)
	total, err := metrics.Sum(name, label)
	check(err)
	return total
}

func (p *process) peakMiB() float64 {
	peak, err := measure.PeakMiB(p.PID)
	check(err)
	return peak
}

func cpuOf(pid int) time.Duration {
	used, err := measure.CPU(pid)
	check(err)
	return used
}

package scale

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tideway-io/tideway/pkg/internal/sandbox/bench/measure"
)

// quietFor is how long the fleet must be at rest for a phase to have ended.
const quietFor = 3 * time.Second

// step is the measured part of a phase.
type step struct {
	name string
	run  func(ctx context.Context, began time.Time) error
	// atRest is true if run changes nothing, so that there is nothing to wait for after it.
	atRest bool
	// down names a member that may turn not Ready.
	down string
}

// cost is what a step has used.
type cost struct {
	cpuTimes
	counts
	span time.Duration
}

// measure runs a step, waits until the fleet is at rest, and reports the cost. It does that for a step that fails too.
func (f *fleet) measure(ctx context.Context, s step) error {
	countsBefore, err := f.readCounts(ctx)
	if err != nil {
		return err
	}
	endProfile := f.profile(ctx, s.name)
	cpuBefore, err := f.readCPU()
	if err != nil {
		return errors.Join(err, endProfile())
	}

	limited, cancel := f.withTimeout(ctx)
	defer cancel()
	began := time.Now()
	failure := s.run(limited, began)
	if failure == nil && !s.atRest {
		failure = f.awaitQuiet(limited)
	}
	span := time.Since(began)

	cpu, err := f.readCPU()
	err = errors.Join(err, endProfile())
	if err != nil || f.tideway == nil { // a restart may have failed
		return errors.Join(failure, err)
	}
	now, err := f.readCounts(ctx)
	if err != nil {
		return errors.Join(failure, err)
	}
	f.costs[s.name] = cost{span: span, cpuTimes: cpu.since(cpuBefore), counts: now.since(countsBefore)}
	return errors.Join(failure, f.reportCost(s))
}

func (f *fleet) reportCost(s step) error {
	peak, err := measure.PeakMiB(f.tideway.PID)
	if err != nil {
		return err
	}
	f.peakMiB = max(f.peakMiB, peak)
	c := f.costs[s.name]
	f.report.Figure(fmt.Sprintf("CPU in %.1f s", c.span.Seconds()), "%.2f s in tideway, %.2f in the hub's API server and etcd, %.2f in the members and the benchmark",
		c.tideway.Seconds(), c.hub.Seconds(), c.bench.Seconds())
	f.report.Figure("requests to the hub", "%.0f writes, %.0f Events, %.0f reads", c.hubRequests.Writes, c.hubRequests.Events, c.hubRequests.Reads)
	f.report.Figure("requests to the members", "%s", describe(c.memberRequests))
	f.report.Figure("passes", "%s", describe(c.passes))
	f.report.Figure("peak memory of this tideway process", "%.0f MiB", peak)

	notReady := f.hub.takeTurnedNotReady()
	f.report.Figure("members that turned not Ready", "%d", len(notReady))
	healthy := slices.DeleteFunc(notReady, func(name string) bool { return name == s.down })
	f.report.Bound(len(healthy) == 0, "no healthy member turns not Ready in "+s.name)
	return nil
}

// summarize gives the figures that need several phases.
func (f *fleet) summarize() {
	fmt.Fprintln(f.report.Out, "\nin all")
	f.report.Figure("peak memory", "%.0f MiB", f.peakMiB)
	copies := f.Workloads * f.Spread
	for _, phase := range []struct {
		name   string
		copies int
	}{{"create", copies}, {"cron", copies}, {"single", samples * f.Spread}} {
		c, ran := f.costs[phase.name]
		if !ran {
			continue
		}
		perCopy := func(seconds float64) float64 { return 1000 * seconds / float64(phase.copies) }
		text := fmt.Sprintf("%.2f ms", perCopy(c.tideway.Seconds()))
		if rest, known := f.coresAtRest(); known {
			text += fmt.Sprintf(", or %.2f ms without what it uses at rest", perCopy(c.tideway.Seconds()-rest*c.span.Seconds()))
		}
		f.report.Figure("tideway's CPU for each copy in "+phase.name, "%s", text)
	}
}

// coresAtRest is known once the phase idle has run.
func (f *fleet) coresAtRest() (cores float64, known bool) {
	idle, known := f.costs["idle"]
	if !known {
		return 0, false
	}
	return idle.tideway.Seconds() / idle.span.Seconds(), true
}

// awaitQuiet waits for a span in which the hub gets no writes but Events, and tideway uses about its CPU at rest.
func (f *fleet) awaitQuiet(ctx context.Context) error {
	last, err := f.hub.requests(ctx)
	if err != nil {
		return err
	}
	for {
		cpuBefore, err := f.readCPU()
		if err != nil {
			return err
		}
		if err := sleep(ctx, quietFor); err != nil {
			return fmt.Errorf("gave up waiting for the fleet to come to rest: %w", err)
		}
		cpu, err := f.readCPU()
		if err != nil {
			return err
		}
		now, err := f.hub.requests(ctx)
		if err != nil {
			return err
		}
		cores := cpu.since(cpuBefore).tideway.Seconds() / quietFor.Seconds()
		rest, known := f.coresAtRest()
		if now.Writes == last.Writes && (!known || cores < 1.5*rest+0.03) {
			return nil
		}
		last = now
	}
}

package scale

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/tools/cache"

	"github.com/tideway-io/tideway/pkg/internal/sandbox/bench/measure"
)

const (
	// narrowSpread is the number of members of the workload that others must not delay.
	narrowSpread = 10

	// A slow member answers after slowLatency, for slowFor. That is long enough for it to turn not Ready, if it would.
	slowLatency = 3 * time.Second
	slowFor     = 45 * time.Second
	// backlogSize is the number of writes that it gets at once.
	backlogSize = 200
)

// wide times single scales of a narrow workload during a burst of all the others, which lasts until the hub shows them ready.
func (f *fleet) wide(ctx context.Context) error {
	narrow := f.narrowWorkload("beside-burst")
	usual, err := f.addAndTime(ctx, narrow)
	if err != nil {
		return err
	}
	return f.measure(ctx, step{name: "wide", run: func(ctx context.Context, began time.Time) error {
		if err := f.scaleAll(ctx, f.workloads); err != nil {
			return err
		}
		during, err := f.timeScalesDuring(ctx, narrow, func(ctx context.Context) error {
			if err := f.awaitReady(ctx, f.workloads...); err != nil {
				return err
			}
			f.reportTime("scaling all at once, until the hub shows them ready", began)
			return nil
		})
		if err != nil {
			return err
		}
		f.compare("during a burst", usual, during)
		return nil
	}})
}

// slow times single scales on the other members while the first is slow and has writes waiting.
func (f *fleet) slow(ctx context.Context) error {
	member, narrow := f.members[0], f.narrowWorkload("beside-slow-member")
	var backlog []*workload
	for i := range backlogSize {
		backlog = append(backlog, &workload{ObjectName: cache.NewObjectName(namespaceName(0), fmt.Sprint("backlog-", i)), members: f.members[:1]})
	}
	usual, err := f.addAndTime(ctx, narrow, backlog...)
	if err != nil {
		return err
	}
	return f.measure(ctx, step{name: "slow", run: func(ctx context.Context, began time.Time) error {
		member.SetLatency(slowLatency)
		if err := f.scaleAll(ctx, backlog); err != nil {
			return err
		}
		arrived := all(backlog, func(w *workload) bool { return member.HasReplicas(w.ObjectName, w.share) })
		during, err := f.timeScalesDuring(ctx, narrow, func(ctx context.Context) error {
			return measure.Until(ctx, "the slow member's writes", pollMany, func() bool { return arrived() || time.Since(began) > slowFor })
		})
		if err != nil {
			return err
		}
		f.compare("beside a slow member", usual, during)
		if err := sleep(ctx, slowFor-time.Since(began)); err != nil {
			return err
		}
		member.SetLatency(f.Latency)
		return f.awaitReady(ctx, backlog...)
	}})
}

// narrowWorkload is on the last members, and never on the first.
func (f *fleet) narrowWorkload(name string) *workload {
	return &workload{ObjectName: cache.NewObjectName(namespaceName(0), name), members: f.members[max(1, f.Members-narrowSpread):]}
}

// addAndTime creates some workloads, and returns the times of single scales of the narrow one on the quiet fleet.
func (f *fleet) addAndTime(ctx context.Context, narrow *workload, others ...*workload) (measure.Times, error) {
	ctx, cancel := f.withTimeout(ctx)
	defer cancel()
	if err := f.add(ctx, append(others, narrow)...); err != nil {
		return nil, err
	}
	if err := f.awaitQuiet(ctx); err != nil {
		return nil, err
	}
	return f.timeScalesWhile(ctx, narrow, func(taken int) bool { return taken < samples })
}

// timeScalesDuring returns the times of the scales that begin before awaitEnd returns.
func (f *fleet) timeScalesDuring(ctx context.Context, w *workload, awaitEnd func(context.Context) error) (measure.Times, error) {
	group, ctx := errgroup.WithContext(ctx)
	underWay, end := context.WithCancel(ctx)
	defer end()
	group.Go(func() error {
		defer end()
		return awaitEnd(ctx)
	})
	var times measure.Times
	group.Go(func() (err error) {
		times, err = f.timeScalesWhile(ctx, w, func(int) bool { return underWay.Err() == nil })
		return err
	})
	err := group.Wait()
	return times, err
}

// timeScalesWhile scales a workload again and again, one scale at a time.
func (f *fleet) timeScalesWhile(ctx context.Context, w *workload, more func(taken int) bool) (measure.Times, error) {
	var times measure.Times
	for more(len(times)) {
		took, err := f.timeScale(ctx, w)
		if err != nil {
			return nil, err
		}
		times = append(times, took)
		time.Sleep(pause)
	}
	return times, nil
}

func (f *fleet) compare(when string, usual, during measure.Times) {
	f.report.Figure("one narrow scale, on the quiet fleet", "%v", usual)
	if len(during) == 0 {
		f.report.Bound(false, "at least one scale begins "+when)
		return
	}
	ratio := during.Median().Seconds() / usual.Median().Seconds()
	f.report.Figure("one narrow scale, "+when, "%v: %.2f times the usual median", during, ratio)
	f.report.Bound(ratio <= 2, "a scale "+when+" takes at most twice its usual time")
}

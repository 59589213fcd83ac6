package scale

import (
	"context"
	"syscall"
	"time"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/sandbox/bench/measure"
)

// outage takes one member down until the hub has noticed, and then brings it back.
func (f *fleet) outage(ctx context.Context) error {
	member := f.members[0]
	turn := func(down bool, figure string) func(context.Context, time.Time) error {
		return func(ctx context.Context, began time.Time) error {
			member.SetDown(down)
			err := measure.Until(ctx, "the hub to notice", pollMany, func() bool {
				return f.hub.shows(ctx, member, (*clusterv1alpha1.Cluster).Ready) != down
			})
			if err == nil {
				f.reportTime(figure, began)
			}
			return err
		}
	}
	if err := f.measure(ctx, step{name: "down", down: member.Name, run: turn(true, "a member goes down, until it is not Ready")}); err != nil {
		return err
	}
	return f.measure(ctx, step{name: "up", run: turn(false, "it comes back, until it is Ready")})
}

// restart scales a workload while no process runs, and times that from the start of the next.
func (f *fleet) restart(ctx context.Context) error {
	f.stopWatchingTideway()
	stopping := f.tideway
	f.tideway = nil
	kill := time.AfterFunc(15*time.Second, func() { stopping.Stop(syscall.SIGKILL) })
	stopping.Stop(syscall.SIGTERM)
	f.report.Bound(kill.Stop(), "tideway stops within 15 s")

	last := f.workloads[f.Workloads-1]
	if err := f.scale(ctx, last); err != nil {
		return err
	}
	return f.measure(ctx, step{name: "restart", run: func(ctx context.Context, began time.Time) error {
		if err := f.startTideway(); err != nil {
			return err
		}
		if err := awaitMembers(ctx, last); err != nil {
			return err
		}
		f.reportTime("a start, until the members have a waiting scale", began)
		if err := f.awaitReady(ctx, last); err != nil {
			return err
		}
		f.reportTime("the same, until the hub shows it ready", began)
		return nil
	}})
}

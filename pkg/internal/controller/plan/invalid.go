package plan

import (
	"context"
	"fmt"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
)

// advanceInvalid works out the status of an invalid plan, whose bounds can only rise.
func (p *pass) advanceInvalid(ctx context.Context) error {
	status := &p.plan.Status
	*status = windows.Expire(*status, p.now)
	if status.NextChange != nil {
		p.wakeAt(status.NextChange.Time.Time)
	}
	readable := windows.Readable(p.plan, p.calendars)
	// A pause has left no levels behind.
	stored := len(status.Levels)
	for _, target := range status.Targets {
		known := func(level scalingv1alpha1.LevelStatus) bool {
			return level.Cluster == "" && level.Level == *target.Level
		}
		if target.Level != nil && !slices.ContainsFunc(status.Levels, known) {
			status.Levels = append(status.Levels, scalingv1alpha1.LevelStatus{Level: *target.Level})
		}
	}
	for i, level := range status.Levels {
		timeline, err := p.timelineOf(ctx, readable, level.Cluster)
		if err != nil {
			return err
		}
		if timeline != nil {
			limit, _ := timeline.At(p.now)
			status.Levels[i] = windows.RaiseFloor(level, limit)
			p.wakeAt(timeline.Edge(p.now))
		}
	}
	raised := slices.DeleteFunc(status.Levels[stored:], func(level scalingv1alpha1.LevelStatus) bool { return level.Window == "" })
	status.Levels = status.Levels[:stored+len(raised)]
	return nil
}

// timelineOf returns nil for a cluster that is gone, that no window selects, or whose zone is unknown.
func (p *pass) timelineOf(ctx context.Context, plan *windows.Plan, name string) (*windows.Timeline, error) {
	if name == "" || p.Dispatcher == nil {
		return new(windows.ForFleet(plan, p.calendars, p.Dispatcher == nil)), nil
	}
	var cluster clusterv1alpha1.Cluster
	if err := p.cache.Get(ctx, client.ObjectKey{Name: name}, &cluster); err != nil {
		return nil, client.IgnoreNotFound(fmt.Errorf("reading Cluster %s: %w", name, err))
	}
	timeline, _ := windows.ForCluster(plan, p.calendars, &cluster) // the zone is reported once the plan is valid
	return timeline, nil
}

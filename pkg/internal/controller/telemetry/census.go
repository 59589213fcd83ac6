package telemetry

import (
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
)

// The values of the label state.
const (
	applied = "applied"
	pending = "pending"
	waiting = "waiting"
	frozen  = "frozen"
	failed  = "failed"
	unknown = "unknown"
)

var (
	allStates = []string{applied, pending, waiting, frozen, failed, unknown}
	stateOf   = map[delivery.State]string{
		delivery.Applied: applied, delivery.Pending: pending, delivery.Waiting: waiting, delivery.Frozen: frozen, delivery.Failed: failed,
		delivery.CleanedUp: applied, delivery.Disconnected: unknown, delivery.Syncing: unknown,
	}
)

// census sums the plans and the reports on them.
type census struct {
	members map[string]*tally
	// placed and unplaced count templates.
	placed, unplaced int
	ready            readyCounts
}

// tally is one member's part of a census.
type tally struct {
	copies         map[string]int
	held           int
	desired, ready int64
	// blind is true if some workload's ready replicas are not known, so that their sum is not either.
	blind bool
}

func (c *census) of(cluster string) *tally {
	if c.members == nil {
		c.members = map[string]*tally{}
	}
	if c.members[cluster] == nil {
		c.members[cluster] = &tally{copies: map[string]int{}}
	}
	return c.members[cluster]
}

func (c *census) add(plan *delivery.Plan, reportOf func(cluster string) delivery.Report) {
	if plan.Origin.Failure != nil {
		c.unplaced++
	} else if plan.Origin.Binding != "" {
		c.placed++
	}
	for cluster, target := range plan.Targets {
		t, report := c.of(cluster), reportOf(cluster)
		if report.State == delivery.Removed {
			continue
		}
		t.copies[stateOf[report.State]]++
		if plan.ReplicasPath == nil || target.Leaving() || target.Evicted {
			continue
		}
		member := report.Member(cluster, target)
		t.blind = t.blind || member.Silent
		if report.Copy != nil && report.Copy.HeldBy != "" {
			t.held++ // it is meant to have none, so it is not short of any
			continue
		}
		t.desired += int64(member.Desired)
		if report.Copy != nil {
			t.ready += int64(c.ready.of(report.Copy, plan.Rules.Kind))
		}
	}
}

package status

import (
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/aggregate"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/interpreter"
)

// Totals count a plan's members. They alone decide whether a status is worth working out. Each member's part depends on no
// other member, so one that reports changes them by the difference of two parts.
type Totals struct {
	// Wanted are the members that should hold a copy. The next three count only those.
	Wanted int32
	// Applied have the template's content.
	Applied int32
	// InFlight have a write on its way, or have a workload whose controller is yet to see that write.
	InFlight int32
	// Unfinished have the content, and are still rolling it out.
	Unfinished int32
	// Unread are believed healthy, and have not been read yet.
	Unread int32
	// Failed have refused an order.
	Failed int32
}

// Tally keeps the Totals of one plan as its members report. It is not safe for concurrent use.
type Tally struct {
	plan   *delivery.Plan
	parts  map[string]Totals
	totals Totals
}

// NewTally counts every member. isReady is asked only about members that are not connected.
func NewTally(plan *delivery.Plan, reports map[string]delivery.Report, isReady func(cluster string) bool) *Tally {
	t := &Tally{plan: plan, parts: make(map[string]Totals, len(reports))}
	for cluster, report := range reports {
		t.Update(cluster, report, isReady)
	}
	return t
}

// Update replaces one member's part, and looks at no other. It ignores a member that the plan does not mention.
func (t *Tally) Update(cluster string, report delivery.Report, isReady func(cluster string) bool) {
	if _, targeted := t.plan.Targets[cluster]; !targeted {
		return
	}
	part := partOf(t.plan, cluster, report, isReady)
	t.totals.add(t.parts[cluster], -1)
	t.totals.add(part, 1)
	t.parts[cluster] = part
}

// Plan is the one whose members are counted.
func (t *Tally) Plan() *delivery.Plan { return t.plan }

// Totals are those of each member's last report.
func (t *Tally) Totals() Totals { return t.totals }

func (t *Totals) add(part Totals, sign int32) {
	t.Wanted += sign * part.Wanted
	t.Applied += sign * part.Applied
	t.InFlight += sign * part.InFlight
	t.Unfinished += sign * part.Unfinished
	t.Unread += sign * part.Unread
	t.Failed += sign * part.Failed
}

func (t Totals) allApplied() bool { return t.Wanted > 0 && t.Applied == t.Wanted }

func partOf(plan *delivery.Plan, cluster string, report delivery.Report, isReady func(string) bool) Totals {
	var part Totals
	if report.State == delivery.Syncing || report.State == delivery.Disconnected && isReady(cluster) {
		part.Unread = 1
	}
	if report.State == delivery.Failed {
		part.Failed = 1
	}
	target := plan.Targets[cluster]
	if target.Leaving() || target.Evicted {
		return part
	}
	part.Wanted = 1
	if report.State == delivery.Pending {
		part.InFlight = 1
	}
	if report.State == delivery.CleanedUp {
		part.Applied = 1
	}
	if report.State != delivery.Applied {
		return part
	}
	part.Applied = 1

	// What a script makes of the members is always complete.
	if !writesTemplate(plan) || plan.Rules.Has(interpreter.AggregateStatus) {
		return part
	}
	switch aggregate.StageOf(plan.GVK.GroupKind(), report.Member(cluster, target)) {
	case aggregate.Unobserved:
		part.InFlight, part.Unfinished = 1, 1
	case aggregate.RollingOut:
		part.Unfinished = 1
	case aggregate.MaybeFinished:
	}
	return part
}

package windows

import (
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/cron"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
)

// Timeline is a plan's bounds over time, for the fleet or in one cluster.
type Timeline struct {
	plan    *Plan
	windows []window
	// local is true if it is of the perCluster windows. It then has the others too, whose sleep may beat them.
	local bool
}

// ForFleet leaves the perCluster windows out, unless there is only one cluster. The plan must have passed Check.
func ForFleet(plan *Plan, calendars []scalingv1alpha1.Calendar, standalone bool) Timeline {
	t := Timeline{plan: plan}
	zone, _ := cron.Zone(plan.Spec.TimeZone)
	for i, spec := range plan.Spec.Windows {
		if spec.PerCluster == nil || standalone {
			t.add(i, zone, calendars)
		}
	}
	return t
}

// ForCluster returns nil if no perCluster window selects the cluster. A nil cluster is selected by all.
func ForCluster(plan *Plan, calendars []scalingv1alpha1.Calendar, cluster *clusterv1alpha1.Cluster) (*Timeline, error) {
	selects := func(w scalingv1alpha1.Window) bool {
		return w.PerCluster != nil && (cluster == nil || placement.Selects(w.PerCluster, cluster))
	}
	if !slices.ContainsFunc(plan.Spec.Windows, selects) {
		return nil, nil
	}
	zone, _ := cron.Zone(plan.Spec.TimeZone)
	own := zone
	if cluster != nil && cluster.Annotations[scalingv1alpha1.TimeZoneAnnotation] != "" {
		var err error
		own, err = cron.Zone(cluster.Annotations[scalingv1alpha1.TimeZoneAnnotation])
		if err != nil {
			return nil, fmt.Errorf("annotation %s of Cluster %s: %w", scalingv1alpha1.TimeZoneAnnotation, cluster.Name, err)
		}
	}
	t := &Timeline{plan: plan, local: true}
	for i, spec := range plan.Spec.Windows {
		if spec.PerCluster == nil {
			t.add(i, zone, calendars)
		} else if selects(spec) {
			t.add(i, own, calendars)
		}
	}
	return t, nil
}

func (t *Timeline) add(i int, zone *time.Location, calendars []scalingv1alpha1.Calendar) {
	w, _ := readWindow(t.plan, i, zone)
	for _, name := range ptr.Deref(w.Except, scalingv1alpha1.Exceptions{}).Calendars {
		spans, _ := readDates(find(calendars, name).Spec.Dates, nil)
		w.except = append(w.except, spans...)
	}
	if t.local && w.PerCluster == nil {
		w.lead = 0
	}
	t.windows = append(t.windows, w)
}

func (t Timeline) paused(at time.Time) bool {
	return t.plan.Spec.Suspend || t.plan.Spec.PausedUntil != nil && at.Before(t.plan.Spec.PausedUntil.Time)
}

// Open names the timeline's own windows that are.
func (t Timeline) Open(at time.Time) (names []string) {
	for _, w := range t.windows {
		if open, _ := w.at(at.Truncate(time.Second)); open && !t.paused(at) && (!t.local || w.PerCluster != nil) {
			names = append(names, w.Name)
		}
	}
	return names
}

// winner is the limit of the last open window, with no lead time.
func (t Timeline) winner(at time.Time) replicas.Limit {
	var fleetDecided bool
	for _, w := range slices.Backward(t.windows) {
		if open, _ := w.at(at); !open || t.paused(at) {
			continue
		}
		if !t.local || w.PerCluster != nil {
			return w.limit
		} else if w.limit.Sleep && !fleetDecided {
			break
		}
		fleetDecided = true
	}
	return replicas.Limit{}
}

// raise returns the limit that allows no less than either, named after the second if that makes a difference.
func raise(a, b replicas.Limit) replicas.Limit {
	if b.Sleep {
		return a
	} else if a.Sleep {
		return b
	}
	raised := a
	raised.Min, raised.Max = max(a.Min, b.Min), max(a.Max, b.Max)
	if a.Max == 0 || b.Max == 0 {
		raised.Max = 0
	}
	if raised != a && b.Window != "" {
		raised.Plan, raised.Window, raised.RaisesOnly = b.Plan, b.Window, b.RaisesOnly
	}
	return raised
}

// Combine takes the limits of several plans, best first. The first that has a window wins, and is raised by those before
// it that only raise.
func Combine(limits []replicas.Limit) (combined replicas.Limit) {
	for _, limit := range slices.Backward(limits) {
		switch {
		case limit.Window == "":
		case limit.RaisesOnly && combined.Window != "":
			combined = raise(combined, limit)
		default:
			combined = limit
		}
	}
	return combined
}

// At returns the bounds at a time. early is true if a lead time has raised them.
func (t Timeline) At(at time.Time) (limit replicas.Limit, early bool) {
	at = at.Truncate(time.Second)
	if t.paused(at) {
		return limit, false
	}
	plain := t.winner(at)
	limit = plain
	// vacant is true if the plan leaves the say to lesser plans, but for the windows that are early.
	vacant := plain.Window == ""
	for _, w := range t.windows {
		// A few edges are enough: a window that has more within its lead time is about to open in any case.
		for edge, edges := at, 0; w.lead > 0 && edges < 8; edges++ {
			open, next := w.at(edge)
			edge = next
			if edge.IsZero() || edge.Sub(at) > w.lead {
				break
			}
			then := t.winner(edge)
			opens := !open && then == w.limit
			wakes := open && w.limit.Sleep && t.winner(edge.Add(-time.Second)) == w.limit
			if opens || wakes {
				limit = raise(limit, then)
			}
			if wakes && plain.Sleep && then.Window == "" {
				vacant = true
			}
		}
	}
	limit.RaisesOnly = vacant && limit.Window != ""
	return limit, limit != plain
}

// Edge returns the first time after another at which the bounds may change, or zero.
func (t Timeline) Edge(after time.Time) (first time.Time) {
	after = after.Truncate(time.Second)
	consider := func(edge time.Time) {
		if edge.After(after) && (first.IsZero() || edge.Before(first)) {
			first = edge
		}
	}
	if t.plan.Spec.Suspend {
		return first
	}
	consider(wholeSecond(ptr.Deref(t.plan.Spec.PausedUntil, metav1.Time{}).Time))
	for _, w := range t.windows {
		_, edge := w.at(after)
		if consider(edge); w.lead > 0 {
			_, edge = w.at(after.Add(w.lead))
			consider(edge.Add(-w.lead))
		}
	}
	return first
}

// Next returns the next change of bounds, or a zero time if none comes within a few hundred edges.
func (t Timeline) Next(after time.Time) (at time.Time, limit replicas.Limit) {
	now, _ := t.At(after)
	at = after
	for range 300 {
		at = t.Edge(at)
		if at.IsZero() {
			break
		}
		limit, _ = t.At(at)
		if limit != now {
			return at, limit
		}
	}
	return time.Time{}, replicas.Limit{}
}

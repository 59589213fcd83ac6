package forecast

import (
	"flag"
	"fmt"
	"slices"
	"sort"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"pgregory.net/rapid"

	autoscalingv1alpha1 "github.com/tideway-io/tideway/apis/autoscaling/v1alpha1"
	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/clusterplan"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/cron"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
	"github.com/tideway-io/tideway/pkg/internal/model/build/property"
)

// Everything that is drawn begins and ends on a slot.
const slot = 30 * time.Minute

var newYear, yearsEnd = time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC), time.Date(2028, 1, 1, 0, 0, 0, 0, time.UTC)

// TestAYearOfTheControllersEqualsTheForecast has two judges: the controllers' deciders on their stored state, and a
// reading of the wall clock that shares no code with either.
func TestAYearOfTheControllersEqualsTheForecast(t *testing.T) {
	if checks := flag.Lookup("rapid.checks"); checks.Value.String() == checks.DefValue {
		t.Cleanup(func() { _ = checks.Value.Set(checks.DefValue) })
		_ = checks.Value.Set("25") // it is a number
	}
	property.Check(t, func(t *rapid.T) {
		s := drawScenario(t)
		f, err := Run(s.Objects, newYear, newYear, yearsEnd)
		if err != nil || len(f.Workloads) != len(s.Workloads) {
			t.Fatalf("the forecast has %d of %d workloads: %v", len(f.Workloads), len(s.Workloads), err)
		}
		expect := func(judge string, i int, at time.Time, least, most int32) {
			changes := f.Workloads[i].Changes
			c := changes[sort.Search(len(changes), func(j int) bool { return changes[j].At.After(at) })-1]
			if c.Min != least || c.Max != most {
				t.Fatalf("at %s %s has %d to %d by %s, and the forecast has %+v", at.In(s.zone), f.Workloads[i].Name, least, most, judge, c)
			}
		}
		s.byTheWallClock(func(i int, at time.Time, count int32) { expect("the wall clock", i, at, count, count) })

		for i, series := range f.Workloads {
			s.keepsItsFreezes(t, i, series.Changes)
		}

		// The controllers wake by their own timers. They are only looked at when the forecast has a change.
		var looks []time.Time
		for _, series := range f.Workloads {
			for _, change := range series.Changes {
				looks = append(looks, change.At)
			}
		}
		slices.SortFunc(looks, time.Time.Compare)
		m := newDeciders(t, s.Objects)
		for now := newYear; now.Before(yearsEnd); {
			if len(s.outages) > 0 && !now.Before(s.outages[0].from) {
				m.restart(now)
				now, s.outages = now.Add(s.outages[0].length), s.outages[1:]
				continue
			}
			wake := m.settle(now)
			if len(s.outages) > 0 && s.outages[0].from.Before(wake) {
				wake = s.outages[0].from
			}
			for at := now; at.Before(wake); at, looks = looks[0], looks[1:] {
				for i := range s.Workloads {
					if least, most := m.counts(i); !at.Before(now) {
						expect("the controllers", i, at, least, most)
					}
				}
				if len(looks) == 0 || !looks[0].Before(wake) {
					break
				}
			}
			now = wake
		}
	})
}

// daily is a time of day on some days of the week.
type daily struct{ minute, firstDay, lastDay int }

func drawDaily(t *rapid.T) daily {
	days := rapid.SampledFrom([][2]int{{0, 6}, {1, 5}, {0, 0}, {5, 6}}).Draw(t, "days")
	// Clocks change in the small hours.
	return daily{30 * rapid.OneOf(rapid.IntRange(4, 6), rapid.IntRange(0, 47)).Draw(t, "slot"), days[0], days[1]}
}

func (d daily) String() string {
	return fmt.Sprintf("%d %d * * %d-%d", d.minute%60, d.minute/60, d.firstDay, d.lastDay)
}

func (d daily) matches(wall time.Time) bool {
	return wall.Hour()*60+wall.Minute() == d.minute && d.firstDay <= int(wall.Weekday()) && int(wall.Weekday()) <= d.lastDay
}

type drawnWindow struct {
	scalingv1alpha1.Window
	start, end daily
	length     time.Duration
	// It does not open from the first of these dates to the second.
	except [2]string
	// closes is when the wall clock takes it to.
	closes time.Time
}

// drawnPlan is a plan of either kind that applies in the namespace shop.
type drawnPlan struct {
	windows  []*drawnWindow
	priority int32
	// resumes is when the last of its pauses ends.
	resumes time.Time
}

type outage struct {
	from   time.Time
	length time.Duration
}

type scenario struct {
	Objects
	zone *time.Location
	// plans are in the order in which they win at equal priority, and firings are by rule of the first workload.
	plans   []drawnPlan
	firings []daily
	outages []outage
	// thaw is when the last freeze ends.
	thaw time.Time
}

func drawTime(t *rapid.T) time.Time {
	return newYear.AddDate(0, rapid.IntRange(0, 11).Draw(t, "month"), rapid.IntRange(0, 30).Draw(t, "day")).Add(slot * time.Duration(rapid.IntRange(0, 47).Draw(t, "slot")))
}

func drawScenario(t *rapid.T) *scenario {
	zone := rapid.SampledFrom([]string{"Europe/Oslo", "America/New_York", "America/Santiago", "Australia/Lord_Howe", "Asia/Kolkata"}).Draw(t, "zone")
	s := &scenario{Objects: Objects{Standalone: true}}
	s.zone, _ = cron.Zone(zone)
	var targets []scalingv1alpha1.Target
	for _, name := range []string{"a", "b", "c"} {
		s.Workloads = append(s.Workloads, Workload{Ref: model.NewRef("apps/v1", "Deployment", "shop", name), Base: rapid.Int32Range(0, 12).Draw(t, "base")})
		targets = append(targets, scalingv1alpha1.Target{APIVersion: "apps/v1", Kind: "Deployment", Name: name, Level: rapid.Int32Range(0, 2).Draw(t, "level")})
	}
	s.drawPlans(t, targets)
	s.drawOrders(t)

	// Rules set the count of a, and the bounds of the HorizontalPodAutoscaler of c.
	s.Autoscalers = []Autoscaler{{
		Ref: model.NewRef("autoscaling/v2", "HorizontalPodAutoscaler", "shop", "c"), Target: s.Workloads[2].Ref, Bounds: replicas.Values{replicas.Min: 2, replicas.Max: 9},
	}}
	for _, target := range []string{"{apiVersion: apps/v1, kind: Deployment, name: a}", "{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, name: c}"} {
		s.Crons = append(s.Crons, new(build.YAML[autoscalingv1alpha1.CronFederatedHPA]("{metadata: {name: rules, namespace: shop, generation: 1}, spec: {scaleTargetRef: "+target+"}}")))
	}
	// What becomes of bounds that contradict each other depends on which firings an outage drops, so it is one or the other.
	contradict := rapid.IntRange(0, 2).Draw(t, "contradict") == 2
	for i := range rapid.IntRange(0, 4).Draw(t, "rules") {
		when := drawDaily(t)
		rule := autoscalingv1alpha1.CronFederatedHPARule{Name: fmt.Sprint("r", i), Schedule: when.String(), TimeZone: &zone}
		counts, bounds := rule, rule
		counts.TargetReplicas = new(rapid.Int32Range(0, 12).Draw(t, "count"))
		if value := rapid.Int32Range(1, 6).Draw(t, "bound"); contradict && i%2 == 0 {
			bounds.TargetMinReplicas = new(value + 6)
		} else if i%2 == 0 {
			bounds.TargetMinReplicas = &value
		} else {
			bounds.TargetMaxReplicas = new(value + 6)
		}
		s.firings = append(s.firings, when)
		s.Crons[0].Spec.Rules, s.Crons[1].Spec.Rules = append(s.Crons[0].Spec.Rules, counts), append(s.Crons[1].Spec.Rules, bounds)
	}
	for range 20 {
		o := outage{from: drawTime(t).Add(time.Duration(rapid.IntRange(0, 1799).Draw(t, "second")) * time.Second)}
		// What a freeze keeps depends on which windows an outage drops, too.
		if !contradict && !o.from.Before(s.thaw) {
			o.length = rapid.SampledFrom([]time.Duration{0, 17 * time.Minute, 9 * time.Hour, 80 * time.Hour}).Draw(t, "outage")
		}
		s.outages = append(s.outages, o)
	}
	slices.SortStableFunc(s.outages, func(a, b outage) int { return a.from.Compare(b.from) })
	return s
}

// drawPlans has own plans and ClusterScalingPlans. An own plan may have the name that the other kind would give its plan, and is
// otherwise behind that by name.
func (s *scenario) drawPlans(t *rapid.T, targets []scalingv1alpha1.Target) {
	s.Namespaces = map[string]map[string]string{"shop": {"env": "staging"}}
	drawPause := func() *metav1.Time {
		if rapid.IntRange(0, 3).Draw(t, "paused") < 3 {
			return nil
		}
		return &metav1.Time{Time: drawTime(t)}
	}
	own := rapid.SampledFrom([][]string{{"plan"}, {"cluster.nights", "plan"}, nil}).Draw(t, "own plans")
	parents := rapid.SampledFrom([][]string{{"nights"}, {"nights", "nights-2"}, nil}).Draw(t, "cluster plans")
	if len(own)+len(parents) == 0 {
		own = []string{"plan"}
	}
	for i, name := range slices.Concat(own, parents) {
		spec := scalingv1alpha1.ScalingPlanSpec{TimeZone: s.zone.String(), Targets: targets, Priority: rapid.Int32Range(0, 1).Draw(t, "priority"), PausedUntil: drawPause()}
		drawn := drawnPlan{priority: spec.Priority, resumes: ptr.Deref(spec.PausedUntil, metav1.Time{}).Time}
		for j := range 3 - min(i, 1) - rapid.IntRange(0, 1).Draw(t, "fewer windows") {
			drawn.windows = append(drawn.windows, s.drawWindow(t, fmt.Sprint("w", i, j)))
			spec.Windows = append(spec.Windows, drawn.windows[j].Window)
		}
		if i < len(own) {
			s.Plans = append(s.Plans, windows.Plan{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name}, Spec: spec})
			s.plans = append(s.plans, drawn)
			continue
		}

		env := "staging"
		if i > 0 && rapid.IntRange(0, 4).Draw(t, "elsewhere") == 4 {
			env = "production"
		}
		s.ClusterPlans = append(s.ClusterPlans, clusterplan.ClusterPlan{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: scalingv1alpha1.ClusterScalingPlanSpec{
			NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"env": env}},
			TimeZone:          spec.TimeZone, Targets: spec.Targets, Windows: spec.Windows, Priority: spec.Priority, PausedUntil: spec.PausedUntil,
		}})
		// The team has woken the namespace, and its plan is from an earlier spec.
		if woken := drawPause(); woken != nil {
			s.Plans = append(s.Plans, windows.Plan{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "a-" + name}, Spec: scalingv1alpha1.ScalingPlanSpec{
				ClusterPlan: &scalingv1alpha1.ClusterPlanSource{Name: name}, PausedUntil: woken,
			}})
			drawn.resumes = slices.MaxFunc([]time.Time{drawn.resumes, woken.Time}, time.Time.Compare)
		}
		if env == "staging" {
			s.plans = append(s.plans, drawn)
		}
	}
}

// drawOrders has pins and freezes that last from the new year on, for hours or for months.
func (s *scenario) drawOrders(t *rapid.T) {
	drawEnd := func() time.Time {
		return newYear.Add(slot * time.Duration(rapid.OneOf(rapid.IntRange(1, 300), rapid.IntRange(1, 10_000)).Draw(t, "slots")))
	}
	for i := range rapid.IntRange(0, 4).Draw(t, "pins") {
		target := scalingv1alpha1.WorkloadReference{APIVersion: "apps/v1", Kind: "Deployment", Name: rapid.SampledFrom(s.Workloads).Draw(t, "pinned").Ref.Name}
		s.Pins = append(s.Pins, scalingv1alpha1.ScalingPin{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: fmt.Sprint("pin", i)}, Spec: scalingv1alpha1.ScalingPinSpec{
			ScaleTargetRef: target, Replicas: rapid.Int32Range(0, 30).Draw(t, "count"), Until: metav1.NewTime(drawEnd()),
		}})
	}
	for i := range rapid.IntRange(0, 2).Draw(t, "freezes") {
		freeze := replicas.Freeze{Source: fmt.Sprint("freeze", i), All: rapid.Bool().Draw(t, "all"), Until: drawEnd()}
		s.Freezes = append(s.Freezes, Freeze{Namespace: rapid.SampledFrom([]string{"shop", ""}).Draw(t, "scope"), Freeze: freeze})
		s.thaw = slices.MaxFunc([]time.Time{s.thaw, freeze.Until}, time.Time.Compare)
	}
}

// pinnedAt is the highest pin of a workload, or -1.
func (s *scenario) pinnedAt(workload int, at time.Time) int32 {
	count := int32(-1)
	for _, pin := range s.Pins {
		if pin.Spec.ScaleTargetRef.Name == s.Workloads[workload].Ref.Name && at.Before(pin.Spec.Until.Time) {
			count = max(count, pin.Spec.Replicas)
		}
	}
	return count
}

// keepsItsFreezes fails if a count changes in a way that a freeze forbids.
func (s *scenario) keepsItsFreezes(t *rapid.T, workload int, changes []Change) {
	for i, c := range changes[1:] {
		for _, freeze := range s.Freezes {
			if before := changes[i]; c.At.Before(freeze.Until) && (c.Max < before.Min || freeze.All && c.Min > before.Max) {
				t.Fatalf("under %+v, %s goes from %+v to %+v", freeze, s.Workloads[workload].Ref.Name, before, c)
			}
		}
	}
}

func (s *scenario) drawWindow(t *rapid.T, name string) *drawnWindow {
	w := &drawnWindow{start: drawDaily(t), end: drawDaily(t), length: slot * time.Duration(rapid.IntRange(1, 100).Draw(t, "length"))}
	w.Name, w.LeadTime = name, rapid.SampledFrom([]string{"", "5m", "Auto", "29m", "3h"}).Draw(t, "lead")
	least := rapid.Int32Range(0, 10).Draw(t, "min")
	most := least + rapid.Int32Range(0, 10).Draw(t, "room")
	w.Bounds = rapid.SampledFrom([]scalingv1alpha1.Bounds{{Sleep: true}, {MinReplicas: &least, MaxReplicas: &most}, {MinReplicas: &least}, {MaxReplicas: &most}, {}}).Draw(t, "bounds")
	// A sleep must outlast its lead time, and a window must close.
	if w.LeadTime == "3h" && (w.Sleep || w.MaxReplicas != nil && most == 0) {
		w.length += 3 * time.Hour
	}
	switch rapid.SampledFrom([]string{"end", "end", "duration", "once"}).Draw(t, "form") {
	case "end":
		for w.end.String() == w.start.String() {
			w.end = drawDaily(t)
		}
		w.Start, w.End = w.start.String(), w.end.String()
	case "duration":
		w.Start, w.Duration = w.start.String(), w.length.String()
	default:
		w.From = &metav1.Time{Time: drawTime(t)}
		w.Until = &metav1.Time{Time: w.From.Add(w.length)}
		return w
	}
	first := drawTime(t)
	w.except = [2]string{first.Format(time.DateOnly), first.AddDate(0, 0, rapid.IntRange(0, 20).Draw(t, "days off")).Format(time.DateOnly)}
	w.Except = &scalingv1alpha1.Exceptions{Dates: []scalingv1alpha1.Dates{scalingv1alpha1.Dates(w.except[0] + ".." + w.except[1])}}
	if rapid.Bool().Draw(t, "calendar") {
		s.Calendars = append(s.Calendars, scalingv1alpha1.Calendar{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: scalingv1alpha1.CalendarSpec{Dates: w.Except.Dates}})
		w.Except = &scalingv1alpha1.Exceptions{Calendars: []string{name}}
	}
	return w
}

// byTheWallClock gives the counts of a and b at every slot. It goes once through each time that the clock shows or skips.
// A lead time that is shorter than a slot cannot be seen from here, and with a longer one it says nothing. Nor does
// it judge the time of a freeze.
func (s *scenario) byTheWallClock(report func(workload int, at time.Time, count int32)) {
	var all []*drawnWindow
	for _, plan := range s.plans {
		all = append(all, plan.windows...)
	}
	if slices.ContainsFunc(all, func(w *drawnWindow) bool { return w.LeadTime == "3h" }) {
		return
	}
	wallAt := func(at time.Time) time.Time {
		_, offset := at.In(s.zone).Zone()
		return at.Add(time.Duration(offset) * time.Second)
	}
	bases, begin := []int32{s.Workloads[0].Base, s.Workloads[1].Base}, newYear.AddDate(0, 0, -15)
	for at, wall := begin, wallAt(begin); at.Before(yearsEnd); at = at.Add(slot) {
		var fired []int
		for ; !wall.After(wallAt(at)); wall = wall.Add(slot) {
			for _, w := range all {
				if w.End != "" && w.end.matches(wall) {
					w.closes = at
				}
				if w.Start == "" || !w.start.matches(wall) {
					continue
				}
				if date := wall.Format(time.DateOnly); date < w.except[0] || date > w.except[1] {
					if w.closes = yearsEnd; w.End == "" {
						w.closes = at.Add(w.length)
					}
				}
			}
			for i, firing := range s.firings {
				if firing.matches(wall) && at.After(newYear) {
					fired = append(fired, i)
				}
			}
		}
		if fired != nil {
			bases[0] = *s.Crons[0].Spec.Rules[slices.Max(fired)].TargetReplicas
		}
		for i, count := range bases {
			if bounds := s.winnerAt(at); bounds.Sleep {
				count = 0
			} else if bounds.MinReplicas != nil && count < *bounds.MinReplicas {
				count = *bounds.MinReplicas
			} else if bounds.MaxReplicas != nil && count > *bounds.MaxReplicas {
				count = *bounds.MaxReplicas
			}
			if pinned := s.pinnedAt(i, at); pinned >= 0 {
				count = pinned
			}
			if !at.Before(newYear) && !at.Before(s.thaw) {
				report(i, at, count)
			}
		}
	}
}

func (s *scenario) winnerAt(at time.Time) (bounds scalingv1alpha1.Bounds) {
	best := int32(-1)
	for _, plan := range s.plans {
		if plan.priority <= best || at.Before(plan.resumes) {
			continue
		}
		for _, w := range plan.windows {
			if at.Before(w.closes) || w.From != nil && !at.Before(w.From.Time) && at.Before(w.Until.Time) {
				bounds, best = w.Bounds, plan.priority
			}
		}
	}
	return bounds
}

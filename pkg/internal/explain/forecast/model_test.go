package forecast

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"

	autoscalingv1alpha1 "github.com/tideway-io/tideway/apis/autoscaling/v1alpha1"
	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/clusterplan"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/gates"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/rules"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

// deciders is the controllers of both kinds of plan and the writer of replicas, in a standalone cluster whose pods are ready at
// once. It uses nothing of the forecast's. Its exported fields are what the API server stores.
type deciders struct {
	Plans []windows.Plan
	// Targets are a, b, c and the autoscaler of c.
	Targets []*stored

	t         *rapid.T
	calendars []scalingv1alpha1.Calendar
	workloads []*unstructured.Unstructured
	// pins are by workload.
	pins    [3][]replicas.Pin
	freezes []replicas.Freeze
	// autoscales is false until the year has begun.
	autoscales bool
	timelines  []windows.Timeline
}

type stored struct {
	Live   replicas.Values
	Record replicas.Record
	Cron   *autoscalingv1alpha1.CronFederatedHPA
	Starts rules.Starts
	// window is that of the last pass, and wake when its next rule is due. A new process has neither.
	window replicas.Limit
	wake   time.Time
}

const autoscaled, autoscaler = 2, 3

func newDeciders(t *rapid.T, o Objects) *deciders {
	m := &deciders{t: t, calendars: o.Calendars}
	for _, w := range o.Workloads {
		m.workloads = append(m.workloads, build.Object("{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: shop, name: "+w.Ref.Name+"}}"))
		m.Targets = append(m.Targets, &stored{Live: replicas.Values{replicas.Count: w.Base}})
	}
	m.Targets = append(m.Targets, &stored{Live: maps.Clone(o.Autoscalers[0].Bounds)})
	for i, target := range []*stored{m.Targets[0], m.Targets[autoscaler]} {
		target.Cron = o.Crons[i].DeepCopy()
		target.Cron.CreationTimestamp.Time = newYear
		target.Starts, _ = rules.UpdateStarts(target.Cron, nil, newYear, newYear)
	}
	for _, plan := range keepPlans(t, o) {
		for _, target := range plan.Spec.Targets {
			plan.Status.Targets = append(plan.Status.Targets, scalingv1alpha1.TargetStatus{APIVersion: target.APIVersion, Kind: target.Kind, Name: target.Name, Level: &target.Level})
		}
		m.Plans = append(m.Plans, plan)
	}
	m.load()

	// The pins and freezes come once the windows are in force, and before any rule fires.
	m.settle(newYear)
	m.autoscales = true
	for i := range o.Pins {
		pin := &o.Pins[i]
		j := slices.IndexFunc(o.Workloads, func(w Workload) bool { return w.Ref.Name == pin.Spec.ScaleTargetRef.Name })
		m.pins[j] = append(m.pins[j], replicas.PinOf(pin, ""))
	}
	for _, freeze := range o.Freezes {
		m.freezes = append(m.freezes, freeze.Freeze)
	}
	m.load()
	return m
}

// keepPlans returns the plans once the controller of ClusterScalingPlans has made its writes.
func keepPlans(t *rapid.T, o Objects) []windows.Plan {
	s := clusterplan.Snapshot{Plans: slices.Clone(o.Plans), Calendars: o.Calendars}
	s.Namespaces = []corev1.Namespace{{ObjectMeta: metav1.ObjectMeta{Name: "shop", Labels: o.Namespaces["shop"]}}}
	for _, parent := range o.ClusterPlans {
		s.Name, s.Parent = parent.Name, &parent
		for _, w := range clusterplan.Decide(s, newYear).Writes {
			if w.Stored != nil {
				name := w.Stored.Name
				s.Plans = slices.DeleteFunc(s.Plans, func(plan windows.Plan) bool { return plan.Name == name })
			}
			if w.Wanted != nil {
				s.Plans = append(s.Plans, *w.Wanted)
			}
		}
		if again := clusterplan.Decide(s, newYear).Writes; len(again) > 0 {
			t.Fatalf("the controller goes on to write %+v", again)
		}
	}
	return s.Plans
}

// restart kills the process in the middle of a change: one level has moved, and no rule's status has been written.
func (m *deciders) restart(now time.Time) {
	m.advance(now)
	for i := range m.Targets {
		m.write(i, now, false)
	}
	m.load()
}

func (m *deciders) load() {
	text, err := json.Marshal(m)
	if m.Plans, m.Targets, m.timelines = nil, nil, nil; err != nil || json.Unmarshal(text, m) != nil {
		m.t.Fatalf("the state does not survive being stored: %v: %s", err, text)
	}
	for i := range m.Plans {
		m.timelines = append(m.timelines, windows.NewEvaluator(&m.Plans[i], m.calendars, windows.NewBudget(mostWork)).ForFleet(true))
	}
}

// settle runs passes until none writes, and returns when the first timer is due.
func (m *deciders) settle(now time.Time) time.Time {
	for passes, busy := 0, true; busy; passes++ {
		busy = m.advance(now)
		for i, target := range m.Targets {
			if !target.wake.After(now) || target.window != m.window(i, now) {
				m.write(i, now, true)
				busy = true
			}
		}
		busy = m.autoscales && m.autoscale() || busy
		if passes > 20 {
			m.t.Fatalf("at %s the controllers do not come to rest", now)
		}
	}
	wakes := []time.Time{yearsEnd}
	for _, timeline := range m.timelines {
		wakes = append(wakes, timeline.Edge(now))
	}
	for _, plan := range m.Plans {
		wakes = append(wakes, m.freezeOf(&plan, now).End())
	}
	for _, target := range m.Targets {
		wakes = append(wakes, target.wake)
	}
	return slices.MinFunc(slices.DeleteFunc(wakes, time.Time.IsZero), time.Time.Compare)
}

func (m *deciders) advance(now time.Time) (moved bool) {
	for i := range m.Plans {
		plan := &m.Plans[i]
		wanted, _ := m.timelines[i].At(now)
		var levels []int32
		for _, target := range plan.Spec.Targets {
			levels = append(levels, target.Level)
		}
		slices.Sort(levels)
		next, _ := windows.Advance(plan, "", slices.Compact(levels), wanted, m.freezeOf(plan, now), func(int32) windows.Progress { return windows.Progress{} })
		moved, plan.Status.Levels = moved || !reflect.DeepEqual(next, plan.Status.Levels), next
	}
	return moved
}

// freezeOf is nil for a plan that is paused.
func (m *deciders) freezeOf(plan *windows.Plan, now time.Time) *replicas.Freeze {
	if end := plan.PauseEnd(); end != nil && now.Before(end.Time) {
		return nil
	}
	return replicas.FreezeAt(m.freezes, now)
}

func (m *deciders) window(i int, now time.Time) replicas.Limit {
	limit := windows.OfPlans(m.Plans, m.workloads[min(i, autoscaled)]).Fleet()
	switch workload := m.Targets[autoscaled]; i {
	case autoscaled:
		return limit.Asleep()
	case autoscaler:
		if pin := workload.Record.Pin; pin != nil {
			limit = pin.Limit()
		}
		return replicas.FreezeAt(m.freezes, now).Bound(limit, workload.Live[replicas.Count])
	}
	return limit
}

// autoscale is the HorizontalPodAutoscaler of c, under a load that never asks for another count.
func (m *deciders) autoscale() (scaled bool) {
	workload := m.Targets[autoscaled]
	least, most := m.counts(autoscaled)
	count := min(max(workload.Live[replicas.Count], least), most)
	if count == workload.Live[replicas.Count] {
		return false
	}
	workload.Live[replicas.Count], workload.wake = count, time.Time{}
	return true
}

func (m *deciders) write(i int, now time.Time, reports bool) {
	target := m.Targets[i]
	target.window, target.wake = m.window(i, now), yearsEnd
	in := replicas.Input{Live: target.Live, Record: target.Record, Now: now}
	report := rules.Report{Outcomes: map[string]replicas.Outcome{}, Now: now}
	if target.Cron != nil {
		report.States = rules.Evaluate(target.Cron, target.Starts, now)
	}
	for _, state := range report.States {
		if state.Due != nil {
			in.Due = append(in.Due, *state.Due)
		}
		if state.Past != nil {
			in.Past = append(in.Past, *state.Past)
		}
	}
	if first := rules.Earliest(report.States); first != nil {
		target.wake = first.Next
	}
	d := replicas.Decide(in)
	var writes bool
	if i == autoscaler {
		writes = d.Narrow(in, target.window)
		target.wake = gates.Earlier(target.wake, replicas.FreezeAt(m.freezes, now).End())
	} else {
		whole := windows.OfPlans(m.Plans, m.workloads[i]).Fleet()
		restraint := in.Restrain(replicas.Orders{Pins: m.pins[i], Freezes: m.freezes}, replicas.Windows{Fleet: whole})
		base := restraint.Keep(in, &d)
		writes = d.Limit(in, restraint.Limit(target.window).Clamp(base), nil)
		target.wake = gates.Earlier(target.wake, restraint.End(d.Record, now))
		if writes {
			target.wake = now // its own write brings another pass
		}
	}
	if writes {
		target.Record = d.Record
		maps.Copy(target.Live, d.Write)
	}
	for j, firing := range in.Due {
		report.Outcomes[firing.Rule] = d.Outcomes[j]
	}
	if reports && len(in.Due) > 0 {
		target.Cron.Status = rules.Status(target.Cron, report)
	}
}

// counts are a workload's count, or the range of its autoscaler, which leaves a workload at zero alone.
func (m *deciders) counts(i int) (least, most int32) {
	count := m.Targets[i].Live[replicas.Count]
	if bounds := m.Targets[autoscaler].Live; i == autoscaled && count > 0 {
		return bounds[replicas.Min], bounds[replicas.Max]
	}
	return count, count
}

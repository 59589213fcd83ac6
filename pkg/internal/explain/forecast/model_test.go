package forecast

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"

	autoscalingv1alpha1 "github.com/tideway-io/tideway/apis/autoscaling/v1alpha1"
	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/rules"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

// deciders is the plan controller and the writer of replicas in a standalone cluster whose pods are ready at once. It uses
// nothing of the forecast's. Its exported fields are what the API server stores.
type deciders struct {
	Plans []windows.Plan
	// Targets are a, b, c and the autoscaler of c.
	Targets []*stored

	t         *rapid.T
	calendars []scalingv1alpha1.Calendar
	workloads []*unstructured.Unstructured
	timelines []windows.Timeline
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
	for _, plan := range o.Plans {
		for _, target := range plan.Spec.Targets {
			plan.Status.Targets = append(plan.Status.Targets, scalingv1alpha1.TargetStatus{APIVersion: target.APIVersion, Kind: target.Kind, Name: target.Name, Level: &target.Level})
		}
		m.Plans = append(m.Plans, plan)
	}
	m.load()
	return m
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
			if !target.wake.After(now) || target.window != m.window(i) {
				m.write(i, now, true)
				busy = true
			}
		}
		if passes > 20 {
			m.t.Fatalf("at %s the controllers do not come to rest", now)
		}
	}
	wakes := []time.Time{yearsEnd}
	for _, timeline := range m.timelines {
		wakes = append(wakes, timeline.Edge(now))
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
		next, _ := windows.Advance(plan, "", slices.Compact(levels), wanted, nil, func(int32) windows.Progress { return windows.Progress{} })
		moved, plan.Status.Levels = moved || !reflect.DeepEqual(next, plan.Status.Levels), next
	}
	return moved
}

func (m *deciders) window(i int) replicas.Limit {
	limit := windows.Resolve(m.Plans, m.workloads[min(i, autoscaled)]).Fleet()
	if i == autoscaled {
		return limit.Asleep()
	}
	return limit
}

func (m *deciders) write(i int, now time.Time, reports bool) {
	target := m.Targets[i]
	target.window, target.wake = m.window(i), yearsEnd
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
	if i == autoscaler && d.Narrow(in, target.window) || i != autoscaler && d.Limit(in, target.window.Clamp(d.Wanted(in)), nil) {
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

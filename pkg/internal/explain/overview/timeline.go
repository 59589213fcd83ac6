package overview

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/rules"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
	"github.com/tideway-io/tideway/pkg/internal/explain/forecast"
	"github.com/tideway-io/tideway/pkg/internal/explain/why"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/targets"
)

const (
	week, year = 7 * 24 * time.Hour, 366 * 24 * time.Hour
	// timelineSteps allows for two rules that fire every hour.
	timelineSteps = 400
	// A forecast may take workloadWork steps of a windows.Budget. Once a namespace's have taken namespaceWork together, each gets only
	// leastWork, which is enough for a few daily windows.
	workloadWork, namespaceWork, leastWork = 16_000_000, 32_000_000, 50_000
	// The search for a change beyond the week takes at most so many steps, and so much work.
	laterSteps, laterWork = 100, 4 * leastWork
	// outlookLife is how long a forecast is used, if nothing that it was made from changes.
	outlookLife = 10 * time.Minute
)

// Timeline is every change of the coming week, in order, and then the next of each workload that has none in it.
type Timeline struct {
	Changes []Change
	Notes   []string
}

// Change is one that is still to come.
type Change struct {
	At       time.Time `json:"at"`
	Workload Name      `json:"workload"`
	// Cluster is set if it is the bounds of one cluster's share that change.
	Cluster string `json:"cluster,omitempty"`
	// From and To are such as "3", "2 to 10", "at least 6" or "suspended". Trend is 1 for more, -1 for fewer, or else 0.
	From  string `json:"from"`
	To    string `json:"to"`
	Trend int    `json:"trend"`
	Why   string `json:"why"`
}

// Timeline is worked out when it is first asked for. It is shared, and must not be modified.
func (m *Model) Timeline() Timeline { return m.timeline() }

// forecastCache keeps forecasts from one model to the next, by what they were made from. Workloads that are alike share one.
type forecastCache struct {
	mu    sync.Mutex
	known map[string]*cachedForecast
}

type cachedForecast struct {
	// changes lack the workload's name.
	changes []Change
	// later are those beyond the week. They are looked for only once a workload has none in it.
	later   func() []Change
	notes   []string
	expires time.Time
}

func (k *forecastCache) timeline(s *snapshot, now time.Time) (t Timeline) {
	k.mu.Lock()
	defer k.mu.Unlock()
	var fleet strings.Builder
	for _, c := range s.clusters {
		fmt.Fprint(&fleet, c.Name, c.Generation, c.Labels, c.Annotations[scalingv1alpha1.TimeZoneAnnotation])
	}
	for _, c := range s.calendars {
		fmt.Fprint(&fleet, c.UID, c.Generation)
	}
	var subjects []*object
	for _, o := range s.all {
		if o.kind.Scalable || o.ref.GroupKind == windows.CronJobKind {
			subjects = append(subjects, o)
		}
	}
	slices.SortFunc(subjects, func(a, b *object) int { return nameOf(a.ref).compare(nameOf(b.ref)) })

	used, notes, world := map[string]*cachedForecast{}, map[string]bool{}, fmt.Sprintf("%x", sha256.Sum256([]byte(fleet.String())))
	spent := map[string]int{}
	for _, o := range subjects {
		if len(s.scalers[o.ref])+len(s.plans[o.ref.Namespace])+len(s.pins[o.ref])+len(s.freezesIn(o.ref.Namespace)) == 0 {
			continue
		}
		f := s.facts(o)
		objects, w := s.forecastOf(f)
		record, _ := replicas.ReadRecord(o.GetAnnotations()) // the forecast tells of one that cannot be read
		if len(objects.Crons)+len(objects.Plans)+len(objects.Pins) == 0 && record.Frozen == nil {
			continue
		}
		key := world + keyOf(objects, w, render.Retains(f.Object.Unstructured)) + keyOfRestraints(objects, f, record)
		out := cmp.Or(used[key], k.known[key])
		if out == nil || !now.Before(out.expires) {
			allowed := min(workloadWork, max(leastWork, namespaceWork-spent[o.ref.Namespace]))
			budget := windows.NewBudget(allowed)
			out = newCachedForecast(objects, w, now, budget)
			spent[o.ref.Namespace] += allowed - budget.Left()
		}
		used[key] = out
		placed := placedIn(f)
		changes := s.reaching(f, out.changes, placed)
		if len(changes) == 0 {
			changes = firstOf(s.reaching(f, out.later(), placed))
		}
		t.Changes = append(t.Changes, changes...)
		for _, note := range out.notes {
			notes[strings.TrimPrefix(o.ref.Namespace+": ", ": ")+note] = true
		}
	}
	k.known, t.Notes = used, slices.Sorted(maps.Keys(notes))
	t.Changes = byTime(t.Changes)
	return t
}

// reaching returns the changes that a workload in some clusters will see, with its name.
func (s *snapshot) reaching(f why.Facts, changes []Change, clusters sets.Set[string]) []Change {
	if allFrozen(f) {
		return nil
	}
	name := nameOf(model.RefOf(f.Object.Unstructured))
	seen := make([]Change, 0, len(changes))
	for _, c := range changes {
		if c.Cluster == "" || clusters.Has(c.Cluster) || len(s.clusters) == 0 {
			c.Workload = name
			seen = append(seen, c)
		}
	}
	return seen
}

// firstOf keeps the changes that come at the earliest time.
func firstOf(changes []Change) []Change {
	if later := slices.IndexFunc(changes, func(c Change) bool { return c.At.After(changes[0].At) }); later >= 0 {
		return changes[:later]
	}
	return changes
}

// laterChanges looks up to a year ahead, if the week could be followed to its end.
func laterChanges(o forecast.Objects, w forecast.Workload, thisWeek forecast.Outlook, now time.Time) []Change {
	if len(thisWeek.Changes) == 0 || endsEarly(thisWeek, now) {
		return nil
	}
	out, err := forecast.One(o, w, now, now.Add(year), laterSteps, windows.NewBudget(laterWork))
	if err != nil {
		return nil // the week's forecast stands without it
	}
	return changesOf(out.Series)
}

func endsEarly(out forecast.Outlook, now time.Time) bool {
	return out.Until.Before(now.Add(week - time.Second))
}

// byTime is a stable sort that moves each change once. There are many changes, and few different times.
func byTime(changes []Change) []Change {
	place := map[int64]int{}
	for i := range changes {
		place[changes[i].At.Unix()]++
	}
	var next int
	for _, at := range slices.Sorted(maps.Keys(place)) {
		place[at], next = next, next+place[at]
	}
	sorted := make([]Change, len(changes))
	for _, c := range changes {
		sorted[place[c.At.Unix()]] = c
		place[c.At.Unix()]++
	}
	return sorted
}

func placedIn(f why.Facts) sets.Set[string] {
	clusters := sets.New[string]()
	if f.Binding != nil {
		for _, target := range f.Binding.Spec.Clusters {
			clusters.Insert(target.Name)
		}
	}
	return clusters
}

// plansOf are the plans that select a workload, and the invalid ones that still hold it.
func plansOf(f why.Facts) (plans []windows.Plan) {
	if len(f.Plans) == 0 {
		return nil
	}
	ref, labels := model.RefOf(f.Object.Unstructured), f.Object.GetLabels()
	for i := range f.Plans {
		plan := &f.Plans[i]
		if windows.Selects(plan, ref, labels) != nil || isInvalid(plan) && forecast.IsListed(plan, ref) {
			plans = append(plans, *plan)
		}
	}
	return plans
}

func isInvalid(plan *windows.Plan) bool {
	ready := meta.FindStatusCondition(plan.Status.Conditions, scalingv1alpha1.ConditionReady)
	return ready != nil && ready.Reason == scalingv1alpha1.ReasonInvalidSpec
}

// forecastOf returns what bears on one workload's future.
func (s *snapshot) forecastOf(f why.Facts) (forecast.Objects, forecast.Workload) {
	count := int32(1)
	if f.Object.Scale != nil {
		count = f.Object.Scale.Spec.Replicas
	}
	w := forecast.WorkloadOf(f.Object.Unstructured, count)
	o := forecast.Objects{Crons: f.Crons, Plans: plansOf(f), Pins: f.Pins, Calendars: s.calendars, Clusters: s.clusters, Standalone: s.hub.Standalone}
	for _, freeze := range f.Freezes {
		o.Freezes = append(o.Freezes, forecast.Freeze{Namespace: w.Ref.Namespace, Freeze: freeze})
	}
	for _, a := range f.FederatedHPAs {
		ref := model.Ref{GroupKind: targets.FederatedHPA, Namespace: a.Namespace, Name: a.Name}
		o.Autoscalers = append(o.Autoscalers, forecast.AutoscalerOf(ref, w.Ref, a.Annotations, ptr.Deref(a.Spec.MinReplicas, 1), a.Spec.MaxReplicas))
	}
	for _, a := range f.HPAs {
		ref := model.Ref{GroupKind: targets.HPA, Namespace: a.Namespace, Name: a.Name}
		o.Autoscalers = append(o.Autoscalers, forecast.AutoscalerOf(ref, w.Ref, a.Annotations, ptr.Deref(a.Spec.MinReplicas, 1), a.Spec.MaxReplicas))
	}
	return o, w
}

func keyOf(o forecast.Objects, w forecast.Workload, retained bool) string {
	key := fmt.Appendln(nil, w.Ref.GroupKind.Kind, w.Base, w.Frozen, retained, o.Autoscalers)
	for _, c := range o.Crons {
		key = fmt.Appendln(key, c.UID, c.ResourceVersion) // the status says from when @every counts
	}
	for _, plan := range o.Plans {
		key = fmt.Appendln(key, plan.UID, plan.Generation, plan.Status.AutoLeadTime, plan.DeletionTimestamp != nil)
		if isInvalid(&plan) {
			key = fmt.Appendln(key, plan.ResourceVersion, w.Ref.Name) // its status has the bounds, by target
		}
	}
	return string(key)
}

// keyOfRestraints is the rest of the key, for a workload that has pins or freezes. Its future then depends on what is in force now.
func keyOfRestraints(o forecast.Objects, f why.Facts, record replicas.Record) string {
	if len(o.Pins)+len(o.Freezes) == 0 {
		return ""
	}
	key := fmt.Appendln(nil, f.Freezes, record.Pin, record.Frozen)
	for _, pin := range o.Pins {
		key = fmt.Appendln(key, pin.UID, pin.Generation, pin.DeletionTimestamp != nil)
	}
	for i := range o.Plans {
		inForce := windows.OfPlans(o.Plans[i:i+1], f.Object.Unstructured)
		key = fmt.Appendln(key, inForce.Fleet(), inForce.InClusters())
	}
	return string(key)
}

// look forecasts one workload's week. Its notes say what the forecast falls short of.
func look(o forecast.Objects, w forecast.Workload, now time.Time, steps int, budget *windows.Budget) forecast.Outlook {
	out, err := forecast.One(o, w, now, now.Add(week), steps, budget)
	if err != nil {
		out.Notes = append(out.Notes, "there is no forecast: "+err.Error())
	} else if endsEarly(out, now) {
		var sources []string
		for _, c := range o.Crons {
			sources = append(sources, c.Name)
		}
		for _, plan := range o.Plans {
			sources = append(sources, cmp.Or(plan.ClusterPlanName(), plan.Name))
		}
		out.Notes = append(out.Notes, fmt.Sprintf("only the next %d firings and windows of %s are followed; tidectl forecast goes further", steps, strings.Join(sources, ", ")))
	}
	if slices.ContainsFunc(o.Crons, rules.IsCronHPA) {
		out.Notes = append(out.Notes, "a CronHPA's schedules are taken to be in UTC, whatever --cronhpa-time-zone says")
	}
	return out
}

func newCachedForecast(o forecast.Objects, w forecast.Workload, now time.Time, budget *windows.Budget) *cachedForecast {
	seen := look(o, w, now, timelineSteps, budget)
	out := &cachedForecast{changes: changesOf(seen.Series), notes: seen.Notes, expires: now.Add(outlookLife)}
	out.later = sync.OnceValue(func() []Change { return laterChanges(o, w, seen, now) })
	if len(out.changes) > 0 && out.changes[0].At.Before(out.expires) {
		out.expires = out.changes[0].At
	}
	return out
}

// changesOf leaves out what is so already.
func changesOf(s forecast.Series) (changes []Change) {
	if len(s.Changes) == 0 {
		return nil
	}
	for i, c := range s.Changes[1:] {
		before := s.Changes[i]
		if c.Closed != "" {
			c.Why = "end of " + c.Closed
		}
		changes = append(changes, Change{At: c.At, From: s.Count(before), To: s.Count(c), Trend: cmp.Or(cmp.Compare(c.Min, before.Min), cmp.Compare(c.Max, before.Max)), Why: c.Why})
	}
	last := map[string]forecast.ClusterChange{}
	for _, c := range s.ClusterChanges {
		if !c.Limit.InForce() {
			c.Why = "end of " + last[c.Cluster].Limit.Source()
		}
		if c.At.After(s.Changes[0].At) {
			changes = append(changes, Change{At: c.At, Cluster: c.Cluster, From: last[c.Cluster].Limit.Bounds(), To: c.Bounds, Why: c.Why})
		}
		last[c.Cluster] = c
	}
	return byTime(changes)
}

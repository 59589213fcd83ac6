package overview

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/binding"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
	"github.com/tideway-io/tideway/pkg/internal/explain/forecast"
	"github.com/tideway-io/tideway/pkg/internal/explain/why"
)

const (
	// chartSteps allows for a rule that fires every five minutes.
	chartSteps  = 2100
	mostFirings = 50
)

// Detail is all about one workload.
type Detail struct {
	Workload Workload   `json:"workload"`
	Report   why.Report `json:"report"`
	Problems []Problem  `json:"problems"`
	// Firings have the newest first.
	Firings []Firing `json:"firings"`
	Week    Week     `json:"week"`
}

// Firing is one that a rule's status remembers.
type Firing struct {
	Due    time.Time `json:"due"`
	At     time.Time `json:"at"`
	Source string    `json:"source"`
	Rule   string    `json:"rule"`
	Failed bool      `json:"failed,omitempty"`
	// Result is what it set, or why it failed.
	Result string `json:"result"`
}

// Week is a workload's coming counts.
type Week struct {
	From  time.Time `json:"from"`
	Until time.Time `json:"until"`
	// Lanes has one for each cluster, or a single one without a name if there are none to divide among.
	Lanes   []Lane   `json:"lanes"`
	Changes []Change `json:"changes"`
	Notes   []string `json:"notes,omitempty"`
}

// Lane is the counts in one cluster. The first is that of now.
type Lane struct {
	Cluster string            `json:"cluster,omitempty"`
	Counts  []forecast.Change `json:"counts"`
}

// Detail returns nil if the model has no such workload.
func (m *Model) Detail(name Name) *Detail {
	i := slices.IndexFunc(m.Workloads, func(w Workload) bool { return w.Name == name })
	if i < 0 {
		return nil
	}
	f := m.snapshot.facts(m.snapshot.all[name.ref()])
	if f.Policies != nil {
		f.Policies = nil // one in another namespace may be a near miss
		for _, namespace := range slices.Sorted(maps.Keys(m.snapshot.policies)) {
			f.Policies = append(f.Policies, m.snapshot.policies[namespace]...)
		}
	}
	d := &Detail{Workload: m.Workloads[i], Report: why.Explain(f, m.At), Problems: []Problem{}, Firings: firings(f)}
	placed := placedIn(f)
	for _, p := range m.Problems {
		if ptr.Deref(p.Workload, Name{}) == name || p.OfFleet() && placed.Has(p.Object.Name) {
			d.Problems = append(d.Problems, p)
		}
	}

	objects, w := m.snapshot.forecastOf(f)
	out := look(objects, w, m.At, chartSteps, windows.NewBudget(workloadWork))
	d.Week = Week{From: m.At.Truncate(time.Second), Until: out.Until, Lanes: []Lane{}, Changes: changesOf(out.Series), Notes: append(out.Notes, caveats(f, d.Report)...)}
	switch {
	case len(out.Changes) == 0:
	case len(d.Report.Clusters) == 0:
		d.Week.Lanes = []Lane{{Counts: out.Changes}}
	default:
		d.Week.Lanes = lanes(out.Series, divider(f, d.Report))
	}
	return d
}

func firings(f why.Facts) []Firing {
	all := []Firing{}
	for _, object := range f.Crons {
		source := cmp.Or(object.Kind, cronKind.Kind) + " " + object.Name
		for _, history := range object.Status.ExecutionHistories {
			for _, e := range history.SuccessfulExecutions {
				sets := replicas.Values{}
				for field, value := range map[replicas.Field]*int32{replicas.Count: e.AppliedReplicas, replicas.Min: e.AppliedMinReplicas, replicas.Max: e.AppliedMaxReplicas} {
					if value != nil {
						sets[field] = *value
					}
				}
				result := "changed nothing"
				if len(sets) > 0 {
					result = "set " + why.Describe(sets)
				}
				all = append(all, Firing{e.ScheduleTime.UTC(), e.ExecutionTime.UTC(), source, history.RuleName, false, result})
			}
			for _, e := range history.FailedExecutions {
				all = append(all, Firing{e.ScheduleTime.UTC(), e.ExecutionTime.UTC(), source, history.RuleName, true, e.Message})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b Firing) int { return b.At.Compare(a.At) })
	return all[:min(len(all), mostFirings)]
}

// caveats name what acts on a count and has no schedule.
func caveats(f why.Facts, report why.Report) (notes []string) {
	for _, step := range report.Steps {
		switch {
		case step.Step == "owner":
			notes = append(notes, "it takes its count from "+step.Source+", which the chart does not follow")
		case step.Step == "override":
			notes = append(notes, "the chart leaves out any count that "+step.Source+" sets")
		case step.Step == "hold" && step.Sets != nil:
			notes = append(notes, "the chart leaves out that "+step.Message)
		}
	}
	if len(report.Clusters) > 0 && placement.Divided(f.Binding.Spec.Placement) && !placement.Static(f.Binding.Spec.Placement) {
		notes = append(notes, "the shares go by the room that the clusters have now")
	}
	return notes
}

// divider returns the shares that a count would get if it came now. A count that cannot be placed keeps the present ones.
func divider(f why.Facts, report why.Report) func(count int32) map[string]int32 {
	b, known := f.Binding, map[int32]map[string]int32{}
	progress, _ := bindings.ReadRecord(b) // the report tells of one that cannot be read
	in := binding.StoredInput(f.Object.Unstructured, b, progress, f.Clusters)
	divided, retained := placement.Divided(b.Spec.Placement), render.Retains(f.Object.Unstructured)
	return func(count int32) map[string]int32 {
		if known[count] != nil {
			return known[count]
		}
		shares := map[string]int32{}
		switch {
		case count == 0 || !divided && (!retained || len(f.HPAs) > 0):
			for _, target := range b.Spec.Clusters {
				shares[target.Name] = count
			}
		case retained && len(f.HPAs) == 0:
			for _, c := range report.Clusters {
				shares[c.Name] = cmp.Or(ptr.Deref(c.Desired, 0), ptr.Deref(c.Share, 0), count)
			}
		case retained || len(f.Clusters) == 0:
			// As the hub divides bounds among autoscalers. It is also all that one who may not see the clusters can do.
			shares = placement.DivideBound(in, count)
		default:
			in.Replicas = &count
			for _, target := range placement.Place(in).Clusters {
				shares[target.Name] = target.Replicas
			}
		}
		known[count] = shares
		return shares
	}
}

// lanes divides a series among the clusters, and keeps each share within its cluster's own windows.
func lanes(s forecast.Series, divide func(int32) map[string]int32) (all []Lane) {
	clusters := map[string]int32{}
	for _, c := range s.Changes {
		maps.Copy(clusters, divide(c.Min))
		maps.Copy(clusters, divide(c.Max))
	}
	for _, cluster := range slices.Sorted(maps.Keys(clusters)) {
		lane, totals := Lane{Cluster: cluster}, s.Changes
		local := slices.DeleteFunc(slices.Clone(s.ClusterChanges), func(c forecast.ClusterChange) bool {
			return c.Cluster != cluster && c.Cluster != forecast.EachCluster
		})
		var total forecast.Change
		var limit replicas.Limit
		for len(totals)+len(local) > 0 {
			var next forecast.Change
			if len(local) == 0 || len(totals) > 0 && !local[0].At.Before(totals[0].At) {
				total, next, totals = totals[0], totals[0], totals[1:]
			}
			if len(local) > 0 && (next.At.IsZero() || local[0].At.Equal(next.At)) {
				limit, next.At, next.Why, local = local[0].Limit, local[0].At, local[0].Why, local[1:]
			}
			next.Min = limit.Clamp(divide(total.Min)[cluster])
			next.Max = max(next.Min, limit.Clamp(divide(total.Max)[cluster]))
			if last := len(lane.Counts) - 1; last < 0 || lane.Counts[last].Min != next.Min || lane.Counts[last].Max != next.Max {
				lane.Counts = append(lane.Counts, next)
			}
		}
		all = append(all, lane)
	}
	return all
}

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
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/policy"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
	"github.com/tideway-io/tideway/pkg/internal/explain/forecast"
	"github.com/tideway-io/tideway/pkg/internal/explain/why"
)

// chartSteps allows for a rule that fires every five minutes.
const chartSteps = 2100

// Week is a workload's coming counts.
type Week struct {
	From  time.Time `json:"from"`
	Until time.Time `json:"until"`
	// Lanes has one for each cluster, or a single one without a name if there are none to divide among.
	Lanes []Lane `json:"lanes"`
	// Changes are those of the week, or if it has none, the first that comes later.
	Changes []Change `json:"changes"`
	Notes   []string `json:"notes,omitempty"`
}

// Lane is the counts in one cluster. The first is that of now.
type Lane struct {
	Cluster string            `json:"cluster,omitempty"`
	Counts  []forecast.Change `json:"counts"`
}

func (s *snapshot) weekOf(f why.Facts, report why.Report, now time.Time) Week {
	objects, w := s.forecastOf(f)
	out := look(objects, w, now, chartSteps, windows.NewBudget(workloadWork))
	week := Week{From: now.Truncate(time.Second), Until: out.Until, Lanes: []Lane{}, Notes: append(out.Notes, caveats(f, report)...)}
	switch {
	case len(out.Changes) == 0:
	case len(report.Clusters) == 0:
		week.Lanes = []Lane{{Counts: out.Changes}}
	default:
		week.Lanes = withFrozen(lanes(out.Series, divider(f, report)), f, report, week.From)
	}

	clusters := placedIn(f)
	for _, lane := range week.Lanes {
		clusters.Insert(lane.Cluster)
	}
	week.Changes = s.reaching(f, changesOf(out.Series), clusters)
	if len(week.Changes) == 0 {
		week.Changes = firstOf(s.reaching(f, laterChanges(objects, w, out, now), clusters))
	}
	return week
}

// whyFrozen says why no change reaches a cluster's copy, or is empty.
func whyFrozen(f why.Facts, cluster string) string {
	if policy.ClaimOn(f.Object) == (policy.Claim{}) {
		return "no policy claims it"
	}
	suspension := f.Binding.Spec.Suspension
	if suspension == nil {
		return ""
	}
	named := suspension.DispatchingOnClusters != nil && slices.Contains(suspension.DispatchingOnClusters.ClusterNames, cluster)
	if named || ptr.Deref(suspension.Dispatching, false) {
		return "its policy suspends changes"
	}
	return ""
}

// allFrozen is true if a workload has copies, and no change reaches any.
func allFrozen(f why.Facts) bool {
	if f.Binding == nil || f.Binding.Spec.Placement == nil || len(f.Binding.Spec.Clusters) == 0 {
		return false
	}
	for _, target := range f.Binding.Spec.Clusters {
		if whyFrozen(f, target.Name) == "" {
			return false
		}
	}
	return true
}

// withFrozen keeps each copy that gets no changes at the count that it has.
func withFrozen(all []Lane, f why.Facts, report why.Report, now time.Time) []Lane {
	all = slices.DeleteFunc(all, func(lane Lane) bool { return whyFrozen(f, lane.Cluster) != "" })
	for _, c := range report.Clusters {
		if reason := whyFrozen(f, c.Name); reason != "" {
			count := ptr.Deref(cmp.Or(c.Running, c.Desired), 0)
			all = append(all, Lane{c.Name, []forecast.Change{{At: now, Min: count, Max: count, Why: reason}}})
		}
	}
	slices.SortFunc(all, func(a, b Lane) int { return cmp.Compare(a.Cluster, b.Cluster) })
	return all
}

// caveats name what acts on a count and has no schedule.
func caveats(f why.Facts, report why.Report) (notes []string) {
	for _, step := range report.Steps {
		switch {
		case step.Step == "owner":
			notes = append(notes, "it takes its count from "+step.Source+", which the chart does not follow")
		case step.Step == "override" && step.Source != "":
			notes = append(notes, "the chart takes any count that "+step.Source+" sets to stay as it is now")
		case step.Step == "hold" && step.Sets != nil:
			notes = append(notes, "the chart leaves out that "+step.Message)
		}
	}
	if allFrozen(f) {
		return append(notes, whyFrozen(f, f.Binding.Spec.Clusters[0].Name)+", so the copies keep their counts")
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
		case !retained && count == b.Spec.Replicas:
			for _, target := range b.Spec.Clusters {
				shares[target.Name] = target.Replicas
			}
		case retained || len(f.Clusters) == 0:
			// As the hub divides bounds among autoscalers. It is also all that one who may not see the clusters can do.
			shares = placement.DivideBound(in, count)
		default:
			in.Replicas = &count
			placed := placement.Place(in).Clusters
			if len(placed) == 0 {
				placed = b.Spec.Clusters
			}
			for _, target := range placed {
				shares[target.Name] = target.Replicas
			}
		}
		if count > 0 && !retained {
			maps.Copy(shares, progress.OverriddenCounts)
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

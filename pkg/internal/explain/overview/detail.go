package overview

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	rolloutv1alpha1 "github.com/tideway-io/tideway/apis/rollout/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/explain/why"
)

const mostFirings = 50

// Detail is all about one workload.
type Detail struct {
	Workload Workload   `json:"workload"`
	Report   why.Report `json:"report"`
	Problems []Problem  `json:"problems"`
	// Rollout is the status of its StagedRollout, if it has one that the caller may read.
	Rollout *rolloutv1alpha1.StagedRolloutStatus `json:"rollout,omitempty"`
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

// Detail returns nil if the model has no such workload. The times in its messages are in a zone.
func (m *Model) Detail(name Name, zone *time.Location) *Detail {
	i := slices.IndexFunc(m.Workloads, func(w Workload) bool { return w.Name == name })
	if i < 0 {
		return nil
	}
	f := m.snapshot.facts(m.snapshot.all[name.ref()])
	f.Zone = zone
	if f.Policies != nil {
		f.Policies = nil // one in another namespace may be a near miss
		for _, namespace := range slices.Sorted(maps.Keys(m.snapshot.policies)) {
			f.Policies = append(f.Policies, m.snapshot.policies[namespace]...)
		}
	}
	d := &Detail{Workload: m.Workloads[i], Report: why.ExplainWithHistory(f, m.At), Problems: []Problem{}, Firings: firings(f)}
	if staged := m.snapshot.rollouts[name.ref()]; staged != nil {
		d.Rollout = &staged.Status
	}
	placed := placedIn(f)
	for _, p := range m.Problems {
		if ptr.Deref(p.Workload, Name{}) == name || p.OfFleet() && placed.Has(p.Object.Name) {
			d.Problems = append(d.Problems, p)
		}
	}

	d.Week = m.snapshot.weekOf(f, d.Report, m.At)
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

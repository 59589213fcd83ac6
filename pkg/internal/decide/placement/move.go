package placement

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
)

// Move is the record of replicas on their way from some clusters to others.
type Move struct {
	// Ready is how many were ready when it began, or when a share last rose if that is more.
	Ready int64 `json:"ready"`
	// Counts are what the givers still run, above their shares.
	Counts map[string]int32 `json:"counts"`
}

// Readiness is what is known of one cluster's copy.
type Readiness struct {
	Ready int32
	// Unheard is true for a cluster that is believed healthy and has not reported yet, and Gone for one that is not.
	Unheard, Gone bool
	// Changing is true if the report may be from before the hub's last order, which may have taken pods away.
	Changing bool
}

// certain is how many of the ready pods a move can count on, in a cluster that has a share. Of one that is changing,
// only those above its share count: they are what it would give up itself.
func (r Readiness) certain(share int32) int32 {
	if r.Changing {
		return max(0, r.Ready-share)
	}
	return r.Ready
}

// Narrow begins a move for a change of placement under which shares only fall, and is otherwise nil. The clusters that stay
// may be newcomers themselves, so the others keep the workload's count until those are ready. That is the sum of the
// shares if they are divided, and otherwise the largest.
func Narrow(before, after []workv1alpha2.TargetCluster, divided bool, look func(cluster string) Readiness) *Move {
	counts := sharesOf(before)
	var ready, count int64
	for _, target := range after {
		if target.Replicas > counts[target.Name] {
			return nil
		}
		count = max(count, int64(target.Replicas))
	}
	if divided {
		count = Total(after)
	}
	for _, target := range before {
		if r := look(target.Name); r.Unheard {
			ready += int64(target.Replicas)
		} else {
			ready += int64(r.Ready)
		}
	}
	return &Move{Ready: min(ready, count)}
}

// Continue returns how far a change of shares has come, or nil if it is through. A giver shrinks only as far as keeps
// the ready total at the lesser of the new total and what was ready before. Shares that only fall are no move.
func Continue(move *Move, before, after []workv1alpha2.TargetCluster, look func(cluster string) Readiness) *Move {
	counts, shares := make(map[string]int32, len(before)), make(map[string]int32, len(after))
	for _, target := range before {
		counts[target.Name] = target.Replicas
	}
	next := Move{}
	if move != nil {
		next.Ready = move.Ready
		maps.Copy(counts, move.Counts)
	}
	var received bool
	for _, target := range after {
		shares[target.Name], received = target.Replicas, received || target.Replicas > counts[target.Name]
	}
	var givers []string
	for name, count := range counts {
		if count > shares[name] {
			givers = append(givers, name)
		}
	}
	if len(givers) == 0 || move == nil && !received {
		return nil
	}
	slices.Sort(givers)

	var ready, readyBefore int64
	seen := map[string]Readiness{}
	for name := range sets.KeySet(counts).Union(sets.KeySet(shares)) {
		r := look(name)
		r.Ready = min(r.Ready, max(counts[name], shares[name]))
		seen[name] = r
		ready += int64(r.certain(shares[name]))
		if r.Unheard {
			readyBefore += int64(counts[name])
		} else {
			readyBefore += int64(min(r.Ready, counts[name]))
		}
	}
	if received {
		next.Ready = max(next.Ready, readyBefore)
	}
	slack := max(0, ready-min(next.Ready, Total(after)))
	next.Counts = map[string]int32{}
	for _, name := range givers {
		r, count := seen[name], counts[name]
		if !r.Unheard {
			// Those that are not ready can go at no cost.
			given := min(slack, int64(max(0, r.Ready-shares[name])))
			count, slack = r.Ready-int32(given), slack-given
		}
		if count > shares[name] && !r.Gone {
			next.Counts[name] = count
		}
	}
	if len(next.Counts) == 0 {
		return nil
	}
	return &next
}

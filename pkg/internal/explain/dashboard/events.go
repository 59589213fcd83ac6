package dashboard

import (
	"time"

	"github.com/tideway-io/tideway/pkg/internal/explain/overview"
)

// event is the changes that one cause makes in one namespace at one time.
type event struct {
	At      time.Time         `json:"at"`
	Why     string            `json:"why"`
	Changes []overview.Change `json:"changes"`
	More    int               `json:"more,omitempty"`
}

func matching(changes []overview.Change, words search) []overview.Change {
	if len(words) == 0 {
		return changes
	}
	return keep(changes, func(c overview.Change) bool {
		return words.finds(func() []string { return []string{c.Workload.Title(), c.Cluster, c.Why} })
	})
}

// events takes changes in the order of time.
func events(changes []overview.Change) (all []event) {
	type cause struct{ namespace, why string }
	index := map[cause]int{}
	for _, c := range changes {
		key := cause{c.Workload.Namespace, c.Why}
		i, known := index[key]
		if !known || !all[i].At.Equal(c.At) {
			i = len(all)
			index[key] = i
			all = append(all, event{At: c.At, Why: c.Why})
		}
		if len(all[i].Changes) < glance {
			all[i].Changes = append(all[i].Changes, c)
		} else {
			all[i].More++
		}
	}
	return all
}

// oneByOne makes an event of each change, so that none is left out.
func oneByOne(changes []overview.Change) (all []event) {
	for _, c := range changes {
		all = append(all, event{At: c.At, Why: c.Why, Changes: []overview.Change{c}})
	}
	return all
}

// soonest spares the first page the grouping of a whole week.
func soonest(changes []overview.Change) []overview.Change {
	var times int
	for i := 1; i < len(changes); i++ {
		if !changes[i].At.Equal(changes[i-1].At) {
			times++
		}
		if times == glance {
			return changes[:i]
		}
	}
	return changes
}

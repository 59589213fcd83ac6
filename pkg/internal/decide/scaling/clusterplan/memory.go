package clusterplan

import (
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// A write that has failed is tried again after firstRetry, and then half as often each time.
const firstRetry, longestRetry = 250 * time.Millisecond, time.Minute

// Memory is what one pass leaves for the next. Without it, the status is written sooner, and failed writes are tried again at once.
type Memory struct {
	written time.Time
	// failures are by namespace, and are those of one generation of one parent.
	failures   map[string]failure
	uid        types.UID
	generation int64
}

type failure struct {
	problem string
	delay   time.Duration
	retry   time.Time
}

// Failed notes a write of an Outcome, in that Outcome's Memory. problem is empty if the write only lost a race with another.
func (m Memory) Failed(w Write, problem string, now time.Time) {
	delay := min(max(2*m.failures[w.Namespace].delay, firstRetry), longestRetry)
	m.failures[w.Namespace] = failure{problem: problem, delay: delay, retry: now.Add(delay)}
}

// carriedOver is a copy with the failures of the writes that are still needed. An edit of the parent may have mended them all.
func (m Memory) carriedOver(parent *ClusterPlan, namespaces []namespace) Memory {
	next := Memory{written: m.written, failures: map[string]failure{}}
	if parent != nil {
		next.uid, next.generation = parent.UID, parent.Generation
	}
	if next.uid != m.uid || next.generation != m.generation {
		return next
	}
	for _, n := range namespaces {
		if known, failed := m.failures[n.name]; failed && n.write != nil {
			next.failures[n.name] = known
		}
	}
	return next
}

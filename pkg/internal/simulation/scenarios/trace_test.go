package scenarios

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// trace is every count that a cluster's workloads of one kind have had since it began, so that a test can tell what
// did not happen, and what happened first. The fleet's Trace has all other changes.
type trace struct {
	scope
	cluster string
	kind    schema.GroupKind
	// initial has the workloads that were there, and from is where the rest begins in the fleet's Trace.
	initial []change
	from    int
}

type change struct {
	name string
	// count is -1 for a deletion.
	count int64
	ready int64
	at    time.Time
	// revision orders the changes of the whole fleet.
	revision int
}

// record begins a trace of a resource, such as "deployments".
func (s scope) record(c *cluster, resource string) *trace {
	s.Helper()
	h := &trace{scope: s, cluster: c.name, kind: s.ref(c, resource).GroupKind, from: len(s.fleet.Trace)}
	for _, object := range s.server(c).List(h.kind, s.namespace) {
		h.initial = append(h.initial, change{object.Name, object.Int("spec", "replicas"), object.Int("status", "readyReplicas"), s.now(), h.from - 1})
	}
	return h
}

func (h *trace) of(name string) []change {
	changes := slices.DeleteFunc(slices.Clone(h.initial), func(c change) bool { return c.name != name })
	for i, seen := range h.fleet.Trace[h.from:] {
		object := seen.Object()
		if seen.Server != h.cluster || object.GroupKind != h.kind || object.Namespace != h.namespace || object.Name != name {
			continue
		}
		next := change{name: name, count: -1, at: seen.At, revision: h.from + i}
		if seen.New != nil {
			next.count, next.ready = object.Int("spec", "replicas"), object.Int("status", "readyReplicas")
		}
		changes = append(changes, next)
	}
	return changes
}

// awaitCounts waits until a workload has had exactly these counts, as in "7 5 3".
func (h *trace) awaitCounts(name, want string) {
	h.Helper()
	h.until("the counts of "+name, want, func() (string, error) {
		var counts []string
		for _, c := range h.of(name) {
			counts = append(counts, fmt.Sprint(c.count))
		}
		return strings.Join(slices.Compact(counts), " "), nil
	})
}

// last is the change by which a workload last came to meet a condition. It waits until there is one.
func (h *trace) last(name string, meets func(change) bool) change {
	h.Helper()
	var found change
	h.until("what has become of "+name, "", func() (string, error) {
		var met bool
		for _, c := range h.of(name) {
			if meets(c) && !met {
				found = c
			}
			met = meets(c)
		}
		if found.at.IsZero() {
			return fmt.Sprint(h.of(name)), nil
		}
		return "", nil
	})
	return found
}

func (h *trace) reached(name string, count int64) change {
	h.Helper()
	return h.last(name, func(c change) bool { return c.count == count })
}

// inOrder fails if what should have waited for another change came first.
func (s scope) inOrder(what string, first, second change) {
	s.Helper()
	if second.revision <= first.revision {
		s.Errorf("%s came early: at revision %d, and not after %d", what, second.revision, first.revision)
	}
}

// notBefore fails if what should have waited for a time came too soon.
func (s scope) notBefore(what string, due time.Time, came change) {
	s.Helper()
	if came.at.Before(due) {
		s.Errorf("%s came %s early", what, due.Sub(came.at))
	}
}

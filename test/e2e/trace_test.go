package e2e

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// trace is every count that a cluster's workloads of one kind have had since it began, so that a test can tell what
// did not happen, and what happened first.
type trace struct {
	scope
	mu      sync.Mutex
	changes []change
}

type change struct {
	name  string
	count int64
	ready int64
	// at is when the test heard of it, which may be much later than it happened.
	at time.Time
	// revision orders the changes of a whole sandbox, whose clusters share one etcd.
	revision int64
}

// record watches a resource of the apps group until the test ends. A deletion is a count of -1.
func (s scope) record(c *cluster, resource string) *trace {
	s.Helper()
	stream, err := c.dynamic.Resource(appsv1.SchemeGroupVersion.WithResource(resource)).Namespace(s.namespace).Watch(s.Context(), metav1.ListOptions{})
	if err != nil {
		s.Fatal(err)
	}
	h := &trace{scope: s}
	go func() {
		for event := range stream.ResultChan() {
			if object, is := event.Object.(*unstructured.Unstructured); is {
				next := change{name: object.GetName(), count: -1, at: time.Now()}
				next.revision, _ = strconv.ParseInt(object.GetResourceVersion(), 10, 64)
				if event.Type != "DELETED" {
					next.count, _, _ = unstructured.NestedInt64(object.Object, "spec", "replicas")
					next.ready, _, _ = unstructured.NestedInt64(object.Object, "status", "readyReplicas")
				}
				h.mu.Lock()
				h.changes = append(h.changes, next)
				h.mu.Unlock()
			}
		}
	}()
	return h
}

func (h *trace) of(name string) []change {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(h.changes), func(c change) bool { return c.name != name })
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
func (h *trace) last(name string, meets func(change) bool) (found change) {
	h.Helper()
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

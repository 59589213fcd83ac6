package e2e

import (
	"fmt"
	"slices"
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
	at    time.Time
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

// last is when a workload last came to meet a condition.
func (h *trace) last(name string, meets func(change) bool) (at time.Time) {
	h.Helper()
	var met bool
	for _, c := range h.of(name) {
		if meets(c) && !met {
			at = c.at
		}
		met = meets(c)
	}
	if at.IsZero() {
		h.Fatalf("%s never came to that: %v", name, h.of(name))
	}
	return at
}

func (h *trace) reached(name string, count int64) time.Time {
	h.Helper()
	return h.last(name, func(c change) bool { return c.count == count })
}

// inOrder fails if what should have waited came too soon.
func (s scope) inOrder(what string, first, second time.Time) {
	s.Helper()
	if second.Before(first) {
		s.Errorf("%s came %s early", what, first.Sub(second))
	}
}

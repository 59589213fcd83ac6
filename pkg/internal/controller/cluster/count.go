package cluster

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/capacity"
)

const (
	pageSize       = 500
	unfinishedPods = "status.phase!=Succeeded,status.phase!=Failed"
	// watchLag is how far the watch of pods is taken to be behind the watch that shows a workload to have its pods.
	watchLag = time.Second
	// settleFor is how long sums that have only just changed are held back. Were they reported at once, the room that was
	// reserved for their newest pods would count twice until the next change.
	settleFor = 2 * watchLag
	// refusedWatchPause is how long a member that allows lists and no watches is not asked for one.
	refusedWatchPause = 10 * time.Minute
)

// counter is what a monitor remembers of its count of nodes and pods.
type counter struct {
	// watches is nil while there are none.
	watches *tallyWatches
	// durations space the lists of a member that cannot be watched.
	durations           surveyDurations
	nextList, nextWatch time.Time
	// reported is when the findings last got sums from the watches. settling is true while newer ones are held back.
	reported time.Time
	settling bool
}

func (c *counter) isWatching() bool { return c.watches != nil && c.watches.lifetime.Err() == nil }

func (c *counter) stopWatching() {
	if c.watches != nil {
		c.watches.end(nil)
	}
	c.watches = nil
}

// count brings the sums up to date: from the watches while both are unbroken, and otherwise from new lists.
func (m *monitor) count(ctx context.Context) error {
	c, now := &m.counter, m.runtime.Now()
	settled := c.settling
	c.settling = false
	if c.isWatching() {
		changed := c.watches.lastChange()
		switch {
		case changed.IsZero():
		case !settled && (now.Sub(changed) < settleFor || now.Sub(c.reported) < surveyEvery-watchLag):
			c.settling = true
		default:
			c.reported = now
			m.recordSums(c.watches.takeSums(), now.Add(-watchLag))
		}
		return nil
	}
	if c.watches != nil && refused(context.Cause(c.watches.lifetime)) {
		c.nextWatch = now.Add(refusedWatchPause)
	}
	c.stopWatching()
	if now.Before(c.nextList) {
		return nil
	}
	return m.list(ctx)
}

// list keeps no sums unless it has seen every node and pod: a part of them would show room that is not there.
func (m *monitor) list(ctx context.Context) error {
	c, core := &m.counter, m.connection.Typed.CoreV1()
	tally, began := &capacity.Tally{}, m.runtime.Now()
	nodesVersion, err := eachPage(ctx, "", core.Nodes().List, func(page *corev1.NodeList) {
		for i := range page.Items {
			tally.AddNode(&page.Items[i])
		}
	})
	if err != nil {
		return err
	}
	podsVersion, err := eachPage(ctx, unfinishedPods, core.Pods("").List, func(page *corev1.PodList) {
		for i := range page.Items {
			tally.SetPod(&page.Items[i])
		}
	})
	if err != nil {
		return err
	}
	m.recordSums(tally.Sums(), began)
	// The survey's own pause is part of this one.
	c.nextList = m.runtime.Now().Add(c.durations.pauseAfter(m.runtime.Since(began)) - surveyEvery)

	if !began.Before(c.nextWatch) {
		c.watches = newTallyWatches(ctx, m.runtime, tally, func() { m.disturbed.Store(true) })
		follow(c.watches, source[*corev1.Node]{
			name: "nodes of " + m.name, example: &corev1.Node{}, version: nodesVersion, open: core.Nodes().Watch, set: tally.AddNode, remove: tally.RemoveNode,
		})
		follow(c.watches, source[*corev1.Pod]{
			name: "pods of " + m.name, example: &corev1.Pod{}, version: podsVersion, open: core.Pods("").Watch, set: tally.SetPod, remove: tally.RemovePod,
			fields: unfinishedPods,
		})
	}
	return nil
}

func (m *monitor) recordSums(sums *capacity.Sums, counted time.Time) {
	if !sums.Equal(m.findings().sums) {
		m.record(func(f *findings) { f.sums, f.counted = sums, counted })
	}
}

// eachPage returns the version of the list.
func eachPage[L metav1.ListInterface](ctx context.Context, fields string, list func(context.Context, metav1.ListOptions) (L, error), use func(L)) (string, error) {
	options := metav1.ListOptions{FieldSelector: fields, Limit: pageSize}
	for {
		request, cancel := context.WithTimeout(ctx, requestTimeout)
		page, err := list(request, options)
		cancel()
		if err != nil {
			return "", err
		}
		use(page)
		options.Continue = page.GetContinue()
		if options.Continue == "" {
			return page.GetResourceVersion(), nil
		}
	}
}

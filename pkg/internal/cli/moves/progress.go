package moves

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
)

// progress follows the bindings that a request is about, and prints each step. A change costs the same however many there are.
type progress struct {
	hub   *Hub
	judge func(*bindings.Binding) verdict
	items map[types.NamespacedName]*item
	// open counts the items that are pending or moving, and moved those that have arrived.
	open, moved int
}

type item struct {
	Workload
	verdict
	binding *bindings.Binding
	// hasBegun is true once its move has been printed.
	hasBegun bool
}

func newProgress(hub *Hub, judge func(*bindings.Binding) verdict) *progress {
	return &progress{hub: hub, judge: judge, items: map[types.NamespacedName]*item{}}
}

func keyOf(b *bindings.Binding) types.NamespacedName {
	return types.NamespacedName{Namespace: b.Namespace, Name: b.Name}
}

// expect has a binding followed from how it is now.
func (p *progress) expect(b *bindings.Binding) *item {
	it := &item{Workload: workloadOf(b), verdict: notTakenUp, binding: b}
	p.items[keyOf(b)] = it
	p.open++
	return it
}

// see takes in a change to a binding, or the passing of time.
func (p *progress) see(change Change) {
	b := change.Binding
	if b == nil {
		p.sayWhatIsAwaited()
		return
	}
	it := p.items[keyOf(b)]
	if change.Deleted {
		if it != nil && it.isOpen() {
			p.open--
		}
		delete(p.items, keyOf(b))
		return
	}
	next := p.judge(b)
	if next.state == done && (it == nil || it.state == done || it.state == unchanged) {
		return
	}
	if it == nil {
		it = p.expect(b)
	}
	p.advance(it, b, next)
}

func (p *progress) advance(it *item, b *bindings.Binding, next verdict) {
	if it.isOpen() {
		p.open--
	}
	it.binding, it.To, it.verdict = b, sharesOf(b), next
	if it.isOpen() {
		p.open++
	}
	if it.state == done && !it.hasBegun && maps.Equal(it.From, it.To) {
		it.state = unchanged
	}
	if !it.hasBegun && (it.state == moving || it.state == done) {
		it.hasBegun = true
		p.hub.say("moving %s: %s", it.title(), it.change())
	}
	if it.state == done {
		p.moved++
		p.hub.say("moved %s (%d of %d)", it.title(), p.moved, p.moved+p.open)
	}
}

// judgeAgain is for a change that bears on every verdict.
func (p *progress) judgeAgain() {
	for _, it := range p.sorted() {
		p.see(Change{Binding: it.binding})
	}
}

func (p *progress) sorted() []*item {
	return slices.SortedFunc(maps.Values(p.items), func(a, b *item) int { return compareWorkloads(a.Workload, b.Workload) })
}

func (p *progress) sayWhatIsAwaited() {
	const mostNamed = 5
	open := slices.DeleteFunc(p.sorted(), func(it *item) bool { return !it.isOpen() })
	for _, it := range open[:min(len(open), mostNamed)] {
		p.hub.say("waiting for %s: %s", it.title(), it.why.Message)
	}
	if len(open) > mostNamed {
		p.hub.say("waiting for %d more", len(open)-mostNamed)
	}
}

// report leaves out the workloads that are still on their way.
func (p *progress) report() *Report {
	r := NewReport()
	for _, it := range p.sorted() {
		if !it.isOpen() {
			r.add(it.Workload, it.verdict)
		}
	}
	return r
}

// stopped explains an error that has ended the wait.
func (p *progress) stopped(err error) error {
	var what string
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		what = "timed out"
	case errors.Is(err, context.Canceled):
		what = "interrupted"
	default:
		return err
	}
	p.sayWhatIsAwaited()
	return fmt.Errorf("%s while waiting for %s; the hub goes on", what, workloads(p.open))
}

package binding

import (
	"slices"
	"sync"

	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// listeners are the templates that want one more pass when the reports on another, or on themselves, next change. Most
// never do, so what members report costs this controller nothing.
type listeners struct {
	mu sync.Mutex
	// of is by the template that is reported on, and then by the one that listens.
	of map[model.Ref]map[model.Ref]listener
}

type listener struct {
	// settled is false while the pass that read the reports has yet to say whether it follows them.
	settled bool
	// missed is true if they have changed in that time, and priority is that of the change.
	missed   bool
	priority queue.Priority
}

func newListeners() *listeners { return &listeners{of: map[model.Ref]map[model.Ref]listener{}} }

// begin comes before a pass reads the reports on a template.
func (l *listeners) begin(reader, subject model.Ref) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.of[subject] == nil {
		l.of[subject] = map[model.Ref]listener{}
	}
	l.of[subject][reader] = listener{priority: queue.Recheck}
}

// settle ends a pass that has read some reports, and follows some of those. It says whether any of these has changed already.
func (l *listeners) settle(reader model.Ref, read, follow []model.Ref) (priority queue.Priority, missed bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	priority = queue.Recheck
	for _, subject := range read {
		entry, listening := l.of[subject][reader]
		switch {
		case !listening:
		case !slices.Contains(follow, subject):
			l.remove(reader, subject)
		case entry.missed:
			priority, missed = max(priority, entry.priority), true
			l.remove(reader, subject)
		default:
			l.of[subject][reader] = listener{settled: true}
		}
	}
	return priority, missed
}

// notify returns those that are due another pass, in order.
func (l *listeners) notify(subject model.Ref, priority queue.Priority) (due []model.Ref) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for reader, entry := range l.of[subject] {
		if entry.settled {
			due = append(due, reader)
			l.remove(reader, subject)
		} else {
			l.of[subject][reader] = listener{missed: true, priority: max(priority, entry.priority)}
		}
	}
	slices.SortFunc(due, model.Ref.Compare)
	return due
}

// remove needs the lock held.
func (l *listeners) remove(reader, subject model.Ref) {
	delete(l.of[subject], reader)
	if len(l.of[subject]) == 0 {
		delete(l.of, subject)
	}
}

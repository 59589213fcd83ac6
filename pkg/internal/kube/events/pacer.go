package events

import (
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/record"

	"github.com/tideway-io/tideway/pkg/internal/kube/process"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

const (
	// interval is the least time between two Events.
	interval = 20 * time.Millisecond
	// More than burstSize Events within one burstWindow are a burst: many workloads are changing, and their writes need the
	// API server more than Events do. Until a whole window has passed without that many, one Normal Event is sent a window.
	burstSize   = 25
	burstWindow = time.Second
	// longestBacklog bounds each type's wait list. Beyond it Events are dropped: conditions hold the same facts.
	longestBacklog = 16384
)

// pacer sends Events one at a time, warnings first. It is safe for concurrent use.
type pacer struct {
	lifetime context.Context
	runtime  process.Runtime
	// sink does not block.
	sink record.EventRecorder

	mu                sync.Mutex
	warnings, normals []*model.Event
	lastSent          time.Time
	// arrivals counts the Events that were added since windowStart.
	windowStart time.Time
	arrivals    int
	burstEnds   time.Time
	// timerAt is when the timer will fire, and zero if none is set.
	timerAt   time.Time
	stopTimer func()
}

func (p *pacer) add(event model.Event) {
	if len(event.About) == 0 {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	now := p.runtime.Now()
	p.countArrival(now, len(event.About))
	list := &p.normals
	if event.Type == corev1.EventTypeWarning {
		list = &p.warnings
	}
	if len(*list) < longestBacklog {
		*list = append(*list, &event)
	}
	p.sendDue(now)
}

func (p *pacer) countArrival(now time.Time, count int) {
	if now.Sub(p.windowStart) >= burstWindow {
		p.windowStart, p.arrivals = now, 0
	}
	p.arrivals += count
	if p.arrivals > burstSize {
		p.burstEnds = p.windowStart.Add(2 * burstWindow)
	}
}

// sendDue sends an Event if one is due, and sets the timer for the next.
func (p *pacer) sendDue(now time.Time) {
	for p.lifetime.Err() == nil && len(p.warnings)+len(p.normals) > 0 {
		if due := p.nextDue(now); due.After(now) {
			p.setTimer(now, due)
			return
		}
		if len(p.warnings) > 0 {
			p.warnings = p.sendFirst(p.warnings)
		} else {
			p.normals = p.sendFirst(p.normals)
		}
		p.lastSent = now
	}
}

func (p *pacer) nextDue(now time.Time) time.Time {
	if len(p.warnings) == 0 && now.Before(p.burstEnds) {
		return p.lastSent.Add(burstWindow)
	}
	return p.lastSent.Add(interval)
}

// sendFirst sends the first Event to one of its objects, and returns what is left to send.
func (p *pacer) sendFirst(list []*model.Event) []*model.Event {
	event := list[0]
	p.sink.Event(&event.About[0], event.Type, event.Reason, event.Message)
	event.About = event.About[1:]
	if len(event.About) > 0 {
		return list
	}
	list[0] = nil
	return list[1:]
}

// setTimer leaves alone a timer that fires soon enough.
func (p *pacer) setTimer(now, due time.Time) {
	if !p.timerAt.IsZero() {
		if !p.timerAt.After(due) {
			return
		}
		p.stopTimer()
	}
	p.timerAt = due
	p.stopTimer = p.runtime.AfterFunc(due.Sub(now), func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.timerAt = time.Time{}
		p.sendDue(p.runtime.Now())
	})
}

package events

import (
	"context"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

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
	// mostHeld is how many of a burst's Normal Events are kept, the latest ones: as many as take ten seconds to send. Conditions
	// hold the same facts as those that are dropped.
	mostHeld = 500
	// mostWarnings bounds the memory that warnings take while they wait.
	mostWarnings = 16384
)

var dropped = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
	Name: "tideway_events_dropped_total", Help: "Events that were not sent, because too many of their type were waiting.",
}, []string{"type"})

// A series that begins with its first loss has no rate until the second.
func init() {
	dropped.WithLabelValues(corev1.EventTypeNormal)
	dropped.WithLabelValues(corev1.EventTypeWarning)
}

// pacer sends Events one at a time: warnings first, and last the Normal ones of a burst. It is safe for concurrent use.
type pacer struct {
	lifetime context.Context
	runtime  process.Runtime
	// sink does not block.
	sink record.EventRecorder

	mu sync.Mutex
	// Each Event in these lists is about one object. held has the Normal ones that came during a burst.
	warnings, normals, held []model.Event
	lastSent                time.Time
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
	for _, object := range event.About {
		single := event
		single.About = []corev1.ObjectReference{object}
		switch {
		case event.Type == corev1.EventTypeWarning:
			p.warnings = appendBounded(p.warnings, single, mostWarnings)
		case now.Before(p.burstEnds):
			p.held = appendBounded(p.held, single, mostHeld)
		default:
			p.normals = appendBounded(p.normals, single, mostHeld)
		}
	}
	p.sendDue(now)
}

// appendBounded drops the oldest Event of a list that is full.
func appendBounded(list []model.Event, event model.Event, most int) []model.Event {
	if len(list) == most {
		dropped.WithLabelValues(list[0].Type).Inc()
		list = withoutFirst(list)
	}
	return append(list, event)
}

// withoutFirst lets go of the list's memory once it is empty.
func withoutFirst(list []model.Event) []model.Event {
	if len(list) == 1 {
		return nil
	}
	list[0] = model.Event{}
	return list[1:]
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
	for p.lifetime.Err() == nil && len(p.warnings)+len(p.normals)+len(p.held) > 0 {
		if due := p.nextDue(now); due.After(now) {
			p.setTimer(now, due)
			return
		}
		switch {
		case len(p.warnings) > 0:
			p.warnings = p.sendFirst(p.warnings)
		case len(p.normals) > 0:
			p.normals = p.sendFirst(p.normals)
		default:
			p.held = p.sendFirst(p.held)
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

// sendFirst returns what is left to send.
func (p *pacer) sendFirst(list []model.Event) []model.Event {
	event := list[0]
	p.sink.Event(&event.About[0], event.Type, event.Reason, event.Message)
	return withoutFirst(list)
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

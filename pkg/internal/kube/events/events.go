// Package events records Events without letting them compete with the work that they describe.
package events

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/record"

	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/conditions"
)

const (
	// pace is the least time between two Events, and rushPace between two successes while changes queue up.
	pace, rushPace = 20 * time.Millisecond, time.Second
	// backlog bounds each type's wait list. Beyond it Events are dropped: conditions hold the same facts.
	backlog = 16384
	// remembered is how many Events are kept in mind, so that a repeated one becomes a count.
	remembered = 512
)

// Recorder takes Events. It never blocks, and is safe for concurrent use.
type Recorder struct {
	// Sink gets each Event.
	Sink func(model.Event)
}

// sender sends Events at a limited pace, warnings first.
type sender struct{ warnings, normals chan *model.Event }

// NewRecorder returns a Recorder that works until ctx ends. Successes give way to the rush.
func NewRecorder(ctx context.Context, client typedcorev1.EventsGetter, rush *queue.Rush) *Recorder {
	broadcaster := record.NewBroadcaster(record.WithContext(ctx), record.WithCorrelatorOptions(record.CorrelatorOptions{LRUCacheSize: remembered}))
	broadcaster.StartRecordingToSink(&typedcorev1.EventSinkImpl{Interface: client.Events("")})
	s := &sender{warnings: make(chan *model.Event, backlog), normals: make(chan *model.Event, backlog)}
	go s.drain(ctx, broadcaster.NewRecorder(runtime.NewScheme(), corev1.EventSource{Component: "tideway"}), rush)
	return &Recorder{Sink: s.offer}
}

// Record records what a decider has asked for.
func (r *Recorder) Record(events ...model.Event) {
	for _, event := range events {
		event.Message = conditions.Shorten(event.Message)
		r.Sink(event)
	}
}

// Normal records a decision or a success on each object.
func (r *Recorder) Normal(reason, message string, about ...corev1.ObjectReference) {
	r.Record(model.Normal(reason, message, about...))
}

// Warning records a failure on each object.
func (r *Recorder) Warning(reason, message string, about ...corev1.ObjectReference) {
	r.Record(model.Warning(reason, message, about...))
}

func (s *sender) offer(event model.Event) {
	list := s.normals
	if event.Type == corev1.EventTypeWarning {
		list = s.warnings
	}
	select {
	case list <- &event:
	default:
	}
}

func (s *sender) drain(ctx context.Context, sink record.EventRecorder, rush *queue.Rush) {
	for {
		next := s.next(ctx, rush)
		if next == nil {
			return
		}
		for _, object := range next.About {
			sink.Event(&object, next.Type, next.Reason, next.Message)
			time.Sleep(pace)
		}
	}
}

// next returns nil when ctx ends.
func (s *sender) next(ctx context.Context, rush *queue.Rush) *model.Event {
	select {
	case warning := <-s.warnings:
		return warning
	default:
	}
	if rush.On() {
		select {
		case warning := <-s.warnings:
			return warning
		case <-time.After(rushPace):
		}
	}
	select {
	case warning := <-s.warnings:
		return warning
	case normal := <-s.normals:
		return normal
	case <-ctx.Done():
		return nil
	}
}

// Package events records Events without letting them compete with the work that they describe.
package events

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/record"

	"github.com/tideway-io/tideway/pkg/internal/kube/process"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/conditions"
)

// remembered is how many Events are kept in mind, so that a repeated one becomes a count.
const remembered = 512

// Recorder takes Events. It never blocks, and is safe for concurrent use.
type Recorder struct {
	// Sink gets each Event.
	Sink func(model.Event)
}

// NewRecorder returns a Recorder that sends Events at a limited pace, warnings first, until ctx ends.
func NewRecorder(ctx context.Context, timers process.Runtime, client typedcorev1.EventsGetter) *Recorder {
	broadcaster := record.NewBroadcaster(record.WithContext(ctx), record.WithCorrelatorOptions(record.CorrelatorOptions{LRUCacheSize: remembered}))
	broadcaster.StartRecordingToSink(&typedcorev1.EventSinkImpl{Interface: client.Events("")})
	sink := broadcaster.NewRecorder(runtime.NewScheme(), corev1.EventSource{Component: "tideway"})
	paced := &pacer{lifetime: ctx, runtime: timers, sink: sink}
	return &Recorder{Sink: paced.add}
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

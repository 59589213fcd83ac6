// Package events records Events without letting them compete with the work that they describe.
package events

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/record"

	"github.com/tideway-io/tideway/pkg/internal/conditions"
	"github.com/tideway-io/tideway/pkg/internal/queue"
)

const (
	// pace is the least time between two Events, and rushPace between two successes while changes queue up.
	pace, rushPace = 20 * time.Millisecond, time.Second
	// backlog bounds each type's wait list. Beyond it Events are dropped: conditions hold the same facts.
	backlog = 16384
	// remembered is how many Events are kept in mind, so that a repeated one becomes a count.
	remembered = 512
)

// Recorder sends Events at a limited pace, warnings first. It never blocks, and is safe for concurrent use.
type Recorder struct{ warnings, normals chan *event }

type event struct {
	about                 []corev1.ObjectReference
	kind, reason, message string
}

// NewRecorder returns a Recorder that works until ctx ends. Successes give way to the rush.
func NewRecorder(ctx context.Context, client typedcorev1.EventsGetter, rush *queue.Rush) *Recorder {
	broadcaster := record.NewBroadcaster(record.WithContext(ctx), record.WithCorrelatorOptions(record.CorrelatorOptions{LRUCacheSize: remembered}))
	broadcaster.StartRecordingToSink(&typedcorev1.EventSinkImpl{Interface: client.Events("")})
	r := &Recorder{warnings: make(chan *event, backlog), normals: make(chan *event, backlog)}
	go r.drain(ctx, broadcaster.NewRecorder(runtime.NewScheme(), corev1.EventSource{Component: "tideway"}), rush)
	return r
}

// About refers to an object.
func About(gvk schema.GroupVersionKind, object metav1.Object) corev1.ObjectReference {
	return corev1.ObjectReference{
		APIVersion: gvk.GroupVersion().String(), Kind: gvk.Kind,
		Namespace: object.GetNamespace(), Name: object.GetName(), UID: object.GetUID(),
	}
}

// Normal records a decision or a success on each object.
func (r *Recorder) Normal(reason, message string, about ...corev1.ObjectReference) {
	offer(r.normals, corev1.EventTypeNormal, reason, message, about)
}

// Warning records a failure on each object.
func (r *Recorder) Warning(reason, message string, about ...corev1.ObjectReference) {
	offer(r.warnings, corev1.EventTypeWarning, reason, message, about)
}

func offer(list chan<- *event, kind, reason, message string, about []corev1.ObjectReference) {
	select {
	case list <- &event{about, kind, reason, conditions.Shorten(message)}:
	default:
	}
}

func (r *Recorder) drain(ctx context.Context, sink record.EventRecorder, rush *queue.Rush) {
	for {
		next := r.next(ctx, rush)
		if next == nil {
			return
		}
		for _, object := range next.about {
			sink.Event(&object, next.kind, next.reason, next.message)
			time.Sleep(pace)
		}
	}
}

// next returns nil when ctx ends.
func (r *Recorder) next(ctx context.Context, rush *queue.Rush) *event {
	select {
	case warning := <-r.warnings:
		return warning
	default:
	}
	if rush.On() {
		select {
		case warning := <-r.warnings:
			return warning
		case <-time.After(rushPace):
		}
	}
	select {
	case warning := <-r.warnings:
		return warning
	case normal := <-r.normals:
		return normal
	case <-ctx.Done():
		return nil
	}
}

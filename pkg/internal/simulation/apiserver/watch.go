package apiserver

import (
	"context"
	"slices"
	"sort"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
)

// Watcher is the watch.Interface that every client returns. Nothing is pushed to it: its reader takes each event when it
// likes, so the watch is as late as the reader makes it.
type Watcher struct {
	server   *Server
	client   string
	kind     schema.GroupKind
	selector selector
	// convert makes an event's object, which is the reader's own.
	convert func(*Object) runtime.Object

	// initial are the objects that a watch without a version begins with.
	initial []*Object
	source  *collection
	// position is that of the next change in the source's history. If the watch is ending, it goes no further than end.
	position int
	ending   bool
	end      int
	results  chan watch.Event
}

func (e endpoint) open(ctx context.Context, options metav1.ListOptions, convert func(*Object) runtime.Object) (*Watcher, error) {
	s := e.client.server
	var w *Watcher
	err := e.send(ctx, Request{Verb: Watch}, func(k *kind) error {
		selected, err := newSelector(k, e.namespace, options)
		if err != nil {
			return err
		}
		source := s.collection(k.GroupKind)
		w = &Watcher{server: s, client: e.client.name, kind: k.GroupKind, selector: selected, convert: convert, source: source, position: len(source.history)}
		if options.ResourceVersion == "" || options.ResourceVersion == "0" {
			w.initial = slices.DeleteFunc(slices.Clone(source.objects), func(o *Object) bool { return !selected.matches(o) })
		} else {
			version, err := strconv.ParseInt(options.ResourceVersion, 10, 64)
			if err != nil {
				return apierrors.NewBadRequest(err.Error())
			}
			w.position = sort.Search(len(source.history), func(i int) bool { return source.history[i].version > version })
		}
		s.watchers = append(s.watchers, w)
		return nil
	})
	if err == nil {
		return w, nil
	}
	if w != nil {
		w.Stop()
	}
	return nil, err
}

func (e endpoint) watch(ctx context.Context, options metav1.ListOptions, convert func(*Object) runtime.Object) (watch.Interface, error) {
	w, err := e.open(ctx, options, convert)
	if err != nil {
		return nil, err
	}
	return w, nil
}

// endWatchesOf lets the watches of a kind bring what has happened so far, and no more.
func (s *Server) endWatchesOf(kind schema.GroupKind) {
	for _, w := range s.watchers {
		if w.kind == kind && !w.ending {
			w.ending, w.end = true, len(w.source.history)
		}
	}
}

// Pending is true if there is an event to take.
func (w *Watcher) Pending() bool {
	if len(w.initial) > 0 {
		return true
	}
	end := len(w.source.history)
	if w.ending {
		end = w.end
	}
	for ; w.position < end; w.position++ {
		if t := w.source.history[w.position]; w.selector.matches(t.after) || w.selector.matches(t.before) {
			return true
		}
	}
	return false
}

// Ended is true once it will bring no more events: it was stopped, the server became unreachable, or its CRD changed.
func (w *Watcher) Ended() bool { return w.ending && !w.Pending() }

// Peek describes the next event, which must be Pending. For a deletion the object is the last that was selected.
func (w *Watcher) Peek() (watch.EventType, *Object) {
	if len(w.initial) > 0 {
		return watch.Added, w.initial[0]
	}
	switch t := w.source.history[w.position]; {
	case !w.selector.matches(t.after):
		return watch.Deleted, t.before
	case !w.selector.matches(t.before):
		return watch.Added, t.after
	default:
		return watch.Modified, t.after
	}
}

// NextStored takes the next event, which must be Pending, without copying its object. An object that leaves the selector
// is reported as deleted. A deleted one has the version of its deletion.
func (w *Watcher) NextStored() (watch.EventType, *Object) {
	eventType, o := w.Peek()
	if len(w.initial) > 0 {
		w.initial = w.initial[1:]
		return eventType, o
	}
	if eventType == watch.Deleted {
		o = o.atVersion(w.source.history[w.position].version)
	}
	w.position++
	return eventType, o
}

// Next is NextStored with an object of the type that the client promised.
func (w *Watcher) Next() watch.Event {
	eventType, o := w.NextStored()
	return watch.Event{Type: eventType, Object: w.convert(o)}
}

// Stop implements watch.Interface. The events that were not taken are lost.
func (w *Watcher) Stop() {
	w.initial, w.ending, w.end = nil, true, w.position
	w.server.watchers = slices.DeleteFunc(w.server.watchers, func(other *Watcher) bool { return other == w })
}

// ResultChan implements watch.Interface. Each call puts the next event, if there is one, in the channel. So call it anew
// for each event, and do not wait on it.
func (w *Watcher) ResultChan() <-chan watch.Event {
	if w.results == nil {
		w.results = make(chan watch.Event, 1)
	}
	switch {
	case len(w.results) > 0:
	case w.Pending():
		w.results <- w.Next()
	case w.ending:
		closed := make(chan watch.Event)
		close(closed)
		return closed
	}
	return w.results
}

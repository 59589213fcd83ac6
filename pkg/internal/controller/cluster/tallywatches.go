package cluster

import (
	"context"
	"errors"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/capacity"
	"github.com/tideway-io/tideway/pkg/internal/kube/process"
)

var errWatchBroken = errors.New("the watch cannot be resumed")

// tallyWatches keeps a Tally current from where its lists ended. If either watch may have missed a change, both end for good.
// It is safe for concurrent use.
type tallyWatches struct {
	lifetime context.Context
	end      context.CancelCauseFunc
	runtime  process.Runtime
	// reopened is called when a stream follows another, since it may lead to another server.
	reopened func()

	mu    sync.Mutex
	tally *capacity.Tally
	// changed is the time of the latest change, or zero if there was none since takeSums.
	changed time.Time
}

func newTallyWatches(ctx context.Context, runtime process.Runtime, tally *capacity.Tally, reopened func()) *tallyWatches {
	w := &tallyWatches{runtime: runtime, tally: tally, reopened: reopened}
	w.lifetime, w.end = context.WithCancelCause(ctx)
	return w
}

func (w *tallyWatches) lastChange() time.Time {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.changed
}

func (w *tallyWatches) takeSums() *capacity.Sums {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.changed = time.Time{}
	return w.tally.Sums()
}

// source is one resource whose list, at some version, is in the Tally.
type source[T runtime.Object] struct {
	name, fields, version string
	example               T
	open                  cache.WatchFuncWithContext
	set, remove           func(T) (changed bool)
}

// follower is the ListWatch and the store of one source. Only its watch calls it.
type follower[T runtime.Object] struct {
	source[T]
	watches *tallyWatches
	listed  bool
	// opened and stopDeadline are of the latest stream, and zero before the first.
	opened       time.Time
	stopDeadline func()
}

func follow[T runtime.Object](w *tallyWatches, from source[T]) {
	f := &follower[T]{source: from, watches: w}
	w.runtime.Watch(w.lifetime, process.Watch{
		Name: from.name, Example: from.example, Store: f, Source: &cache.ListWatch{ListWithContextFunc: f.list, WatchFuncWithContext: f.watch},
	})
}

// list tells the watch where to begin. A second list is the survey's job, which first checks the member's identity.
func (f *follower[T]) list(context.Context, metav1.ListOptions) (runtime.Object, error) {
	if f.listed {
		return nil, f.fail(errWatchBroken)
	}
	f.listed = true
	return &metav1.List{ListMeta: metav1.ListMeta{ResourceVersion: f.version}}, nil
}

func (f *follower[T]) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	if f.stopDeadline != nil {
		f.stopDeadline()
		f.watches.reopened()
		if f.watches.runtime.Since(f.opened) < surveyEvery {
			return nil, f.fail(errWatchBroken) // streams that end at once may never bring a change
		}
	}
	f.opened = f.watches.runtime.Now()
	// A stream that outlasts its timeout has hung.
	end, timeout := f.watches.end, time.Duration(ptr.Deref(options.TimeoutSeconds, 0))*time.Second
	f.stopDeadline = f.watches.runtime.AfterFunc(timeout+requestTimeout, func() { end(errWatchBroken) })

	options.FieldSelector = f.fields
	stopWaiting := f.watches.runtime.AfterFunc(requestTimeout, func() { end(context.DeadlineExceeded) })
	defer stopWaiting()
	stream, err := f.open(ctx, options)
	if err != nil {
		return nil, f.fail(err)
	}
	return stream, nil
}

func (f *follower[T]) fail(err error) error {
	f.watches.end(err)
	return err
}

func (f *follower[T]) apply(change func(T) bool, object any) error {
	w := f.watches
	w.mu.Lock()
	defer w.mu.Unlock()
	if change(object.(T)) {
		w.changed = w.runtime.Now()
	}
	return nil
}

func (f *follower[T]) Add(object any) error        { return f.apply(f.set, object) }
func (f *follower[T]) Update(object any) error     { return f.apply(f.set, object) }
func (f *follower[T]) Delete(object any) error     { return f.apply(f.remove, object) }
func (f *follower[T]) Replace([]any, string) error { return nil }
func (f *follower[T]) Resync() error               { return nil }

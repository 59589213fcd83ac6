package process

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"reflect"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
)

const (
	// pageSize bounds how many whole objects of a list are in memory at once.
	pageSize = 500
	// A server is asked to end a stream after shortestStream, or up to twice that, so that streams do not end together.
	shortestStream = 5 * time.Minute
	// A page that takes longestPage, and a stream that outlasts its timeout by streamGrace, have hung. An API server would have
	// ended both, but a proxy in front of it may not.
	longestPage, streamGrace = 5 * time.Minute, time.Minute
	// A stream that ends within healthyStream, and has had no event, has failed.
	healthyStream = time.Second
	// The pause after a failure doubles from the first to the longest, which is how stale a cache is after an outage.
	firstRetry, longestRetry = 200 * time.Millisecond, 5 * time.Second
)

var errShortStream = errors.New("the server has ended the watch at once")

// listWatch does a cache.Reflector's job on one goroutine, where that needs three. A hub has four watches for each member.
type listWatch struct {
	Watch
	// version is where to resume. It is empty if a list is needed.
	version string
}

// run keeps the store current until ctx ends.
func (w *listWatch) run(ctx context.Context) {
	var pause time.Duration
	for ctx.Err() == nil {
		began := time.Now()
		err := w.listAndWatch(ctx)
		if err == nil || time.Since(began) > shortestStream {
			pause = 0
		}
		if err == nil || ctx.Err() != nil {
			continue
		}
		if !utilnet.IsConnectionRefused(err) && !apierrors.IsTooManyRequests(err) {
			w.version = ""
		}
		if pause == 0 && !apierrors.IsResourceExpired(err) {
			klog.FromContext(ctx).Info("Cannot watch; retrying", "watch", w.Name, "err", err)
		}
		pause = min(max(2*pause, firstRetry), longestRetry)
		select {
		case <-ctx.Done():
		case <-time.After(wait.Jitter(pause, 0.5)):
		}
	}
}

// listAndWatch returns nil if the stream has ended in such a way that the next can resume.
func (w *listWatch) listAndWatch(ctx context.Context) error {
	if w.version == "" {
		if err := w.list(ctx); err != nil {
			return err
		}
	}
	timeout := shortestStream + rand.N(shortestStream) //nolint:gosec // it need not be secret
	ctx, cancel := context.WithTimeout(ctx, timeout+streamGrace)
	defer cancel()
	stream, err := w.Source.WatchWithContext(ctx, metav1.ListOptions{
		ResourceVersion: w.version, AllowWatchBookmarks: true, TimeoutSeconds: new(int64(timeout.Seconds())),
	})
	if err != nil {
		return err
	}
	defer stream.Stop()

	opened, from := time.Now(), w.version
	for {
		event, err := nextEvent(ctx, stream)
		if err == nil {
			err = w.deliver(event)
		} else if errors.Is(err, io.ErrUnexpectedEOF) || utilnet.IsProbableEOF(err) || utilnet.IsTimeout(err) {
			break
		}
		if err != nil {
			return err
		}
	}
	if w.version == from && time.Since(opened) < healthyStream {
		return errShortStream
	}
	return nil
}

// list reads the server's latest state, and gives the store nothing unless it has all of that.
func (w *listWatch) list(ctx context.Context) error {
	var items []any
	options := metav1.ListOptions{Limit: pageSize}
	for {
		request, cancel := context.WithTimeout(ctx, longestPage)
		page, err := w.Source.ListWithContext(request, options)
		cancel()
		if err != nil {
			return err
		}
		position, err := meta.ListAccessor(page)
		if err != nil {
			return err
		}
		err = meta.EachListItemWithAlloc(page, func(object runtime.Object) error {
			item, err := w.transform(object)
			items = append(items, item)
			return err
		})
		if err != nil {
			return err
		}
		options.Continue = position.GetContinue()
		if options.Continue == "" {
			w.version = position.GetResourceVersion()
			return w.Store.Replace(items, w.version)
		}
	}
}

func (w *listWatch) transform(object runtime.Object) (any, error) {
	if store, transforms := w.Store.(cache.TransformingStore); transforms && store.Transformer() != nil {
		return store.Transformer()(object)
	}
	return object, nil
}

// nextEvent returns io.EOF at the end. A stream that is a watch.Decoder is read without a goroutine of its own.
func nextEvent(ctx context.Context, stream watch.Interface) (event watch.Event, err error) {
	if decoder, decodes := stream.(watch.Decoder); decodes {
		event.Type, event.Object, err = decoder.Decode()
		return event, err
	}
	select {
	case <-ctx.Done():
		return event, ctx.Err()
	case event, open := <-stream.ResultChan():
		if !open {
			return event, io.EOF
		}
		return event, nil
	}
}

func (w *listWatch) deliver(event watch.Event) error {
	if event.Type == watch.Error {
		return apierrors.FromObject(event.Object)
	}
	if reflect.TypeOf(event.Object) != reflect.TypeOf(w.Example) {
		return fmt.Errorf("the server has sent a %T, not a %T", event.Object, w.Example)
	}
	version := event.Object.(metav1.Object).GetResourceVersion()
	var err error
	switch event.Type {
	case watch.Added:
		err = w.Store.Add(event.Object)
	case watch.Modified:
		err = w.Store.Update(event.Object)
	case watch.Deleted:
		err = w.Store.Delete(event.Object)
	default: // a bookmark has only its version
	}
	if err != nil {
		return err
	}
	w.version = version
	if store, wantsVersions := w.Store.(cache.ResourceVersionUpdater); wantsVersions {
		store.UpdateResourceVersion(version)
	}
	return nil
}
